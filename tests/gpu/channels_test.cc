// Each channel, in one process and between two.

#include <chrono>
#include <thread>

#include "core/tensor/testing.h"
#include "tests/gpu/support.h"

namespace weft::gpu {

void PrintTo(const Route& route, std::ostream* out) { *out << NameOf(route); }

namespace {

using ::testing::ElementsAre;

// More than a few chunks, and not a whole number of them.
constexpr int64_t kLarge = 2'500'003;

Tensor Counting(int64_t count) { return Arange(0, count, 1, DType::kFloat32); }

class Channels : public ::testing::TestWithParam<Route> {
 protected:
  void TearDown() override {
    pair.reset();
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (Used() > used_before && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
    EXPECT_LE(Used(), used_before);
  }

  static size_t Used() {
    return DeviceMemoryOf(First()).used + DeviceMemoryOf(Last()).used + DeviceMemoryOf(kCpu).used;
  }

  // It may include what an earlier test has queued work on, which is freed only after that.
  const size_t used_before = Used();
  std::unique_ptr<Pair> pair = std::make_unique<Pair>(GetParam());
  Worker& a = pair->a();
};

TEST_P(Channels, CarryEverySize) {
  for (const int64_t count : {int64_t{0}, int64_t{1}, int64_t{20'000}, kLarge}) {
    // It starts within its allocation.
    const Tensor x = Slice(Counting(count + 3).On(First()), 0, 3, count + 3);
    const auto y = a.Call<Tensor>("b", "echo", x);
    EXPECT_EQ(y.device(), First());
    EXPECT_TRUE(y.ToVector<float>() == x.ToVector<float>()) << count;
  }
  EXPECT_EQ(a.DeviceChannelTo("b"), GetParam().channel);
}

TEST_P(Channels, KeepManyCallsApart) {
  std::vector<Future<Value>> replies;
  for (int i = 0; i < 40; ++i) {
    const StreamScope stream(i % 3);
    const int64_t count = i % 4 == 0 ? 30'000 : 5;
    replies.push_back(a.CallAsync(
        "b", "echo", std::vector{Full({count}, i, DType::kFloat32, First()), Full({count}, -i)}));
  }
  for (int i = 0; i < 40; ++i) {
    const auto both = replies[i].Get().As<std::vector<Tensor>>();
    EXPECT_EQ(Mean(both[0]).Item(), i);
    EXPECT_EQ(Mean(both[1]).Item(), -i);
  }
}

// D7, D8
TEST_P(Channels, FollowTheCallersStreamAndThenTheHandlers) {
  EXPECT_NE(a.Call<int>("b", "stream", FloatsOn(First(), {0})), 0);
  Tensor x = Zeros({30'000}, DType::kFloat32, First());
  const StreamScope stream(7);
  const Gate gate(First());
  const Future<Value> reply = a.CallAsync("b", "twice", FillInPlace(x, 3));
  // Its block is not given to this, although nothing else refers to it.
  x = Tensor();
  const Tensor next = Full({30'000}, 100, DType::kFloat32, First());
  gate.Open();
  const StreamScope consumer(8);
  EXPECT_EQ(Mean(reply.Get().ToTensor()).Item(), 6);
}

TEST_P(Channels, APinnedTensorIsSentOnceItIsFilled) {
  for (const int64_t count : {int64_t{30'000}, kLarge}) {
    const Tensor pinned = CopyInPlace(PinMemory(Zeros({count})), Counting(count).On(First()));
    EXPECT_EQ(a.Call<double>("b", "take", pinned), count - 1);
  }
}

// C6
TEST_P(Channels, ASmallTensorPassesByValue) {
  const Tensor x = FloatsOn(First(), {1, 2});
  const Future<Value> reply = a.CallAsync("b", "twice", x);
  FillInPlace(x, 0);
  EXPECT_THAT(reply.Get().ToTensor().ToVector<float>(), ElementsAre(2, 4));
}

TEST_P(Channels, ADeadPeerFailsTheCallAndLeavesNothing) {
  const Tensor x = Counting(kLarge).On(First());
  EXPECT_EQ(a.Call<Tensor>("b", "echo", x).numel(), kLarge);
  const Gate gate(First());
  const Future<Value> reply = a.CallAsync("b", "take", x);
  pair->KillPeer();
  EXPECT_THAT(reply.Wait(), FailsWith(Code::kUnavailable, "\"b\""));
}

INSTANTIATE_TEST_SUITE_P(, Channels, ::testing::ValuesIn(AllRoutes()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::gpu
