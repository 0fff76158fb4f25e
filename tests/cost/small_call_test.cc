// What a small call costs in allocations and system calls. One thread runs both workers over real
// transports, so nobody waits for anybody. A timer may add to a call's counts, so each test takes
// the cheapest of many.

#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

#include "core/rpc/agent.h"
#include "core/transport/network.h"
#include "core/worker/plumbing.h"
#include "tensorweft.h"

namespace {
thread_local int allocations = 0;
}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __libc_malloc(size_t size);
extern "C" [[gnu::visibility("default")]] void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}

namespace weft {
namespace {

constexpr int kCalls = 500;

class OneThread final : public Executor {
 public:
  void Post(Task task) override { tasks_.push_back(std::move(task)); }
  bool Await(FutureCore& future, Duration) override {
    while (!future.ready()) {
      reactor->Poll();
      for (size_t next = 0; next < tasks_.size(); ++next) std::exchange(tasks_[next], nullptr)();
      tasks_.clear();
    }
    return true;
  }

  const std::shared_ptr<net::Reactor> reactor = ValueOrThrow(net::Reactor::Create());

 private:
  std::vector<Task> tasks_;
};

class Pair {
 public:
  explicit Pair(const std::string& transport) {
    std::vector<rpc::Member> members;
    for (int rank = 0; rank < 2; ++rank) {
      networks_[rank] =
          ValueOrThrow(transport::OpenNetwork(thread_->reactor, {.transports = {transport}}));
      members.push_back({rank == 0 ? "a" : "b", networks_[rank]->address(), rank});
    }
    workers_[1].Register("echo", [](Tensor x) { return x; });
    for (int rank = 0; rank < 2; ++rank) {
      Plumbing::StartIn(workers_[rank], {thread_->reactor, thread_, networks_[rank]},
                        ValueOrThrow(rpc::Membership::Static(members, members[rank])));
    }
    Call();
  }
  ~Pair() {
    for (Worker& worker : workers_) worker.Stop();
    for (const auto& network : networks_) network->Close();
    thread_->reactor->Close();
  }

  void Call() { workers_[0].Call<Tensor>("b", "echo", x_); }
  void Pipeline(int calls) {
    replies_.resize(calls);
    for (Future<Value>& reply : replies_) reply = workers_[0].CallAsync("b", "echo", x_);
    for (const Future<Value>& reply : replies_) reply.Get();
  }

 private:
  const Tensor x_ = Ones({16});
  const Ref<OneThread> thread_ = MakeRef<OneThread>();
  std::shared_ptr<transport::SocketNetwork> networks_[2];
  Worker workers_[2];
  std::vector<Future<Value>> replies_;
};

using Counts = std::map<uint64_t, int>;

int Total(const Counts& counts) {
  int total = 0;
  for (const auto& [number, count] : counts) total += count;
  return total;
}

// By number, in the round that made the fewest. The rounds run in a traced child.
Counts FewestSystemCalls(const std::string& transport, int rounds,
                         const std::function<void(Pair&)>& round) {
  constexpr uint64_t kBetweenRounds = SYS_getppid;
  const pid_t child = fork();
  if (child == 0) {
    Pair pair(transport);
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(1);
    raise(SIGSTOP);
    for (int i = 0; i <= rounds; ++i) {
      syscall(kBetweenRounds);
      round(pair);
    }
    _exit(0);
  }
  std::vector<Counts> counted;
  int status = 0;
  waitpid(child, &status, 0);
  for (bool entering = true; WIFSTOPPED(status); entering = !entering) {
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    waitpid(child, &status, 0);
    user_regs_struct registers{};
    if (!entering || ptrace(PTRACE_GETREGS, child, nullptr, &registers) != 0) continue;
    if (registers.orig_rax == kBetweenRounds) counted.emplace_back();
    // The first is due by the clock, and tracing makes a call slow enough for that. The second is
    // the clock itself, on a machine where reading that takes the kernel.
    const bool by_time =
        registers.orig_rax == SYS_epoll_wait || registers.orig_rax == SYS_clock_gettime;
    if (!counted.empty() && !by_time) ++counted.back()[registers.orig_rax];
  }
  if (status != 0) Throw(absl::InternalError("the calls failed, or this machine forbids ptrace"));
  counted.pop_back();
  Counts fewest = std::ranges::min(counted, {}, Total);
  fewest.erase(kBetweenRounds);
  return fewest;
}

TEST(SmallCallTest, AllocatesLittle) {
  for (const char* transport : {"shm", "tcp"}) {
    Pair pair(transport);
    int fewest = INT_MAX;
    for (int call = 0; call < kCalls; ++call) {
      allocations = 0;
      pair.Call();
      fewest = std::min(fewest, allocations);
    }
    // The callee's record of the request. The tensors and the future are recycled.
    EXPECT_EQ(fewest, 1) << transport;
  }
}

TEST(RecyclerTest, KeepsABoundedAmountOfEverySmallSize) {
  for (const size_t bytes : {0, 1, 16, 17, 200, 512, 513}) {
    // A new thread has kept nothing yet.
    std::jthread([bytes] {
      std::vector<void*> blocks(20000);
      for (int round = 0; round < 2; ++round) {
        allocations = 0;
        for (void*& block : blocks) block = std::memset(recycler::Allocate(bytes), 1, bytes);
        for (void* block : blocks) recycler::Free(block, bytes);
      }
      const size_t rounded = std::max<size_t>((bytes + 15) / 16 * 16, 16);
      EXPECT_EQ(blocks.size() - allocations, bytes > 512 ? 0 : (256 << 10) / rounded) << bytes;
    }).join();
  }
}

TEST(RecyclerTest, AThreadThatEndsGivesItsBlocksBack) {
  const auto churn = [] { const std::vector<Promise<Value>> promises(2000); };
  std::jthread(churn).join();
  const size_t in_use = mallinfo2().uordblks;
  for (int i = 0; i < 20; ++i) std::jthread(churn).join();
  EXPECT_LT(mallinfo2().uordblks, in_use + (64 << 10));
}

TEST(SmallCallTest, MakesNoSystemCallOverSharedMemory) {
  EXPECT_EQ(FewestSystemCalls("shm", kCalls, &Pair::Call), Counts());
}

TEST(SmallCallTest, SendsOnceEachWayOverTcp) {
  Counts counts = FewestSystemCalls("tcp", kCalls, &Pair::Call);
  EXPECT_EQ(counts[SYS_sendmsg], 2);
  // Each of two polls reads both ends of the link, unless a stall has cooled one.
  EXPECT_LE(Total(counts), 6);
}

TEST(SmallCallTest, PipelinedCallsShareTheirSystemCalls) {
  constexpr int kWindow = 256;
  const auto round = [](Pair& pair) { pair.Pipeline(kWindow); };
  EXPECT_LE(Total(FewestSystemCalls("tcp", 20, round)), kWindow / 8);
}

}  // namespace
}  // namespace weft
