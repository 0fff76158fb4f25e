#include "core/net/scheduler.h"

#include <gtest/gtest.h>
#include <sched.h>

#include "core/base/future.h"
#include "core/net/testing.h"

namespace weft::net {
namespace {

using namespace std::chrono_literals;

// The tick would rescue a lost wake-up, and so hide it.
constexpr Duration kTickOff = 10h;
constexpr Duration kTickOn = Scheduler::Options().tick;

// A wait that lasts until its timeout was not woken, even if the result is there by then.
void Finish(const Promise<Done>& promise) {
  const TimePoint deadline = std::chrono::steady_clock::now() + kPatience;
  EXPECT_EQ(promise.future().Wait(kPatience), absl::OkStatus());
  EXPECT_LT(std::chrono::steady_clock::now(), deadline);
}

// A promise made by Known() is waited for through the scheduler. A wait for any other is one that
// the scheduler cannot see or profit from.
class SchedulerTest : public ::testing::Test {
 protected:
  ~SchedulerTest() override { StopAndJoin(); }

  void Start(int threads, Duration tick = kTickOff) {
    scheduler_ = MakeRef<Scheduler>(reactor_, Scheduler::Options{threads, tick});
    scheduler_->Start();
  }
  void StopAndJoin() {
    scheduler_->Stop();
    scheduler_->Join();
  }

  Promise<Done> Known() { return Promise<Done>(scheduler_); }
  static Task Setter(const Promise<Done>& promise) {
    return [promise] { promise.Set({}); };
  }
  // Occupies a place in the pool until the result is set.
  Promise<Done> StickATask() {
    const Promise<Done> started;
    Promise<Done> release;
    scheduler_->Post([=] {
      started.Set({});
      Finish(release);
    });
    Finish(started);
    return release;
  }
  // As a request does: the poller posts a task, whose answer comes back through the poller.
  void Call(Task handler = [] {}) {
    const Promise<Done> reply = Known();
    reactor_->Post([this, reply, handler = std::move(handler)]() mutable {
      scheduler_->Post([this, reply, handler = std::move(handler)]() mutable {
        EXPECT_TRUE(scheduler_->IsPoolThread());
        handler();
        reactor_->Post(Setter(reply));
      });
    });
    Finish(reply);
  }
  void CallNested(int depth) {
    ++count_;
    if (depth > 1) Call([=, this] { CallNested(depth - 1); });
  }
  static void OnThreads(int count, const std::function<void()>& body) {
    std::vector<std::jthread> threads(count);
    for (std::jthread& thread : threads) thread = std::jthread(body);
  }

