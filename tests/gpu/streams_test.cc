// One process: streams, the allocator, and autograd's use of both.

#include <algorithm>
#include <cstdlib>
#include <future>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "core/autograd/steps.h"
#include "core/cuda/drivers.h"
#include "core/tensor/dlpack.h"
#include "core/tensor/testing.h"
#include "tests/gpu/support.h"

namespace weft::gpu {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets it.
bool IsEmulated() { return std::getenv("WEFT_EMULATED_DEVICES") != nullptr; }

template <class Body>
auto OnStream(int number, Body body) {
  const StreamScope scope(number);
  return body();
}

std::unique_ptr<Gate> Hold(int stream, Device device = First()) {
  return OnStream(stream, [&] { return std::make_unique<Gate>(device); });
}

Tensor Settled(const std::vector<float>& values) {
  Tensor x = FloatsOn(First(), values);
  DeviceStream::Current(First()).Synchronize();
  return x;
}

TEST(Devices, AreNamedAndChecked) {
  EXPECT_EQ(Device::Parse("cuda"), First());
  WEFT_EXPECT_ERROR(Device::Parse("gpu0"), kInvalidArgument, "gpu0");
  const Device missing = Device::Cuda(DeviceCount());
  WEFT_EXPECT_ERROR(To(Ones({1}), missing), kInvalidArgument, missing.name());
  WEFT_EXPECT_ERROR(Settled({1, 2}) + Ones({2}), kInvalidArgument, "cuda:0", "cpu");
}

TEST(Devices, TheHostNeedsACopy) {
  const Tensor x = Settled({1, 2});
  EXPECT_FALSE(StatusOf([&] { x.raw_data(); }).ok());
  EXPECT_THAT(x.ToVector<float>(), ElementsAre(1, 2));
  EXPECT_THAT(To(x, Last()).ToVector<float>(), ElementsAre(1, 2));
}

TEST(DevicesDeathTest, TheHostFaultsOnAnAddress) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor x = Settled({1});
  const volatile char* address = device::Work(First()).Read(x);
  EXPECT_DEATH(std::ignore = +*address, "");
}

// D8
TEST(Streams, WaitForTheirTensorsAndForNothingElse) {
  const Tensor x = Settled({1, 2}), other = Settled({5});
  const auto gate = Hold(1);
  OnStream(1, [&] { FillInPlace(x, 7); });
  const Tensor y = OnStream(2, [&] { return x * 2; });
  const DeviceEvent computed = DeviceStream(First(), 2).Record();
  EXPECT_EQ(OnStream(3, [&] { return (other + 1).Item(); }), 6);
  EXPECT_FALSE(computed.finished());
  gate->Open();
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(14, 14));
}

TEST(Streams, AWriteWaitsForEarlierReads) {
  const Tensor x = Settled({1, 2});
  const auto gate = Hold(1);
  const Tensor y = OnStream(1, [&] { return x * 2; });
  OnStream(2, [&] { FillInPlace(x, 0); });
  EXPECT_FALSE(DeviceStream(First(), 2).Record().finished());
  gate->Open();
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(2, 4));
}

// Shows that the other tests would notice.
TEST(Streams, AMissingWaitGivesAWrongAnswer) {
  if (!IsEmulated()) GTEST_SKIP() << "only the emulator can drop its waits";
  const Tensor x = Settled({1});
  const auto gate = Hold(1);
  OnStream(1, [&] { FillInPlace(x, 7); });
  cuda::IgnoreEmulatedWaits(true);
  const absl::Cleanup restore = [] { cuda::IgnoreEmulatedWaits(false); };
  EXPECT_EQ(OnStream(4, [&] { return (x * 2).Item(); }), 2);
}

