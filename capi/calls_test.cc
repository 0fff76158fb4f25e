#include <gmock/gmock.h>

#include <fstream>
#include <future>
#include <thread>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Workers = CTest;
using Calls = CTest;
using Queues = CTest;

constexpr int64_t kMillisecond = 1000000;

int64_t IntOf(weft_value value) { return Get<int64_t>(weft_int_get, value); }

template <class Function>
auto InThread(Function function) {
  return std::async(std::launch::async, std::move(function));
}

// Answers each request with its arguments, until the queue closes. Returns how many there were.
int Echo(weft_queue queue) {
  for (int served = 0;; ++served) {
    Arena arena;
    const Event event = arena.Next(queue);
    if (event.kind == WEFT_EVENT_CLOSED) return served;
    Check(weft_request_reply(event.request, event.payload));
  }
}

TEST_F(Workers, OptionsAreCheckedAndFilledIn) {
  const weft_value options =
      Make(weft_worker_options, Make(weft_worker_new, Dict({String("call_timeout"), Int(2)})));
  EXPECT_EQ(Get<double>(weft_float_get, At(options, "call_timeout")), 2);
  EXPECT_EQ(TextOf(At(options, "name")), "worker0");
  Make(weft_worker_new, options);
  weft_worker out = 0;
  EXPECT_THAT(MessageOf(weft_worker_new(Dict({String("nmae"), 0}), &out)), HasSubstr("\"nmae\""));
  EXPECT_THAT(MessageOf(weft_worker_new(Dict({String("rank"), String("0")}), &out)),
              HasSubstr("\"rank\""));
}