  const std::shared_ptr<Reactor> reactor_ = ValueOrThrow(Reactor::Create());
  Ref<Scheduler> scheduler_;
  std::atomic<int> count_ = 0;
};

TEST_F(SchedulerTest, TasksFromOutsideRunOnThePoolWithNobodyHelping) {
  Start(2);
  EXPECT_FALSE(scheduler_->IsPoolThread());
  OnThreads(3, [&] {
    for (int i = 0; i < 200 && !HasFailure(); ++i) {
      const Promise<Done> ran;
      scheduler_->Post([this, ran] {
        count_ += scheduler_->IsPoolThread();
        ran.Set({});
      });
      Finish(ran);
    }
  });
  EXPECT_EQ(count_, 600);
}

TEST_F(SchedulerTest, TasksFromTasksAllRun) {
  Start(2);
  const Promise<Done> all_ran;
  std::function<void(int)> fork = [&](int depth) {
    for (int i = 0; depth > 0 && i < 2; ++i) scheduler_->Post([&, depth] { fork(depth - 1); });
    if (++count_ == 2047) all_ran.Set({});
  };
  scheduler_->Post([&] { fork(10); });
  Finish(all_ran);
  StopAndJoin();
  EXPECT_EQ(count_, 2047);
}

TEST_F(SchedulerTest, TheServerPollsAgainAfterEachTask) {
  Start(1);
  for (int i = 0; i < 200 && !HasFailure(); ++i) {
    const Promise<Done> polled;
    scheduler_->Post([=, this] { reactor_->Post(Setter(polled)); });
    Finish(polled);
  }
}

TEST_F(SchedulerTest, AnEndlessSupplyOfTasksDoesNotStarveThePolling) {
  Start(1);
  const Promise<Done> polled;
  std::function<void()> again = [&] {
    if (++count_ == 1) reactor_->Post(Setter(polled));
    if (!polled.ready()) scheduler_->Post(again);
  };
  scheduler_->Post(again);
  Finish(polled);
  polled.Set({});
  StopAndJoin();
}

TEST_F(SchedulerTest, WaitsNestDeeperThanThePool) {
  Start(1);
  for (int i = 0; i < 5; ++i) CallNested(40);
  EXPECT_EQ(count_, 200);
}

TEST_F(SchedulerTest, ATaskMayWaitForOneThatItPosted) {
  Start(1);
  for (int i = 0; i < 100 && !HasFailure(); ++i) {
    Call([&] {
      const Promise<Done> child = Known();
      scheduler_->Post(Setter(child));
      Finish(child);
    });
  }
}

TEST_F(SchedulerTest, ManyCallersAreAllAnswered) {
  Start(2);
  OnThreads(16, [&] {
    for (int i = 0; i < 50 && !HasFailure(); ++i) CallNested(2 + i % 3);
  });
  EXPECT_EQ(count_, 16 * 149);
}

// Threads inherit the affinity, so all of these put the baton down to yield.
TEST_F(SchedulerTest, ACrowdOnOneCoreIsAllAnswered) {
  std::jthread([this] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    Start(2);
    OnThreads(12, [this] {
      for (int i = 0; i < 200 && !HasFailure(); ++i) CallNested(1 + i % 3);
    });
  }).join();
  EXPECT_EQ(count_, 12 * 399);
}

TEST_F(SchedulerTest, AWaiterThatLeavesDoesNotStrandTheOthers) {
  Start(1);
  OnThreads(8, [&] {
    for (int i = 0; i < 10 && !HasFailure(); ++i) {
      const Promise<Done> rang = Known();
      reactor_->RunAt(reactor_->Now() + (++count_ % 7) * 300us, Setter(rang));
      Finish(rang);
    }
  });
}

TEST_F(SchedulerTest, AResultFromAForeignThreadWakesItsWaiter) {
  Start(1);
  for (int i = 0; i < 100 && !HasFailure(); ++i) {
    const Promise<Done> result = Known();
    const std::jthread other([&] {
      // Varies whether the waiter is contending, spinning or asleep; any order must work.
      std::this_thread::sleep_for(i * 3us);
      result.Set({});
    });
    Finish(result);
  }
}

TEST_F(SchedulerTest, WaitsTimeOutWithAndWithoutTheBaton) {
  Start(1);
  const Promise<Done> never = Known();
  const auto time_out = [&] {
    for (const Duration timeout : {-1ms, 0ms, 3ms}) {
      const TimePoint start = reactor_->Now();
      EXPECT_EQ(never.future().Wait(timeout).code(), Code::kDeadlineExceeded);
      EXPECT_GE(reactor_->Now() - start, timeout);
    }
  };
  time_out();
  OnThreads(4, time_out);
  Call(time_out);
}

TEST_F(SchedulerTest, NoMoreTasksRunAtOnceThanTheLimit) {
  Start(2, kTickOn);
  const Promise<Done> first = StickATask();
  const Promise<Done> second = StickATask();
  const Promise<Done> third = Known();
  scheduler_->Post(Setter(third));
  EXPECT_EQ(third.future().Wait(50 * kTickOn).code(), Code::kDeadlineExceeded);
  first.Set({});
  Finish(third);
  second.Set({});
}

TEST_F(SchedulerTest, AFullPoolStillLetsAWaiterPollAndResumesWithoutATick) {
  Start(1);
  const Promise<Done> release = StickATask();
  const Promise<Done> queued;
  scheduler_->Post(Setter(queued));
  const Promise<Done> polled = Known();
  reactor_->Post(Setter(polled));
  Finish(polled);
  EXPECT_FALSE(queued.ready());
  release.Set({});
  Finish(queued);
}

TEST_F(SchedulerTest, TheStandbyTakesOverFromAStuckTask) {
  Start(2, kTickOn);
  for (int i = 0; i < 3; ++i) {
    // Long enough for the standby to stop ticking.
    const Promise<Done> quiet;
    reactor_->RunAt(reactor_->Now() + 30 * kTickOn, Setter(quiet));
    Finish(quiet);
    const Promise<Done> ended;
    scheduler_->Post([=, this] {
      const Promise<Done> polled;
      reactor_->Post(Setter(polled));
      Finish(polled);
      const Promise<Done> ran;
      scheduler_->Post(Setter(ran));
      Finish(ran);
      ended.Set({});
    });
    Finish(ended);
  }
}

TEST_F(SchedulerTest, TheStandbyPicksUpABatonThatACallerLeft) {
  Start(1, kTickOn);
  for (int i = 0; i < 20 && !HasFailure(); ++i) {
    const Promise<Done> helped = Known();
    reactor_->RunAt(reactor_->Now() + 100us, Setter(helped));
    Finish(helped);
    const Promise<Done> unhelped;
    reactor_->Post(Setter(unhelped));
    Finish(unhelped);
  }
}

TEST_F(SchedulerTest, StopRunsWhatIsQueuedAndLaterTasksInline) {
  Start(1);
  const Promise<Done> release = StickATask();
  for (int i = 0; i < 100; ++i) scheduler_->Post([&] { ++count_; });
  scheduler_->Stop();
  release.Set({});
  scheduler_->Join();
  EXPECT_EQ(count_, 100);
  scheduler_->Post([&] { ++count_; });
  EXPECT_EQ(count_, 101);
}

TEST_F(SchedulerTest, QueuedTasksThatWaitForEachOtherFinishAfterStop) {
  Start(1);
  const Promise<Done> release = StickATask();
  const Promise<Done> last_ran = Known();
  for (int i = 0; i < 20; ++i) scheduler_->Post([=] { Finish(last_ran); });
  scheduler_->Post(Setter(last_ran));
  scheduler_->Stop();
  release.Set({});
  scheduler_->Join();
  EXPECT_TRUE(last_ran.ready());
}

TEST_F(SchedulerTest, StopTakesTheBatonFromAWaiterWhoseWaitGoesOn) {
  Start(1);
  const Promise<Done> result = Known();
  const Promise<Done> waiter_polls;
  std::function<void()> look;
  const std::jthread waiter([&] {
    look = [&, id = std::this_thread::get_id()] {
      if (std::this_thread::get_id() == id) waiter_polls.Set({});
      reactor_->RunAt(reactor_->Now() + 1ms, look);
    };
    reactor_->Post(look);
    while (!waiter_polls.ready()) result.future().Wait(20ms).IgnoreError();
    Finish(result);
  });
  Finish(waiter_polls);
  scheduler_->Stop();
  reactor_->Close();
  result.Set({});
}

TEST_F(SchedulerTest, EveryTaskRunsOnceThoughStopRacesWithPosting) {
  for (int round = 1; round <= 20; ++round) {
    Start(2);
    {
      const std::jthread poster([&] {
        for (int i = 0; i < 200; ++i) scheduler_->Post([&] { ++count_; });
      });
      StopAndJoin();
    }
    EXPECT_EQ(count_, round * 200);
  }
}

}  // namespace
}  // namespace weft::net