TEST(Streams, AnEventOrdersWhatNoTensorConnects) {
  const auto gate = Hold(1);
  DeviceStream(Last(), 2).Await(DeviceStream(First(), 1).Record());
  const DeviceEvent after = DeviceStream(Last(), 2).Record();
  const auto told = std::make_shared<std::promise<absl::Status>>();
  after.OnFinished([told](const absl::Status& status) { told->set_value(status); });
  EXPECT_FALSE(after.finished());
  gate->Open();
  EXPECT_EQ(told->get_future().get(), absl::OkStatus());
  EXPECT_TRUE(after.finished());
}

TEST(Streams, CopiesWithPinnedMemoryDoNotBlock) {
  const Tensor in = PinMemory(Full({3}, 4)), out = PinMemory(Zeros({3}));
  const Tensor x = Settled({0, 0, 0});
  const Gate gate(First());
  CopyInPlace(out, CopyInPlace(x, in) + 1);
  EXPECT_FALSE(DeviceStream::Current(First()).Record().finished());
  gate.Open();
  EXPECT_THAT(out.ToVector<float>(), Each(5));
}

const void* AddressOf(const Tensor& x) { return device::Work(x.device()).Read(x); }

TEST(Allocator, ReusesABlockAtOnceOnItsOwnStream) {
  ReleaseDeviceCache(First());
  const Gate gate(First());
  const void* const first = AddressOf(Ones({5000}, DType::kFloat32, First()));
  const size_t reserved = DeviceMemoryOf(First()).reserved;
  EXPECT_EQ(AddressOf(Ones({5000}, DType::kFloat32, First())), first);
  EXPECT_EQ(DeviceMemoryOf(First()).reserved, reserved);
}

// D8
TEST(Allocator, KeepsABlockThatAnotherStreamStillReads) {
  Tensor x = Settled({1, 2});
  const auto gate = Hold(1);
  const Tensor y = OnStream(1, [&] { return x * 2; });
  x = Tensor();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(Sum(Full({2}, 9, DType::kFloat32, First())).Item(), 18);
  gate->Open();
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(2, 4));
}

TEST(Allocator, CountsAndGivesBack) {
  ReleaseDeviceCache(First());
  const DeviceMemory before = DeviceMemoryOf(First());
  Tensor x = Zeros({1 << 22}, DType::kUInt8, First());
  EXPECT_EQ(DeviceMemoryOf(First()).used, before.used + (1 << 22));
  x = Tensor();
  EXPECT_EQ(DeviceMemoryOf(First()).used, before.used);
  EXPECT_GE(DeviceMemoryOf(First()).reserved, before.reserved + (1 << 22));
  ReleaseDeviceCache(First());
  EXPECT_EQ(DeviceMemoryOf(First()).reserved, before.reserved);
}

TEST(Allocator, RunningOutFailsOneCall) {
  WEFT_EXPECT_ERROR(Tensor::Empty({int64_t{1} << 44}, DType::kUInt8, First()), kResourceExhausted,
                    "cuda:0");
  EXPECT_EQ(Settled({3}).Item(), 3);
}

TEST(Autograd, EachNodeRunsOnItsForwardsStream) {
  std::vector<int> streams;
  const auto doubled = [&](const Tensor& x) {
    return WithGradient("doubled", {x}, {Detach(x) * 2}, {}, [&](const auto& dys, const auto&) {
      streams.push_back(DeviceStream::Current(First()).number());
      return std::vector{dys[0] * 2};
    })[0];
  };
  const Tensor x = RequireGrad(Settled({1, 2}));
  const Tensor y = OnStream(3, [&] { return doubled(x); });
  const Tensor loss = Sum(OnStream(5, [&] { return doubled(y); }));
  const auto gate = Hold(5);
  Backward(loss);
  EXPECT_THAT(streams, ElementsAre(5, 3));
  EXPECT_EQ(DeviceStream::Current(First()).number(), 0);
  gate->Open();
  EXPECT_THAT(Gradient(x).ToVector<float>(), ElementsAre(4, 4));
}

