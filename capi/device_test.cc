#include <gmock/gmock.h>

#include <cstdlib>

#include "capi/testing.h"

// On two emulated devices, or on any number of real ones.
namespace weft::capi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Devices : public CTest {
 protected:
  weft_value OnDevice(const Floats& elements, int index) {
    return Invoke(0, "aten::cuda", {Vector(elements), Int(index)});
  }
  std::string DeviceOf(weft_value tensor) { return TextOf(Invoke(0, "weft::device", {tensor})); }
  int64_t IntOf(weft_value number) { return Get<int64_t>(weft_int_get, number); }

  const int count_ = static_cast<int>(IntOf(Invoke(0, "weft::device_count")));
  const std::string last_ = "cuda:" + std::to_string(count_ - 1);
};

TEST_F(Devices, ATensorIsReadButNotMapped) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  if (const char* emulated = std::getenv("WEFT_EMULATED_DEVICES"); emulated && *emulated) {
    EXPECT_EQ(std::to_string(count_), emulated);
  }
  const weft_value x = OnDevice({1, -2}, count_ - 1);
  EXPECT_EQ(DeviceOf(x), last_);
  EXPECT_THAT(FloatsOf(Invoke(0, "aten::relu", {x})), ElementsAre(1, 0));
  EXPECT_GT(IntOf(Items(Invoke(0, "weft::device_memory", {String(last_)}))[0]), 0);
  void* address = nullptr;
  size_t size = 0;
  weft_handle mapping = 0;
  EXPECT_THAT(MessageOf(weft_tensor_map(x, 0, &address, &size, &mapping)),
              HasSubstr("on " + last_));
  EXPECT_THAT(MessageOf(TryInvoke(0, "aten::cuda", {x, Int(count_)})),
              HasSubstr("cuda:" + std::to_string(count_)));
}

TEST_F(Devices, AModelSaysWhereItWasLoaded) {
  const weft_value path = String("tests/oracle/models/mlp.pt2"), yes = Make(weft_bool_new, 1);
  for (const char* device : {"cpu", last_.c_str()}) {
    const weft_value model = Invoke(0, "weft::load_model", {path, yes, yes, String(device)});
    EXPECT_EQ(TextOf(Invoke(0, "weft::model_device", {model})), device);
  }
}

// D8
TEST_F(Devices, AContextHasAStream) {
  const auto stream = static_cast<int32_t>(IntOf(Invoke(0, "weft::new_stream")));
  const weft_context side = Make(weft_context_with_stream, 0, stream);
  EXPECT_EQ(IntOf(Invoke(side, "weft::stream")), stream);
  EXPECT_EQ(IntOf(Invoke(0, "weft::stream")), 0);
  const weft_value y = Invoke(side, "aten::neg", {OnDevice({3}, 0)});
  const weft_value event = Invoke(side, "weft::record_event", {String("cuda:0")});
  Invoke(0, "weft::await_event", {event, String(last_)});
  Invoke(0, "weft::synchronize", {String(last_)});
  Invoke(0, "weft::synchronize_event", {event});
  EXPECT_THAT(FloatsOf(y), ElementsAre(-3));
  weft_context out = 0;
  EXPECT_THAT(MessageOf(weft_context_with_stream(0, 17, &out)), HasSubstr("stream 17"));
}

// D1, D3, D7, D10
TEST_F(Devices, ACallHasAMapAndItsHandlerAStream) {
  const auto [worker, queue] = Server();
  const weft_value x = OnDevice({1, 2}, 0);
  EXPECT_THAT(MessageOf(TryCall(worker, "f", {x})), HasSubstr("cuda:0"));
  const weft_context mapped =
      Make(weft_context_with_device_map, worker, Dict({String("cuda:0"), String(last_)}));
  const weft_value future = Call(mapped, "f", {x}, /*patience=*/0);
  const Event call = Next(queue);
  const weft_value argument = Items(call.payload)[0];
  EXPECT_EQ(DeviceOf(argument), last_);
  EXPECT_NE(IntOf(Invoke(call.request, "weft::stream")), 0);
  Check(weft_request_reply(call.request, Invoke(call.request, "aten::neg", {argument})));
  const weft_value reply = Make(weft_future_wait, future, WEFT_FOREVER);
  EXPECT_EQ(DeviceOf(reply), "cuda:0");
  EXPECT_THAT(FloatsOf(reply), ElementsAre(-1, -2));
}

// D9
TEST_F(Devices, APromiseIsTiedToItsDevices) {
  if (count_ < 2) GTEST_SKIP() << "needs two devices";
  const Handles promise = Items(Invoke(0, "weft::promise", {List({String("cuda:0")})}));
  Invoke(0, "weft::complete", {promise[0], OnDevice({1}, 1)});
  EXPECT_THAT(MessageOf(TryWait(promise[1])), AllOf(HasSubstr("cuda:0"), HasSubstr("cuda:1")));
}

}  // namespace
}  // namespace weft::capi
