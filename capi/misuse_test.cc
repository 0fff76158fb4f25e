#include <gmock/gmock.h>

#include <barrier>
#include <cstring>
#include <fstream>
#include <functional>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using Kinds = std::set<int>;

const Kinds& ValueKinds() {
  static const Kinds kinds = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
  return kinds;
}

// Where a call under test writes. Any change shows.
struct Outputs {
  Outputs() { std::memset(this, 0x5a, sizeof *this); }
  bool operator==(const Outputs&) const = default;

  uint64_t word[3];
  int64_t number;
  size_t size;
  void* address;
  DLManagedTensor* managed;
  double real;
  int32_t small;
  char text[4];
};

// One handle parameter of an entry point, and the kinds that it may take.
struct Use {
  std::string name;
  Kinds kinds;
  std::function<weft_error(weft_handle)> call;
};

#define USE(kinds, function, ...)                                             \
  Use {                                                                       \
#function, kinds, [this](weft_handle h) { return function(__VA_ARGS__); } \
  }

class Misuse : public CTest {
 protected:
  // A live handle of every kind.
  Handles OneOfEach() {
    const auto [server, requests] = Server();
    const weft_value tensor = Vector({1});
    const weft_value future = Call(server, "f", {}, 0);
    void* address = nullptr;
    size_t size = 0;
    return {Make(weft_bool_new, 1),
            Int(0),
            Make(weft_float_new, 1),
            String("worker0"),
            Make(weft_bytes_new, "b", 1),
            List({}),
            Container(WEFT_KIND_TUPLE, {}),
            Dict({}),
            Invoke(0, "weft::optimizer", {String("sgd"), Dict({}), List({Vector({1})})}),
            Invoke(server, "weft::share", {tensor}),
            Make(weft_host_object_new, "C", 1, requests, 0),
            Own(weft_error_new(WEFT_ABORTED, "", 0, "", 0, "", 0)),
            Make(weft_context_begin_pass, server),
            Next(requests).request,
            Make(weft_tensor_map, tensor, 0, &address, &size),
            tensor,
            future,
            requests,
            server};
  }

