// What a newcomer gets wrong is answered with what to do.

#include "absl/cleanup/cleanup.h"
#include "tests/group/group.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(MistakesTest, AnUnknownNameBringsThoseThatExist) {
  Worker worker = Worker::Join();
  worker.Register("mean_of", [] {});
  WEFT_EXPECT_ERROR(worker.Call(0, "meen"), kNotFound, "this worker serves mean_of");
  WEFT_EXPECT_ERROR(Invoke("relu", Ones({1})), kNotFound, "the operator is aten::relu");
  WEFT_EXPECT_ERROR(worker.Call("worker1", "mean_of"), kNotFound, "weft run -n 2");
}

TEST(MistakesTest, AnotherLanguagesTypeIsRefusedInASchema) {
  Worker worker;
  WEFT_EXPECT_ERROR(worker.Register("f(string a) -> ()", [](const Value&) {}), kInvalidArgument,
                    "string is written str");
}

TEST(MistakesTest, TrainingWithoutGradientsSaysWhatIsMissing) {
  std::vector<std::string> warnings;
  SetLogger([&](LogLevel, std::string_view message) { warnings.emplace_back(message); });
  const absl::Cleanup restore = [] { SetLogger(nullptr); };
  const Worker worker = Worker::Join();
  const Tensor w = RequireGrad(Ones({}));
  const DistOptimizer whole(worker, Sgd{.lr = 1}, {worker.Share(w)});
  const DistOptimizer partly(worker, Sgd{.lr = 1}, {worker.Share(w), worker.Share(Ones({}))});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 of its 2 parameters")));
  WEFT_EXPECT_ERROR(worker.BeginPass().Backward(worker.Call<Tensor>(0, "aten::neg", w)),
                    kInvalidArgument, "through a pass");
}

TEST(MistakesTest, ALongWaitForAStoreIsNotSilent) {
  // It keeps the port from others. A client also tries 127.0.0.1, so neither uses that.
  const std::unique_ptr<StoreServer> store = ValueOrThrow(StoreServer::Start("127.0.0.3", 0));
  std::stop_source stop;
  std::vector<std::string> warnings;
  SetLogger([&](LogLevel, std::string_view message) {
    warnings.emplace_back(message);
    stop.request_stop();
  });
  const absl::Cleanup restore = [] { SetLogger(nullptr); };
  EXPECT_THAT(
      ConnectToStore("127.0.0.2", store->port(), {std::chrono::minutes(2), stop.get_token()})
          .status(),
      FailsWith(Code::kCancelled, "stopped"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("still waiting for a store at 127.0.0.2:")));
}

}  // namespace
}  // namespace weft