TEST_F(Workers, EachStepHasItsTime) {
  const weft_worker worker = Make(weft_worker_new, 0);
  const weft_queue queue = Make(weft_queue_new, worker);
  Check(weft_worker_register(worker, WEFT_TEXT("f"), queue, 0));
  EXPECT_EQ(CodeOf(weft_worker_register(worker, WEFT_TEXT("f"), queue, 0)), WEFT_ALREADY_EXISTS);
  EXPECT_EQ(CodeOf(weft_worker_register(worker, WEFT_TEXT("g(int"), queue, 0)),
            WEFT_INVALID_ARGUMENT);
  EXPECT_EQ(CodeOf(TryCall(worker, "f")), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(CodeOf(weft_worker_shutdown(worker, 0)), WEFT_FAILED_PRECONDITION);
  Check(weft_worker_start(worker));
  EXPECT_EQ(CodeOf(weft_worker_start(worker)), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(CodeOf(weft_worker_shutdown(worker, -1)), WEFT_INVALID_ARGUMENT);
  Check(weft_worker_shutdown(worker, 0));
  Check(weft_worker_shutdown(worker, 0));
  Check(weft_worker_stop(worker));
  EXPECT_EQ(CodeOf(TryCall(worker, "f")), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(CodeOf(weft_worker_register(worker, WEFT_TEXT("g"), queue, 0)),
            WEFT_FAILED_PRECONDITION);
}

TEST_F(Workers, StoppingEndsAStartOrAShutdownThatWaitsForAPeer) {
  const weft_worker lonely = Pair().first;
  auto start = InThread([&] { return CodeOf(weft_worker_start(lonely)); });
  Check(weft_worker_stop(lonely));
  EXPECT_NE(start.get(), WEFT_OK);

  const auto [first, second] = Pair();
  StartBoth(first, second);
  auto shutdown = InThread([worker = first] { return CodeOf(weft_worker_shutdown(worker, 0)); });
  Check(weft_worker_stop(first));
  shutdown.get();
  EXPECT_NE(CodeOf(weft_worker_shutdown(second, 0)), WEFT_OK);
}

TEST_F(Workers, AShutdownWaitsForAnAnswerUntilItsTimeout) {
  const auto [worker, queue] = Server();
  const weft_value future = Call(worker, "f", {}, 0);
  Next(queue);
  EXPECT_EQ(CodeOf(weft_worker_shutdown(worker, kMillisecond)), WEFT_DEADLINE_EXCEEDED);
  EXPECT_NE(CodeOf(TryWait(future)), WEFT_OK);
}

TEST_F(Workers, AHandlerMayUseItsWorkerAsSoonAsItIsCalled) {
  for (int round = 0; round < 20; ++round) {
    const auto [server, client] = Pair();
    const weft_queue queue = Make(weft_queue_new, server);
    Check(weft_worker_register(server, WEFT_TEXT("f"), queue, 0));
    auto start = InThread([worker = server] { Check(weft_worker_start(worker)); });
    Check(weft_worker_start(client));
    Call(client, "f", {}, 0);
    Next(queue);
    EXPECT_EQ(MessageOf(TryInvoke(server, "weft::info", {})), "");
    start.get();
    FreeAll();
  }
}

TEST_F(Workers, LocalFunctionsDescribeTheGroup) {
  const auto [server, client] = Pair();
  StartBoth(server, client);
  EXPECT_EQ(IntOf(Items(Invoke(client, "weft::info"))[1]), 1);
  EXPECT_EQ(TextOf(Items(Invoke(client, "weft::info", {Int(0)}))[0]), "worker0");
  EXPECT_EQ(Items(Invoke(client, "weft::members")).size(), 2);
  EXPECT_EQ(CodeOf(TryInvoke(client, "weft::caller", {})), WEFT_FAILED_PRECONDITION);
  const weft_value far = Remote(client, "aten::neg", {Vector({1})});
  Invoke(client, "weft::created", {far});
  EXPECT_EQ(TextOf(Invoke(client, "weft::transport_to", {Int(0)})), "shm");
  EXPECT_EQ(Get<int32_t>(weft_bool_get, At(Invoke(0, "weft::rref_info", {far}), "is_owner")), 0);
  EXPECT_EQ(CodeOf(TryInvoke(client, "weft::local_value", {far})), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(IntOf(Invoke(0, "weft::local_value", {Invoke(client, "weft::share", {Int(4)})})), 4);
}

TEST_F(Workers, WhatAWorkerGaveOutlivesItHarmlessly) {
  const auto [worker, queue] = Server();
  const weft_value w = Invoke(0, "weft::require_grad", {Vector({1})});
  const weft_context pass = Make(weft_context_begin_pass, worker);
  const weft_value linked = Call(pass, "aten::neg", {w});
  const weft_value shared = Invoke(worker, "weft::share", {w});
  const weft_value optimizer =
      Invoke(worker, "weft::dist_optimizer", {String("sgd"), Dict({}), List({shared})});
  const weft_value future = Call(pass, "f", {w}, 0);
  const weft_request request = Next(queue).request;
  const weft_value unmade = Remote(worker, "f");
  Free(worker);
  EXPECT_NE(CodeOf(TryWait(future)), WEFT_OK);
  EXPECT_NE(CodeOf(TryCall(pass, "f")), WEFT_OK);
  EXPECT_NE(CodeOf(TryCall(request, "f")), WEFT_OK);
  EXPECT_NE(CodeOf(TryInvoke(pass, "weft::backward", {List({linked})})), WEFT_OK);
  EXPECT_NE(CodeOf(TryInvoke(pass, "weft::dist_step", {optimizer})), WEFT_OK);
  EXPECT_NE(CodeOf(TryInvoke(0, "weft::local_value", {unmade})), WEFT_OK);
  EXPECT_THAT(FloatsOf(linked), ElementsAre(-1));
  Check(weft_request_reply(request, w));
}

TEST_F(Calls, RunningOutOfPatienceGivesAFutureOfTheSameCall) {
  const auto [worker, queue] = Server();
  for (const int64_t patience : {int64_t{0}, kMillisecond}) {
    const weft_value future = Call(worker, "f", {Int(1)}, patience);
    const weft_value again = Make(weft_future_wait, future, patience);
    ASSERT_EQ(WEFT_KIND_OF(again), WEFT_KIND_FUTURE);
    const Event event = Next(queue);
    EXPECT_EQ(event.tag, 7);
    EXPECT_EQ(IntOf(Items(event.payload).at(0)), 1);
    Check(weft_request_reply(event.request, Int(2)));
    EXPECT_EQ(IntOf(Make(weft_future_wait, again, INT64_MAX)), 2);
    EXPECT_EQ(IntOf(Make(weft_future_wait, future, 0)), 2);
  }
}

TEST_F(Calls, CancellingAWaitForAValueLeavesItsReferenceUsable) {
  const auto [worker, queue] = Server();
  const weft_value reference = Remote(worker, "f");
  for (const char* wait : {"weft::to_here", "weft::local_value", "weft::created"}) {
    const weft_value future = Invoke(worker, wait, {reference}, kMillisecond);
    Check(weft_future_cancel(future));
    EXPECT_EQ(CodeOf(TryWait(future)), WEFT_CANCELLED) << wait;
  }
  Check(weft_request_reply(Next(queue).request, Int(3)));
  EXPECT_EQ(IntOf(Invoke(worker, "weft::to_here", {reference})), 3);
}

TEST_F(Calls, ARequestIsAnsweredOnceAndFailsIfItIsDropped) {
  const auto [worker, queue] = Server();
  const weft_value answered = Call(worker, "f", {}, 0);
  const weft_request request = Next(queue).request;
  Check(weft_request_reply(request, Int(1)));
  EXPECT_EQ(CodeOf(weft_request_reply(request, Int(2))), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(IntOf(Make(weft_future_wait, answered, WEFT_FOREVER)), 1);

  const weft_value dropped = Remote(worker, "f");
  Free(Next(queue).request);
  EXPECT_EQ(MessageOf(TryInvoke(worker, "weft::to_here", {dropped})),
            "the handler ended without an answer (in f on worker \"worker0\")");
}

TEST_F(Calls, AnAnswerMayBeAFuture) {
  const auto [worker, queue] = Server();
  const weft_error error = Own(weft_error_new(WEFT_DATA_LOSS, "", 0, "", 0, "", 0));
  for (const weft_handle outcome : {Int(1), error}) {
    const weft_value outer = Call(worker, "f", {}, 0);
    const weft_request request = Next(queue).request;
    Check(weft_request_reply(request, Call(request, "f", {}, 0)));
    Free(request);
    Check(weft_request_reply(Next(queue).request, outcome));
    EXPECT_EQ(CodeOf(TryWait(outer)), outcome == error ? WEFT_DATA_LOSS : WEFT_OK);
  }
}

// X35
TEST_F(Calls, APassBelongsToItsContextOnAnyThreadAndEndsWithIt) {
  const weft_worker worker = Server().first;
  const weft_value w = Invoke(0, "weft::require_grad", {Vector({3})});
  const weft_context pass = Make(weft_context_begin_pass, worker);
  const weft_context derived = Make(weft_context_with_timeout, pass, 0);
  const weft_value loss = InThread([&] { return Call(derived, "aten::mul", {w, w}); }).get();
  InThread([&] { Invoke(pass, "weft::backward", {List({loss})}); }).get();
  EXPECT_THAT(FloatsOf(Invoke(derived, "weft::gradient", {w})), ElementsAre(6));
  EXPECT_EQ(Invoke(worker, "weft::gradient", {w}), 0);
  EXPECT_EQ(Invoke(worker, "weft::pass_id"), 0);
  EXPECT_EQ(IntOf(Invoke(derived, "weft::pass_id")), IntOf(Invoke(pass, "weft::pass_id")));
  Free(pass);
  EXPECT_EQ(CodeOf(TryInvoke(derived, "weft::gradient", {w})), WEFT_NOT_FOUND);
  const weft_value unlinked = Call(derived, "aten::neg", {w});
  EXPECT_EQ(Get<int32_t>(weft_bool_get, Invoke(0, "weft::requires_grad", {unlinked})), 0);
}

TEST_F(Calls, OnlyABackwardOutsideAPassTakesRootGradientsOrIsRecorded) {
  const weft_value no = Make(weft_bool_new, 0), yes = Make(weft_bool_new, 1);
  const weft_value w = Invoke(0, "weft::require_grad", {Vector({3})});
  const weft_value square = List({Invoke(0, "aten::mul", {w, w})});
  const Handles weighted = {square, no, List({Vector({10})})};
  const Handles recorded = {square, no, List({}), yes};
  const weft_context pass = Make(weft_context_begin_pass, Server().first);
  for (const Handles& arguments : {weighted, recorded}) {
    EXPECT_THAT(MessageOf(TryInvoke(pass, "weft::backward", arguments)), HasSubstr("in a pass"));
  }
  Invoke(0, "weft::backward", recorded);
  const weft_value slope = Invoke(0, "weft::gradient", {w});
  Invoke(0, "weft::clear_gradient", {w});
  Invoke(0, "weft::backward", {List({slope})});
  EXPECT_THAT(FloatsOf(Invoke(0, "weft::gradient", {w})), ElementsAre(2));
  Invoke(0, "weft::backward", weighted);
  EXPECT_THAT(FloatsOf(Invoke(0, "weft::gradient", {w})), ElementsAre(2 + 60));
}

// C5, A18
TEST_F(Calls, ASparseGradientStaysSparseAndTravelsInACall) {
  const auto holds = [&](const char* question, weft_value tensor) {
    return Get<int32_t>(weft_bool_get, Invoke(0, question, {tensor})) != 0;
  };
  const auto [worker, queue] = Server();
  const weft_value table = Invoke(0, "weft::require_grad", {Ones({3, 1})});
  for (const int count : {1, 2}) {
    const weft_value rows = Invoke(0, "aten::embedding",
                                   {table, Invoke(0, "aten::arange", {Int(count)}), Int(-1),
                                    Make(weft_bool_new, 0), /*sparse=*/Make(weft_bool_new, 1)});
    Invoke(0, "weft::backward", {List({Invoke(0, "aten::sum", {rows})})});
  }
  const weft_value future = Call(worker, "f", {Invoke(0, "weft::gradient", {table})}, 0);
  const Event call = Next(queue);
  const weft_value argument = Items(call.payload)[0];
  EXPECT_TRUE(holds("aten::is_sparse", argument));
  EXPECT_FALSE(holds("aten::is_coalesced", argument));
  Check(weft_request_reply(call.request, Invoke(0, "aten::coalesce", {argument})));
  const weft_value reply = Make(weft_future_wait, future, WEFT_FOREVER);
  EXPECT_TRUE(holds("aten::is_coalesced", reply));
  EXPECT_THAT(FloatsOf(Invoke(0, "aten::to_dense", {reply})), ElementsAre(2, 1, 0));
}

TEST_F(Calls, AScriptLoadsFromAFile) {
  const auto [worker, queue] = Server();
  const std::string path = ::testing::TempDir() + "twice.py";
  EXPECT_EQ(CodeOf(TryInvoke(worker, "weft::load_script_file", {String(path)})), WEFT_NOT_FOUND);
  std::ofstream(path) << "def twice(n: int): return 2 * n";
  EXPECT_EQ(Items(Invoke(worker, "weft::load_script_file", {String(path)})).size(), 1);
  EXPECT_EQ(IntOf(Call(worker, "twice", {Int(4)})), 8);
}

// C9, C11, C12
TEST_F(Calls, APromiseIsCompletedOnceAndMayBeAnAnswer) {
  const auto [worker, queue] = Server();
  const Handles promise = Items(Invoke(worker, "weft::promise"));
  const weft_value call = Call(worker, "f", {}, 0);
  Check(weft_request_reply(Next(queue).request, promise[1]));
  const weft_value all = Invoke(worker, "weft::wait_all", {List({call, Int(2)})}, 0);
  Invoke(0, "weft::complete", {promise[0], Int(1)});
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::fail", {promise[0], Int(WEFT_ABORTED), String("late")})),
            WEFT_FAILED_PRECONDITION);
  const Handles results = Items(Make(weft_future_wait, all, WEFT_FOREVER));
  EXPECT_EQ(IntOf(results.at(0)), 1);
  EXPECT_EQ(IntOf(results.at(1)), 2);

  const Handles broken = Items(Invoke(0, "weft::promise"));
  Invoke(0, "weft::fail", {broken[0], Int(WEFT_DATA_LOSS), String("lost")});
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::wait_all", {List({call, broken[1]})})), WEFT_DATA_LOSS);
}

// M1, M6, M7, M12
TEST_F(Workers, MembersAndClientsComeAndGo) {
  const weft_value store = Invoke(0, "weft::memory_store");
  const auto join = [&](bool client) {
    const weft_worker worker =
        Make(weft_worker_new,
             Dict({String("store"), store, String("client"), Make(weft_bool_new, client ? 1 : 0)}));
    EXPECT_EQ(At(Make(weft_worker_options, worker), "rank"), 0);
    Check(weft_worker_start(worker));
    return worker;
  };
  const weft_worker first = join(false);
  const weft_worker second = join(false);
  const weft_worker client = join(true);
  EXPECT_EQ(IntOf(Items(Invoke(client, "weft::info"))[1]), -1);
  EXPECT_THAT(FloatsOf(Call(client, "aten::neg", {Vector({1})})), ElementsAre(-1));
  EXPECT_NE(TextOf(Invoke(client, "weft::channel_to", {Int(0)})), "");
  Invoke(first, "weft::all_gather", {Int(5)}, 0);
  EXPECT_EQ(IntOf(At(Invoke(second, "weft::all_gather", {Int(6)}), "worker0")), 5);
  Check(weft_worker_shutdown(first, 0));
  EXPECT_EQ(Items(Invoke(second, "weft::members")).size(), 1);
  EXPECT_EQ(CodeOf(TryCall(second, "aten::neg")), WEFT_NOT_FOUND);
  const Handles event = Items(Invoke(second, "weft::next_group_event"));  // X15
  EXPECT_EQ(IntOf(event[0]), 1);
  EXPECT_EQ(TextOf(event[1]), "left");
  EXPECT_EQ(TextOf(Items(event[2])[0]), "worker0");
}

TEST_F(Queues, AFutureIsReportedOnceHoweverItEnds) {
  const auto [worker, requests] = Server();
  const weft_queue queue = Make(weft_queue_new, 0);
  const auto completion = [&](const auto& end) {
    const weft_value future = Call(worker, "f", {}, 0);
    Check(weft_future_notify(future, queue, future));
    end(future, Next(requests).request);
    const Event event = Next(queue);
    EXPECT_EQ(event.kind, WEFT_EVENT_COMPLETED);
    EXPECT_EQ(event.tag, future);
    return event.payload;
  };
  EXPECT_EQ(IntOf(completion([&](weft_value future, weft_request request) {
              Free(future);
              Check(weft_request_reply(request, Int(5)));
            })),
            5);
  EXPECT_EQ(weft_error_code(completion([](weft_value future, weft_request request) {
              Check(weft_future_cancel(future));
              Check(weft_request_reply(request, 0));
            })),
            WEFT_CANCELLED);
  EXPECT_EQ(WEFT_KIND_OF(completion([&](auto...) { Check(weft_worker_stop(worker)); })),
            WEFT_KIND_ERROR);
  Check(weft_queue_close(queue));
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_CLOSED);
}

// Each thread takes one event and never comes back.
TEST_F(Queues, EventsThatArriveTogetherReachAsManyWaiters) {
  constexpr int kWaiters = 4;
  const auto [worker, queue] = Server();
  for (int round = 0; round < 50; ++round) {
    const weft_value future = Call(worker, "f", {}, 0);
    const weft_request request = Next(queue).request;
    std::vector<std::future<uint64_t>> tags;
    for (int i = 0; i < kWaiters; ++i) {
      Check(weft_future_notify(future, queue, 1 << i));
      tags.push_back(InThread([this, queue = queue] { return Next(queue).tag; }));
    }
    // Only makes it likely that they are waiting by now.
    for (int i = 0; i < 100; ++i) std::this_thread::yield();
    Check(weft_request_reply(request, 0));
    uint64_t seen = 0;
    for (auto& tag : tags) seen |= tag.get();
    EXPECT_EQ(seen, (1 << kWaiters) - 1);
  }
}

// X32
TEST_F(Queues, ManyThreadsServeEachRequestOnce) {
  constexpr int kThreads = 6;
  constexpr int kCalls = 300;
  const auto [server, client] = Pair();
  const weft_queue queue = Make(weft_queue_new, server);
  Check(weft_worker_register(server, WEFT_TEXT("f"), queue, 0));
  std::vector<std::future<int>> servers(kThreads);
  for (auto& thread : servers) thread = InThread([queue] { return Echo(queue); });
  StartBoth(server, client);
  std::vector<std::jthread> callers(kThreads);
  for (auto& thread : callers) {
    thread = std::jthread([workers = Handles{server, client}] {
      for (int i = 0; i < kCalls; ++i) {
        Arena arena;
        const weft_value reply = arena.Call(workers[i % 2], "f", {arena.Int(i)});
        EXPECT_EQ(IntOf(arena.Items(reply)[0]), i);
      }
    });
  }
  callers.clear();
  Check(weft_queue_close(queue));
  int served = 0;
  for (auto& thread : servers) served += thread.get();
  EXPECT_EQ(served, kThreads * kCalls);
}

TEST_F(Queues, ClosingFailsRequestsAndKeepsOnlyEarlierEvents) {
  const auto [worker, queue] = Server();
  Free(Make(weft_host_object_new, "C", 1, queue, 1));
  const weft_value untaken = Call(worker, "f", {}, kMillisecond);
  Check(weft_queue_close(queue));
  Check(weft_queue_close(queue));
  Free(Make(weft_host_object_new, "C", 1, queue, 2));
  EXPECT_EQ(CodeOf(TryWait(untaken)), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(CodeOf(TryCall(worker, "f")), WEFT_FAILED_PRECONDITION);
  EXPECT_EQ(Next(queue).tag, 1);
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_CLOSED);
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_CLOSED);
}

TEST_F(Queues, FreeingOneDropsTheEventsThatHoldIt) {
  const auto [worker, queue] = Server();
  const weft_value reference = Remote(worker, "f");
  const weft_value future = Invoke(worker, "weft::local_value", {reference}, 0);
  Check(weft_future_notify(future, queue, 0));
  const weft_value object = Make(weft_host_object_new, "C", 1, queue, 0);
  Check(weft_request_reply(Next(queue).request, List({object, Vector({1})})));
  Check(TryWait(future));
  Check(weft_worker_stop(worker));
  FreeAll();
  EXPECT_EQ(weft_memory_used(), 0);
}

// X37
TEST_F(Queues, NoRequestComesOutAfterItsWorkerHasStopped) {
  const auto [worker, queue] = Server();
  Call(worker, "f", {}, 0);
  Call(worker, "aten::neg", {Vector({1})});
  Check(weft_worker_stop(worker));
  Free(Make(weft_host_object_new, "C", 1, queue, 1));
  EXPECT_EQ(Next(queue).kind, WEFT_EVENT_RELEASED);
}

TEST_F(Queues, AnObjectHasMethodsAndIsReleasedWithItsLastReference) {
  const auto [worker, queue] = Server();
  Check(weft_worker_register(worker, WEFT_TEXT("Box.get(Box self, int n=4) -> int"), queue, 8));
  const weft_value object = Make(weft_host_object_new, "Box", 3, queue, 99);
  const weft_value reference = Invoke(worker, "weft::share", {object});
  uint64_t tag = 0;
  EXPECT_THAT(MessageOf(weft_host_object_get(object, Make(weft_queue_new, 0), &tag)),
              HasSubstr("another queue"));
  EXPECT_THAT(MessageOf(weft_host_object_new("", 0, queue, 0, &tag)), HasSubstr("class name"));
  Free(object);
  {
    Arena arena;
    const weft_value future = arena.Make(weft_call, worker, reference, "get", 3, nullptr, 0, 0, 0);
    const Event event = arena.Next(queue);
    ASSERT_EQ(event.tag, 8);
    const Handles arguments = arena.Items(event.payload);
    EXPECT_EQ(Get(weft_host_object_get, arguments.at(0), queue), 99);
    Check(weft_request_reply(event.request, arguments.at(1)));
    EXPECT_EQ(IntOf(arena.Make(weft_future_wait, future, WEFT_FOREVER)), 4);
  }
  Free(reference);
  const Event released = Next(queue);
  EXPECT_EQ(released.kind, WEFT_EVENT_RELEASED);
  EXPECT_EQ(released.tag, 99);
}

}  // namespace
}  // namespace weft::capi