  std::vector<Use> Uses() {
    const Kinds& value = ValueKinds();
    const Kinds tensor = {WEFT_KIND_TENSOR};
    const Kinds future = {WEFT_KIND_FUTURE};
    const Kinds worker = {WEFT_KIND_WORKER};
    const Kinds queue = {WEFT_KIND_QUEUE};
    const Kinds number = {WEFT_KIND_INT, WEFT_KIND_FLOAT};
    const Kinds text = {WEFT_KIND_STRING, WEFT_KIND_BYTES};
    const Kinds container = {WEFT_KIND_LIST, WEFT_KIND_TUPLE, WEFT_KIND_DICT};
    const Kinds options = {WEFT_KIND_NONE, WEFT_KIND_DICT};
    const Kinds maybe_worker = {WEFT_KIND_NONE, WEFT_KIND_WORKER};
    const Kinds caller = {WEFT_KIND_WORKER, WEFT_KIND_CONTEXT, WEFT_KIND_REQUEST};
    const Kinds context = {WEFT_KIND_NONE, WEFT_KIND_WORKER, WEFT_KIND_CONTEXT, WEFT_KIND_REQUEST};
    const Kinds target = {WEFT_KIND_STRING, WEFT_KIND_INT, WEFT_KIND_RREF};
    Kinds outcome = value;
    outcome.insert(WEFT_KIND_ERROR);
    return {
        USE(value, weft_container_new, WEFT_KIND_LIST, &h, 1, o_.word),
        USE(Kinds{WEFT_KIND_BOOL}, weft_bool_get, h, &o_.small),
        USE(Kinds{WEFT_KIND_INT}, weft_int_get, h, &o_.number),
        USE(number, weft_float_get, h, &o_.real),
        USE(text, weft_string_get, h, o_.text, 4, &o_.size),
        USE(container, weft_container_get, h, o_.word, 3, &o_.size),
        USE(value, weft_value_duplicate, h, o_.word),
        USE(queue, weft_tensor_adopt, WEFT_INT8, nullptr, 0, o_.text, 1, h, 0, o_.word),
        USE(tensor, weft_tensor_describe, h, &o_.number, 1, &o_.small, &o_.size),
        USE(tensor, weft_tensor_read, h, o_.text, 4),
        USE(tensor, weft_tensor_map, h, 0, &o_.address, &o_.size, o_.word),
        USE(tensor, weft_tensor_to_dlpack, h, &o_.managed),
        USE(options, weft_worker_new, h, o_.word),
        USE(worker, weft_worker_options, h, o_.word),
        USE(worker, weft_worker_register, h, "g", 1, queue_, 0),
        USE(queue, weft_worker_register, worker_, "g", 1, h, 0),
        USE(worker, weft_worker_start, h),
        USE(worker, weft_worker_shutdown, h, 0),
        USE(worker, weft_worker_leave, h, 0),
        USE(worker, weft_worker_stop, h),
        USE(caller, weft_context_begin_profile, h, 0, o_.word),
        USE(caller, weft_context_begin_pass, h, o_.word),
        USE(caller, weft_context_with_timeout, h, 1, o_.word),
        USE(context, weft_context_with_stream, h, 1, o_.word),
        USE(caller, weft_context_with_device_map, h, no_map_, o_.word),
        USE(Kinds{WEFT_KIND_DICT}, weft_context_with_device_map, worker_, h, o_.word),
        USE(context, weft_context_with_generator, h, generator_, o_.word),
        USE(context, weft_context_detached, h, o_.word),
        USE(context, weft_context_without_grad, h, o_.word),
        USE(context, weft_invoke, h, WEFT_TEXT("weft::schemas"), nullptr, 0, 0, 0, o_.word),
        USE(value, weft_invoke, 0, WEFT_TEXT("weft::type_name"), &h, 1, 0, 0, o_.word),
        USE(options, weft_invoke, 0, WEFT_TEXT("weft::schemas"), nullptr, 0, h, 0, o_.word),
        USE(caller, weft_call, h, rank_, "f", 1, nullptr, 0, 0, 0, o_.word),
        USE(target, weft_call, worker_, h, "f", 1, nullptr, 0, 0, 0, o_.word),
        USE(value, weft_call, worker_, rank_, "f", 1, &h, 1, 0, 0, o_.word),
        USE(options, weft_call, worker_, rank_, "f", 1, nullptr, 0, h, 0, o_.word),
        USE(caller, weft_remote, h, rank_, "f", 1, nullptr, 0, 0, o_.word),
        USE(target, weft_remote, worker_, h, "f", 1, nullptr, 0, 0, o_.word),
        USE(value, weft_remote, worker_, rank_, "f", 1, &h, 1, 0, o_.word),
        USE(options, weft_remote, worker_, rank_, "f", 1, nullptr, 0, h, o_.word),
        USE(context, weft_call_when_sent, h, future_, o_.word),
        USE(value, weft_call_when_sent, worker_, h, o_.word),
        USE(future, weft_future_wait, h, 0, o_.word),
        USE(future, weft_future_notify, h, queue_, 0),
        USE(queue, weft_future_notify, future_, h, 0),
        USE(future, weft_future_cancel, h),
        USE(maybe_worker, weft_queue_new, h, o_.word),
        USE(queue, weft_queue_next, h, &o_.small, &o_.word[0], &o_.word[1], &o_.word[2]),
        USE(queue, weft_queue_close, h),
        USE(Kinds{WEFT_KIND_REQUEST}, weft_request_reply, h, 0),
        USE(outcome, weft_request_reply, request_, h),
        USE(queue, weft_host_object_new, "C", 1, h, 0, o_.word),
        USE(Kinds{WEFT_KIND_HOST_OBJECT}, weft_host_object_get, h, queue_, o_.word),
        USE(queue, weft_host_object_get, object_, h, o_.word),
    };
  }

  void SetUp() override {
    std::tie(worker_, queue_) = Server();
    future_ = Call(worker_, "f", {}, 0);
    request_ = Next(queue_).request;
    object_ = Make(weft_host_object_new, "C", 1, queue_, 0);
  }

  void ExpectRefusal(const Use& use, weft_handle handle) {
    SCOPED_TRACE(::testing::Message() << use.name << " with " << std::hex << handle);
    const uint64_t handles = weft_live_handles();
    const bool lacks_worker = handle == 0 && use.kinds.contains(WEFT_KIND_CONTEXT);
    EXPECT_EQ(CodeOf(use.call(handle)),
              lacks_worker ? WEFT_FAILED_PRECONDITION : WEFT_INVALID_ARGUMENT);
    EXPECT_EQ(std::exchange(o_, {}), Outputs());
    EXPECT_EQ(weft_live_handles(), handles);
  }

  void ExpectRefusalEverywhere(const Handles& handles) {
    for (const Use& use : Uses()) {
      for (const weft_handle handle : handles) ExpectRefusal(use, handle);
    }
    for (const weft_handle handle : handles) {
      EXPECT_EQ(CodeOf(weft_free(handle)), WEFT_INVALID_ARGUMENT);
      EXPECT_EQ(CodeOf(weft_free_all(&handle, 1)), WEFT_INVALID_ARGUMENT);
      EXPECT_EQ(weft_error_code(handle), WEFT_INVALID_ARGUMENT);
      EXPECT_EQ(weft_error_is_injected(handle), 0);
      EXPECT_EQ(weft_error_did_not_run(handle), 0);
      EXPECT_THAT(PartOf(handle, WEFT_ERROR_MESSAGE), ::testing::HasSubstr("never made"));
    }
  }

