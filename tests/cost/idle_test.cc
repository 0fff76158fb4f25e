// What workers cost while nobody calls them.

#include <sys/socket.h>

#include <fstream>

#include "core/transport/testing.h"
#include "tensorweft.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

int Listeners() {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    int listens = 0;
    socklen_t size = sizeof listens;
    getsockopt(std::stoi(entry.path().filename()), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
    count += listens;
  }
  return count;
}

// How often the other threads have left a core so far, unless one of them is awake now.
std::optional<int64_t> SwitchesWhileAllSleep() {
  int64_t switches = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (std::stoi(task.path().filename()) == gettid()) continue;
    std::ifstream status(task.path() / "status");
    for (std::string word; status >> word;) {
      if (word == "State:" && status >> word && word != "S") return std::nullopt;
      if (word.ends_with("ctxt_switches:") && status >> word) switches += std::stoll(word);
    }
  }
  return switches;
}

using IdleTest = ::testing::TestWithParam<transport::Pairing>;
INSTANTIATE_TEST_SUITE_P(, IdleTest, ::testing::ValuesIn(transport::kEveryPairing),
                         ::testing::PrintToStringParamName());

// X22
TEST_P(IdleTest, AWorkerHasOneListenerAndAFewThreadsThatSleepBetweenHeartbeats) {
  const auto store = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  const int listeners = Listeners();
  const ptrdiff_t threads = net::CountEntries("/proc/self/task");
  const auto allowed = transport::Allowing({GetParam().transport}, {GetParam().channel});
  const WorkerOptions options{.store_port = store->port(),
                              .hosts_store = false,
                              .transports = allowed.transports,
                              .channels = allowed.channels,
                              .transport_registry = allowed.transport_registry,
                              .channel_registry = allowed.channel_registry};
  Worker a = Worker::Join(options);
  Worker b = Worker::Join(options);
  // Large enough to open the bulk lanes.
  const Tensor large = Tensor::Empty({1 << 20});
  for (Worker* worker : {&a, &b}) worker->Register("echo", [](Value value) { return value; });
  a.Call(b.info(), "echo", large);
  b.Call(a.info(), "echo", large);

  // A thread that spins or polls never lets a quarter of a second pass without a switch.
  for (int attempt = 0;; ++attempt) {
    ASSERT_LT(attempt, 100);
    const std::optional<int64_t> before = SwitchesWhileAllSleep();
    std::this_thread::sleep_for(250ms);
    if (before && before == SwitchesWhileAllSleep()) break;
  }
  EXPECT_EQ(Listeners() - listeners, 2);
  // Three each, a plug-in's own, and the odd one that a slow handler has caused to start.
  EXPECT_LE(net::CountEntries("/proc/self/task") - threads, 2 * 10);
}

}  // namespace
}  // namespace weft