TEST(Autograd, AGradientLandsOnItsLeafsDevice) {
  const Tensor x = RequireGrad(FloatsOn(kCpu, {1, 2})), w = RequireGrad(FloatsOn(First(), {3, 4}));
  Backward(Sum(To(x, Last()) * To(w, Last())));
  EXPECT_EQ(Gradient(x).device(), kCpu);
  EXPECT_EQ(Gradient(w).device(), First());
  EXPECT_THAT(Gradient(x).ToVector<float>(), ElementsAre(3, 4));
  EXPECT_THAT(Gradient(w).ToVector<float>(), ElementsAre(1, 2));
}

// Has a deterministic backward hand `terms` to a new leaf of the first device, in that order.
Tensor Accumulated(const std::vector<Tensor>& terms) {
  const Tensor leaf = RequireGrad(Settled({0}));
  const autograd::Edge edge = autograd::EdgeOf(leaf);
  autograd::Engine engine(/*retain_graph=*/false, /*create_graph=*/false, /*deterministic=*/true);
  std::vector<autograd::Node*> boundaries;
  for (size_t i = 0; i < terms.size(); ++i) engine.Count(edge, boundaries);
  for (const Tensor& term : terms) engine.Deliver(edge, term, autograd::StoreInLeaves());
  return Gradient(leaf);
}

// A13
TEST(Autograd, ALeafRefusesAGradientOnAnotherDevice) {
  WEFT_EXPECT_ERROR(Accumulated({Ones({1})}), kInvalidArgument, "cuda:0", "got a gradient");
}

// X6
TEST(Autograd, ADeterministicSumIsTheSameInAnyOrder) {
  std::array terms = {-1e9F, 1.0F, 1e9F};
  std::set<double> sums;
  do {
    sums.insert(
        Accumulated({Settled({terms[0]}), Settled({terms[1]}), Settled({terms[2]})}).Item());
  } while (std::ranges::next_permutation(terms).found);
  EXPECT_EQ(sums.size(), 1);
}

TEST(Autograd, ALeafDoesNotKeepTheTensorThatItViews) {
  const size_t before = DeviceMemoryOf(First()).used;
  {
    const Tensor states = Zeros({2, 3}, DType::kFloat32, First());
    CopyInPlace(Select(states, 0, 1), RequireGrad(Select(states, 0, 0)) * 2);
  }
  EXPECT_EQ(DeviceMemoryOf(First()).used, before);
}

TEST(Dlpack, SharesADevicesMemoryUntilItsWorkHasFinished) {
  const Tensor x = Settled({1, 2});
  const auto gate = Hold(1);
  const Tensor y = OnStream(1, [&] { return FromDlpack(ToDlpack(x)) * 2; });
  EXPECT_FALSE(DeviceStream(First(), 1).Record().finished());
  gate->Open();
  EXPECT_THAT(y.ToVector<float>(), ElementsAre(2, 4));
}

// D8, D9
TEST(Promises, AreTiedToDevicesAndOrderTheirConsumers) {
  const DevicePromise wrong({});
  wrong.Set(Value::List({Settled({1})}));
  EXPECT_THAT(wrong.future().status(), FailsWith(Code::kInvalidArgument, "cuda:0", "cpu"));

  const Tensor x = Settled({1});
  const DevicePromise promise({First()});
  Tensor consumed;
  promise.future().OnReady([&](const Future<Value>& done) {
    consumed = OnStream(2, [&] { return done.value().ToTensor() + 1; });
  });
  auto gate = Hold(1);
  OnStream(1, [&] { promise.Set(x * 2); });
  ASSERT_TRUE(consumed.defined());
  gate->Open();
  // What the producer queues afterwards holds nobody up.
  const auto later = Hold(1);
  EXPECT_EQ(consumed.Item(), 3);
  EXPECT_FALSE(DeviceStream(First(), 1).Record().finished());
}

}  // namespace
}  // namespace weft::gpu
