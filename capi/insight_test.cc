#include <gmock/gmock.h>

#include "capi/testing.h"
#include "core/net/authority.h"

namespace weft::capi {
namespace {

using ::testing::HasSubstr;
using Insight = CTest;

// P2, X29
TEST_F(Insight, MetricsAndHoldingsAreDicts) {
  const auto [worker, queue] = Server();
  Call(worker, "aten::neg", {Ones({2})});
  const weft_value slow = Call(worker, "f", {}, /*patience=*/0);
  const Event request = Next(queue);
  const weft_value metrics = Invoke(worker, "weft::metrics");
  EXPECT_EQ(Get<int64_t>(weft_int_get, At(At(metrics, "gauges"), "client_calls")), 1);
  EXPECT_EQ(Get<int64_t>(weft_int_get, At(At(At(metrics, "called"), "aten::neg"), "calls")), 1);
  EXPECT_THAT(TextOf(Invoke(worker, "weft::prometheus")), HasSubstr("function=\"aten::neg\""));
  EXPECT_EQ(TextOf(At(Items(Invoke(worker, "weft::holdings")).at(0), "name")), "f");
  EXPECT_EQ(CodeOf(TryInvoke(worker, "weft::holdings", {Int(-1)})), WEFT_INVALID_ARGUMENT);
  Check(weft_request_reply(request.request, 0));
  Check(TryWait(slow));
}

// P6, P7
TEST_F(Insight, AProfileHasBothEndsOperatorsAndRanges) {
  const auto [worker, queue] = Server();
  const weft_context profile = Make(weft_context_begin_profile, worker, WEFT_PROFILE_SHAPES);
  const weft_context inside = Make(weft_context_without_grad, profile);
  const weft_value reply = Call(inside, "f", {Invoke(inside, "aten::neg", {Ones({2, 5})})}, 0);
  const Event request = Next(queue);
  const weft_value range = Invoke(request.request, "weft::begin_range", {String("serving")});
  Invoke(request.request, "aten::relu", {Ones({7})});
  Free(range);
  Check(weft_request_reply(request.request, 0));
  Check(TryWait(reply));
  const std::string trace = TextOf(Invoke(inside, "weft::finish_profile"));
  for (const char* part :
       {"aten::neg", "[[2,5]]", "aten::relu", "[[7]]", R"("serving","cat":"range")"}) {
    EXPECT_THAT(trace, HasSubstr(part));
  }
  EXPECT_EQ(Invoke(worker, "weft::begin_range", {String("outside")}), 0);
  EXPECT_THAT(MessageOf(TryInvoke(worker, "weft::finish_profile", {})), HasSubstr("no profile"));
  weft_context unmade = 0;
  EXPECT_EQ(CodeOf(weft_context_begin_profile(worker, 8, &unmade)), WEFT_INVALID_ARGUMENT);
}

// X14, X20
TEST_F(Insight, AHeldCallTellsWhenItHasLeftOrThatItDidNotRun) {
  const weft_worker worker =
      Make(weft_worker_new, Dict({String("max_queued_calls"), Int(1), String("blocks_for_room"),
                                  Make(weft_bool_new, 0)}));
  const weft_queue queue = Make(weft_queue_new, worker);
  Check(weft_worker_register(worker, WEFT_TEXT("f"), queue, 7));
  Check(weft_worker_start(worker));
  EXPECT_EQ(Make(weft_call_when_sent, worker, Call(worker, "f", {}, 0)), 0);
  const weft_value sent =
      Make(weft_call_when_sent, worker, Remote(worker, "aten::neg", {Ones({1})}));
  EXPECT_EQ(WEFT_KIND_OF(sent), WEFT_KIND_FUTURE);
  const weft_error late = Own(TryCall(Make(weft_context_with_timeout, worker, 1000), "f"));
  EXPECT_EQ(weft_error_did_not_run(late), 1);
  Check(weft_request_reply(Next(queue).request, 0));
  Check(TryWait(sent));
  EXPECT_EQ(weft_error_did_not_run(Own(TryCall(worker, "aten::neg"))), 0);
  Check(weft_worker_leave(worker, 0));
  EXPECT_EQ(CodeOf(TryCall(worker, "f")), WEFT_FAILED_PRECONDITION);
}

// The library has a hidden copy of OpenSSL, while this program loads the system's.
TEST_F(Insight, CallsTravelOverTls) {
  const net::TlsFiles files = net::Authority().Issue();
  const weft_worker worker =
      Make(weft_worker_new,
           Dict({String("tls_certificate"), String(files.certificate), String("tls_key"),
                 String(files.key), String("tls_authority"), String(files.authority),
                 String("transports"), List({String("tcp")})}));
  Check(weft_worker_start(worker));
  EXPECT_EQ(FloatsOf(Call(worker, "aten::neg", {Ones({1 << 20})})), Floats(1 << 20, -1));
}

// X29
TEST_F(Insight, LogsAreKeptForAHostThatAsks) {
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::next_log", {})), WEFT_FAILED_PRECONDITION);
  Invoke(0, "weft::keep_logs", {Make(weft_bool_new, 1)});
  Check(weft_future_cancel(Invoke(0, "weft::next_log", {}, 0)));
  const weft_value options = Dict({String("store"), Invoke(0, "weft::memory_store")});
  const weft_worker owner = Make(weft_worker_new, options);
  const weft_worker user = Make(weft_worker_new, options);
  Check(weft_worker_start(owner));
  Check(weft_worker_start(user));
  Invoke(user, "weft::created", {Remote(user, "aten::neg", {Ones({1})})});
  Check(weft_worker_leave(owner, 0));
  const Handles entry = Items(Invoke(0, "weft::next_log"));
  EXPECT_EQ(TextOf(entry.at(0)), "warning");
  EXPECT_THAT(TextOf(entry.at(1)), HasSubstr("shut down with 1 of its values"));
  const weft_value unanswered = Invoke(0, "weft::next_log", {}, 0);
  Invoke(0, "weft::keep_logs", {Make(weft_bool_new, 0)});
  EXPECT_EQ(CodeOf(TryWait(unanswered)), WEFT_FAILED_PRECONDITION);
}

}  // namespace
}  // namespace weft::capi
