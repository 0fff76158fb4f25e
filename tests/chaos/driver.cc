// Kills, stops, cuts off and restarts the members of a group that trains, and checks after each
// fault that it trains again, has leaked nothing and has applied no step twice.

#include <csignal>
#include <cstdio>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tensorweft.h"
#include "tests/chaos/protocol.h"
#include "tests/support/subprocess.h"
#include "tools/flags/flags.h"

namespace weft::chaos {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// Anything that takes longer has hung.
constexpr Duration kPatience = 90s;
// The last member is spared, so that whatever it leaks adds up.
constexpr int kVictims = kMembers - 1;
// For each worker, two links of up to three connections, and two to the store; and the event loops.
constexpr int64_t kMostDescriptors = 8 * (kMembers + 1) + 30;
// A member's weight, and the constants that operators keep.
constexpr int64_t kMostTensorBytes = 4096;

[[noreturn]] void Fail(const std::string& why) { Throw(absl::InternalError(why)); }

// The members' processes. Rank 0 hosts the store. Where each has a host, the script `run` has made
// the namespace "hostN" for rank N, at 10.0.0.(N + 1), behind this one's link "portN".
class Cluster {
 public:
  Cluster(std::string program, bool on_hosts) : program_(std::move(program)), on_hosts_(on_hosts) {
    for (int rank = 0; rank < kMembers; ++rank) Start(rank);
  }

  std::string store() const {
    if (on_hosts_) return "10.0.0.1:29500";
    return ValueOrThrow(net::Address::OfSocket(reserved_port_)).ToString();
  }
  static constexpr char kToken[] = "chaos";

  void Start(int rank) {
    launch::Variables variables = launch::OwnVariables();
    variables["RANK"] = std::to_string(rank);
    variables["WORLD_SIZE"] = std::to_string(kMembers);
    variables["WEFT_STORE"] = store();
    variables["WEFT_TOKEN"] = kToken;
    Words command = {program_};
    if (on_hosts_) command = {"ip", "netns", "exec", absl::StrCat("host", rank), program_};
    members_[rank] = ValueOrThrow(launch::Process::Start(command, variables, {}, {}));
  }
  void Kill(int rank) { members_[rank].reset(); }
  void Signal(int rank, int signal) const { members_[rank]->SignalGroup(signal); }
  static void SetLink(int rank, const char* state) {
    const support::Outcome outcome =
        support::Subprocess({"ip", "link", "set", absl::StrCat("port", rank), state}).Finish();
    if (outcome.exit_code != 0) Fail("cannot change a link: " + outcome.err);
  }

  // Restarts those that ask for it, as a cluster's launcher would.
  void Supervise() {
    for (int rank = 0; rank < kMembers; ++rank) {
      const std::optional<launch::Exit> exit = members_[rank]->Poll();
      if (!exit) continue;
      if (exit->code != kRestartMe) Fail(absl::StrCat("rank ", rank, " ", exit->description));
      Start(rank);
    }
  }

 private:
  const std::string program_;
  const bool on_hosts_;
  const net::Fd reserved_port_ = ValueOrThrow(net::ReserveLoopbackPort());
  std::array<std::unique_ptr<launch::Process>, kMembers> members_;
};

class Driver {
 public:
  Driver(const std::string& program, bool on_hosts, int seed)
      : on_hosts_(on_hosts), random_(seed), cluster_(program, on_hosts) {}

  // Returns what it did.
  std::string InjectFault() {
    const int rank = Random(kVictims);
    const int other = (rank + 1 + Random(kVictims - 1)) % kVictims;
    Pause(20ms);
    switch (Random(on_hosts_ ? 8 : 6)) {
      case 0:
      case 1:
        cluster_.Kill(rank);
        Pause(50ms);
        cluster_.Start(rank);
        return absl::StrCat("killed rank ", rank);
      case 2:
      case 3:
        cluster_.Kill(rank);
        cluster_.Start(rank);
        Pause(60ms);
        cluster_.Kill(other);
        cluster_.Start(other);
        return absl::StrCat("killed rank ", rank, ", and ", other, " as that came back");
      case 4:
        cluster_.Signal(rank, SIGSTOP);
        Pause(Duration(kHeartbeatTimeout) / 4);
        cluster_.Signal(rank, SIGCONT);
        return absl::StrCat("stopped rank ", rank, " for a moment");
      case 5:
        cluster_.Signal(rank, SIGSTOP);
        AwaitDeathOf(rank);
        cluster_.Signal(rank, SIGCONT);
        return absl::StrCat("stopped rank ", rank, " until it was declared dead");
      case 6:
        Cluster::SetLink(rank, "down");
        Pause(Duration(kHeartbeatTimeout) / 8);
        Cluster::SetLink(rank, "up");
        return absl::StrCat("cut rank ", rank, " off for a moment");
      default:
        Cluster::SetLink(rank, "down");
        AwaitDeathOf(rank);
        cluster_.Kill(rank);
        Cluster::SetLink(rank, "up");
        cluster_.Start(rank);
        return absl::StrCat("cut rank ", rank, " off until it was declared dead");
    }
  }

