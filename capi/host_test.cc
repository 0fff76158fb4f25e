// What the library may not do to the process that it is loaded into.
#include <dirent.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using Host = CTest;

// Stays open, since TSan does not see libuv close a descriptor and would report its reuse.
class ThreadList {
 public:
  ~ThreadList() { closedir(folder_); }

  std::vector<pid_t> Now() {
    std::vector<pid_t> threads;
    rewinddir(folder_);
    while (const dirent* task = readdir(folder_)) {  // NOLINT(concurrency-mt-unsafe)
      if (task->d_name[0] != '.') threads.push_back(std::stoi(task->d_name));
    }
    return threads;
  }

 private:
  DIR* const folder_ = opendir("/proc/self/task");
};

std::vector<sighandler_t> Dispositions() {
  std::vector<sighandler_t> handlers;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

// Runs before any library's initialiser.
sighandler_t inherited[NSIG - 1];
[[gnu::used, gnu::section(".preinit_array")]] void (*const kRecordInherited)() = [] {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    inherited[signal - 1] = action.sa_handler;
  }
};

// Runs `body` in a new process, which then calls exit().
template <class Body>
void ExpectCleanExit(Body body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        body();
        std::exit(::testing::Test::HasFailure());  // NOLINT(concurrency-mt-unsafe)
      },
      ::testing::ExitedWithCode(0), "");
}

// X38. The compute threads start with the first kernel that is large enough to share out.
TEST_F(Host, LoadingAndSmallArithmeticStartNoThread) {
  ExpectCleanExit([&] {
    Invoke(0, "aten::mm", {Ones({16, 16}), Ones({16, 16})});
    Make(weft_queue_new, Make(weft_worker_new, 0));
    EXPECT_EQ(ThreadList().Now().size(), 1);
  });
}

// X30
TEST_F(Host, NoSignalIsHandledIgnoredOrRaised) {
  const auto [server, client] = Pair();
  StartBoth(server, client);
  const weft_value large = Ones({512, 512});
  Call(client, "aten::mm", {large, large});
  Check(weft_worker_stop(server));
  EXPECT_EQ(CodeOf(TryCall(client, "aten::neg", {large})), WEFT_UNAVAILABLE);
  EXPECT_THAT(Dispositions(), ::testing::ElementsAreArray(inherited));
  EXPECT_EQ(inherited[SIGPIPE - 1], SIG_DFL);
}

// X30
TEST_F(Host, WaitsSurviveSignals) {
  struct sigaction interrupting = {};
  struct sigaction before = {};
  interrupting.sa_handler = [](int) {};
  sigaction(SIGURG, &interrupting, &before);
  ThreadList threads;
  std::atomic<int> volleys{0};
  std::jthread signaller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++volleys) {
      for (const pid_t thread : threads.Now()) tgkill(getpid(), thread, SIGURG);
      std::this_thread::yield();
    }
  });
  const auto [server, client] = Pair();
  const weft_queue queue = Make(weft_queue_new, server);
  Check(weft_worker_register(server, WEFT_TEXT("f"), queue, 0));
  StartBoth(server, client);
  const weft_value large = Ones({1 << 18});
  for (int round = 0; round < 5; ++round) {
    auto handler = std::async(std::launch::async, [&] {
      const Event event = Next(queue);
      for (const int until = volleys + 20; volleys < until;) std::this_thread::yield();
      Check(weft_request_reply(event.request, event.payload));
    });
    EXPECT_EQ(FloatsOf(Items(Call(client, "f", {large}))[0]), FloatsOf(large));
    handler.get();
  }
  auto shutdown = std::async(std::launch::async, weft_worker_shutdown, server, 0);
  Check(weft_worker_shutdown(client, 0));
  Check(shutdown.get());
  signaller = {};
  sigaction(SIGURG, &before, nullptr);
}

// Exit handlers run in reverse, so this one keeps the process alive after all the others have run,
// as a slow one of the host's would, while the worker goes on.
void LingerAtExit() {
  ASSERT_EQ(std::atexit([] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }), 0);
}

// Leaves threads calling `function` for ever, directly and through a handler of the host's.
void KeepBusy(const char* function, const std::vector<int64_t>& shape, size_t operands) {
  LingerAtExit();
  static auto* const arena = new Arena;
  static std::latch busy(2);
  const auto [server, client] = arena->Pair();
  const weft_queue queue = arena->Make(weft_queue_new, server);
  Check(weft_worker_register(server, WEFT_TEXT("f"), queue, 0));
  arena->StartBoth(server, client);
  std::thread([=] {
    for (;;) {
      Arena scope;
      const Event event = scope.Next(queue);
      const weft_value result = scope.Invoke(event.request, function, scope.Items(event.payload));
      Check(weft_request_reply(event.request, result));
    }
  }).detach();
  for (const char* name : {function, "f"}) {
    std::thread([name, worker = client, arguments = Handles(operands, arena->Ones(shape))] {
      Arena().Call(worker, name, arguments);
      busy.count_down();
      for (;;) Arena().Call(worker, name, arguments);
    }).detach();
  }
  busy.wait();
}

// X37
TEST_F(Host, ExitingWithABusyWorkerIsClean) {
  ExpectCleanExit([] { KeepBusy("aten::relu", {8}, 1); });
  ExpectCleanExit([] { KeepBusy("aten::relu", {1 << 20}, 1); });
}

// X37
TEST_F(Host, ExitingDuringAMatrixProductIsClean) {
  ExpectCleanExit([] { KeepBusy("aten::mm", {8, 8}, 2); });
  ExpectCleanExit([] { KeepBusy("aten::mm", {512, 512}, 2); });
}

}  // namespace
}  // namespace weft::capi