  Outputs o_;
  weft_worker worker_ = 0;
  weft_queue queue_ = 0;
  weft_value future_ = 0;
  weft_request request_ = 0;
  weft_value object_ = 0;
  const weft_value rank_ = Int(0);
  const weft_value no_map_ = Dict({});
  const weft_value generator_ = Invoke(0, "weft::generator", {Int(0)});
};

TEST_F(Misuse, EveryEntryPointThatTakesAHandleIsTried) {
  std::set<std::string> declared;
  std::ifstream baseline("capi/abi.txt");
  // Such a line is "function TYPE NAME (PARAMETERS)".
  for (std::string line; std::getline(baseline, line);) {
    const size_t open = line.find(" (");
    if (!line.starts_with("function ")) continue;
    const size_t name = line.rfind("weft_", open);
    std::istringstream parameters(line.substr(open + 2));
    for (std::string type; std::getline(parameters >> std::ws, type, ',');) {
      const bool is_output = type.starts_with("weft_") && type.find('*') != std::string::npos;
      if (type.find("weft_") != std::string::npos && !is_output) {
        declared.insert(line.substr(name, open - name));
      }
    }
  }
  std::set<std::string> tried = {"weft_free",
                                 "weft_free_all",
                                 "weft_error_code",
                                 "weft_error_is_injected",
                                 "weft_error_did_not_run",
                                 "weft_error_text"};
  for (const Use& use : Uses()) tried.insert(use.name);
  EXPECT_EQ(tried, declared);
}

// X31
TEST_F(Misuse, NoneAndHandlesOfTheWrongKindAreRefused) {
  Handles handles = OneOfEach();
  handles.push_back(0);
  for (const Use& use : Uses()) {
    for (const weft_handle handle : handles) {
      if (!use.kinds.contains(WEFT_KIND_OF(handle))) ExpectRefusal(use, handle);
    }
  }
  EXPECT_EQ(weft_error_code(rank_), WEFT_INVALID_ARGUMENT);
}

// X31
TEST_F(Misuse, FreedHandlesAreRefusedEvenOnceTheirPlacesAreTakenAgain) {
  const Handles freed = OneOfEach();
  for (const weft_handle handle : freed) Free(handle);
  ExpectRefusalEverywhere(freed);
  OneOfEach();
  ExpectRefusalEverywhere(freed);
}

// X31
TEST_F(Misuse, HandlesThatWereNeverMadeAreRefused) {
  Handles forged = {1, ~uint64_t{0}};
  std::mt19937_64 random(1);
  for (const weft_handle real : OneOfEach()) {
    const uint64_t kind = real >> WEFT_KIND_SHIFT << WEFT_KIND_SHIFT;
    forged.insert(forged.end(), {random(), kind | random() >> 8, real - kind,
                                 real ^ uint64_t{1} << WEFT_KIND_SHIFT,
                                 real ^ uint64_t{WEFT_KIND_ERROR} << WEFT_KIND_SHIFT});
  }
  ExpectRefusalEverywhere(forged);
}

// Calls `function` once for each pointer among `arguments`, with that one null.
template <class... Parameters>
void ExpectNullsRefused(const char* name, weft_error (*function)(Parameters...),
                        std::type_identity_t<Parameters>... arguments) {
  const bool is_pointer[] = {std::is_pointer_v<Parameters>...};
  for (size_t chosen = 0; chosen < sizeof...(Parameters); ++chosen) {
    if (!is_pointer[chosen]) continue;
    std::tuple<Parameters...> changed{arguments...};
    size_t index = 0;
    std::apply(
        [&](Parameters&... each) { ((each = index++ == chosen ? Parameters{} : each), ...); },
        changed);
    EXPECT_THAT(MessageOf(std::apply(function, changed)), ::testing::HasSubstr("null pointer"))
        << name << ", parameter " << chosen;
  }
}

#define NULLS(function, ...) ExpectNullsRefused(#function, function, __VA_ARGS__)