  // Throws Error unless all is well.
  void Check() {
    for (int rank = 0; rank < kMembers; ++rank) {
      int64_t before = INT64_MAX;
      Await(rank, "trained again", [&](Report& report) {
        before = std::min(before, report["whole steps"]);
        return report["whole steps"] >= before + 3;
      });
    }
    SetTraining(false);
    for (int rank = 0; rank < kMembers; ++rank) {
      Await(rank, "let go of everything", [&](Report& report) {
        if (report["wrong steps"] > 0) Fail("a step went wrong, or was applied twice");
        return report["held"] == 0 && report["tensor bytes"] <= kMostTensorBytes &&
               report["descriptors"] <= kMostDescriptors;
      });
    }
    SetTraining(true);
  }

 private:
  int Random(int bound) { return static_cast<int>(random_() % bound); }
  void Pause(Duration longest) { std::this_thread::sleep_for(longest * Random(1000) / 1000); }

  void SetTraining(bool on) {
    for (int rank = 0; rank < kMembers; ++rank) client_.Call(rank, kSetTraining, on);
  }

  void AwaitDeathOf(int victim) {
    for (int rank = 0; rank < kMembers; ++rank) {
      if (rank != victim) client_.WithTimeout(kPatience).Call(rank, kOutlive, victim);
    }
  }

  void Await(int rank, const char* what, const std::function<bool(Report&)>& is_so) {
    std::string last;
    for (const auto deadline = steady_clock::now() + kPatience; steady_clock::now() < deadline;
         std::this_thread::sleep_for(5ms)) {
      cluster_.Supervise();
      const Future<Value> answer = client_.CallAsync(rank, kReport);
      last = Describe(answer.Wait());
      if (!answer.status().ok()) continue;
      auto report = answer.value().As<Report>();
      if (is_so(report)) return;
      for (const auto& [name, count] : report) absl::StrAppend(&last, name, ": ", count, "; ");
    }
    Fail(absl::StrCat("rank ", rank, " never ", what, ": ", last));
  }

  const bool on_hosts_;
  std::mt19937 random_;
  Cluster cluster_;
  // It expels nobody, and so leaves the members to find out for themselves.
  Worker client_ = Worker::Join({.client = true,
                                 .store_host = cluster_.store(),
                                 .token = std::string(Cluster::kToken),
                                 .call_timeout = 5s,
                                 .heartbeat_timeout = 0s});
};

int Main(const Words& arguments) {
  int faults = 20;
  int seed = 1;
  bool on_hosts = false;
  Words program;
  Flags flags("chaos [FLAGS]", "Trains on real processes, and maltreats them and their store.");
  flags.Int("--faults N", "How many faults to inject", &faults, 1);
  flags.Int("--seed S", "Chooses the faults, though not their timing", &seed, 0);
  flags.Bool("--on-hosts", "Set by the script, if it has made network namespaces", &on_hosts);
  flags.OperandsAmongFlags(&program);
  if (const auto exit_code = flags.Parse(arguments)) return *exit_code;
  if (program.size() != 1) return flags.UsageError("start it with ./bazelw run //tests/chaos");

  SetLogger([](LogLevel, std::string_view) {});
  Driver driver(program[0], on_hosts, seed);
  driver.Check();
  int passed = 0;
  std::string fault;
  try {
    for (; passed < faults; ++passed) {
      fault = "while injecting it";
      fault = driver.InjectFault();
      driver.Check();
      std::printf("%d: %s: ok\n", passed + 1, fault.c_str());
      std::fflush(stdout);
    }
  } catch (const Error& error) {
    std::printf("%d: %s: FAILED: %s\n", passed + 1, fault.c_str(), error.what());
  }
  std::printf("%d passed, %d failed\n", passed, passed < faults ? 1 : 0);
  return passed < faults ? 1 : 0;
}

}  // namespace
}  // namespace weft::chaos

int main(int argc, char** argv) { return weft::RunProgram("chaos", argc, argv, weft::chaos::Main); }