// X31
TEST_F(Misuse, NullPointersAreRefusedBeforeAnythingIsDone) {
  const weft_value tensor = Vector({1});
  const int64_t one = 1;
  uint64_t* out = o_.word;
  NULLS(weft_free_all, &rank_, 1);
  NULLS(weft_error_new, WEFT_ABORTED, "m", 1, "w", 1, "f", 1);
  NULLS(weft_bool_new, 1, out);
  NULLS(weft_int_new, 1, out);
  NULLS(weft_float_new, 1, out);
  NULLS(weft_string_new, "a", 1, out);
  NULLS(weft_bytes_new, "a", 1, out);
  NULLS(weft_container_new, WEFT_KIND_LIST, &rank_, 1, out);
  NULLS(weft_int_list_new, &one, 1, out);
  NULLS(weft_bool_get, Make(weft_bool_new, 1), &o_.small);
  NULLS(weft_int_get, rank_, &o_.number);
  NULLS(weft_float_get, rank_, &o_.real);
  NULLS(weft_string_get, String("a"), o_.text, 4, &o_.size);
  NULLS(weft_container_get, List({rank_}), out, 1, &o_.size);
  NULLS(weft_value_duplicate, rank_, out);
  NULLS(weft_tensor_new, WEFT_INT8, &one, 1, "a", 1, out);
  NULLS(weft_tensor_adopt, WEFT_INT8, &one, 1, o_.text, 1, queue_, 0, out);
  NULLS(weft_tensor_describe, tensor, &o_.number, 1, &o_.small, &o_.size);
  NULLS(weft_tensor_read, tensor, o_.text, 4);
  NULLS(weft_tensor_map, tensor, 0, &o_.address, &o_.size, out);
  NULLS(weft_tensor_to_dlpack, tensor, &o_.managed);
  NULLS(weft_tensor_from_dlpack, nullptr, out);
  NULLS(weft_worker_new, 0, out);
  NULLS(weft_worker_options, worker_, out);
  NULLS(weft_worker_register, worker_, "g", 1, queue_, 0);
  NULLS(weft_context_begin_pass, worker_, out);
  NULLS(weft_context_with_timeout, worker_, 1, out);
  NULLS(weft_context_with_stream, worker_, 1, out);
  NULLS(weft_context_with_generator, worker_, generator_, out);
  NULLS(weft_context_with_device_map, worker_, no_map_, out);
  NULLS(weft_context_detached, worker_, out);
  NULLS(weft_context_without_grad, worker_, out);
  NULLS(weft_invoke, 0, WEFT_TEXT("aten::neg"), &tensor, 1, 0, 0, out);
  NULLS(weft_call, worker_, rank_, "f", 1, &tensor, 1, 0, 0, out);
  NULLS(weft_remote, worker_, rank_, "f", 1, &tensor, 1, 0, out);
  NULLS(weft_future_wait, future_, 0, out);
  NULLS(weft_queue_new, 0, out);
  NULLS(weft_queue_next, queue_, &o_.small, out, out + 1, out + 2);
  NULLS(weft_host_object_new, "C", 1, queue_, 0, out);
  NULLS(weft_host_object_get, object_, queue_, out);
  EXPECT_EQ(weft_error_text(rank_, 0, nullptr, 100), PartOf(rank_, WEFT_ERROR_MESSAGE).size());
  EXPECT_EQ(o_, Outputs());
  EXPECT_EQ(Get<int64_t>(weft_int_get, At(Invoke(worker_, "weft::stats"), "pending_calls")), 1);
}

// Two threads free `handle` while two use it until it is refused.
void RaceFreeWith(weft_handle handle, const std::function<weft_error()>& use) {
  std::barrier begin(4);
  std::atomic<int> frees{0};
  std::vector<std::jthread> threads;
  for (int i = 0; i < 2; ++i) {
    threads.emplace_back([&] {
      weft_free(use());
      begin.arrive_and_wait();
      while (MessageOf(use()).find("has been freed") == std::string::npos) {
        std::this_thread::yield();
      }
    });
    threads.emplace_back([&] {
      begin.arrive_and_wait();
      frees += CodeOf(weft_free(handle)) == WEFT_OK;
    });
  }
  threads.clear();
  EXPECT_EQ(frees, 1);
}

// X33
TEST_F(Misuse, AFreeThatRacesWithUseEndsInAnError) {
  for (int round = 0; round < 20; ++round) {
    const weft_value tensor = Get(weft_tensor_new, WEFT_INT8, nullptr, 0, "x", 1);
    RaceFreeWith(tensor, [&] {
      char element = 'x';
      const weft_error error = weft_tensor_read(tensor, &element, 1);
      EXPECT_EQ(element, 'x');
      return error;
    });

    const weft_value w = Invoke(0, "weft::require_grad", {Vector({1})});
    const weft_context pass = Get(weft_context_begin_pass, worker_);
    RaceFreeWith(pass, [&] { return Arena().TryCall(pass, "aten::neg", {w}); });

    const weft_worker worker = Get(weft_worker_new, 0);
    Check(weft_worker_start(worker));
    RaceFreeWith(worker, [&] { return Arena().TryCall(worker, "aten::neg", {w}); });
  }
}

}  // namespace
}  // namespace weft::capi
