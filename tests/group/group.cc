#include "tests/group/group.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "core/rpc/agent.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// Only turns a hang into a failure.
constexpr Duration kPatience = 30s;

std::string NameOf(int rank) { return {static_cast<char>('a' + rank)}; }

}  // namespace

void PrintTo(const Medium& medium, std::ostream* out) {
  *out << (medium.transport.empty() ? "seed" + std::to_string(medium.seed) : medium.transport);
}

int SeedCount() {
  const char* count = std::getenv("WEFT_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? std::stoi(count) : 5;
}

std::vector<Medium> AllMedia() {
  std::vector<Medium> media = {{"shm"}, {"tcp"}};
  for (int seed = 1; seed <= SeedCount(); ++seed)
    media.push_back({"", static_cast<uint64_t>(seed)});
  return media;
}

Group::Group(const Medium& medium, const WorkerOptions& options, int size) : size_(size) {
  WorkerOptions strict = options;
  strict.on_leak = "error";
  medium.transport.empty() ? StartSimulated(medium.seed, strict)
                           : StartReal(medium.transport, strict);
  RegisterEverywhere("echo", [](Value value) { return value; });
}

Group::~Group() {
  for (const std::unique_ptr<Worker>& worker : workers_) worker->Stop();
  if (simulation_) simulation_->Clear();
}

void Group::StartSimulated(uint64_t seed, const WorkerOptions& options) {
  simulation_ = MakeRef<Simulation>(seed);
  const std::shared_ptr<Clock> clock = simulation_->AsClock();
  std::vector<rpc::Member> members;
  members.reserve(size_);
  for (int rank = 0; rank < size_; ++rank) {
    members.push_back({NameOf(rank), hosts_.emplace_back(simulation_->AddHost())->address(), rank});
  }
  for (int rank = 0; rank < size_; ++rank) {
    Plumbing::StartIn(*workers_.emplace_back(std::make_unique<Worker>(options)),
                      {clock, simulation_, hosts_[rank]},
                      ValueOrThrow(rpc::Membership::Static(members, members[rank])));
  }
}

void Group::StartReal(const std::string& transport, WorkerOptions options) {
  store_ = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  std::vector<std::jthread> joining;
  options.world_size = size_;
  options.store_port = store_->port();
  options.hosts_store = false;
  options.transports = {transport};
  for (int rank = 0; rank < size_; ++rank) {
    options.name = NameOf(rank);
    options.rank = rank;
    workers_.push_back(std::make_unique<Worker>(options));
    joining.emplace_back(&Worker::Start, workers_.back().get());
  }
}

bool Group::Eventually(const std::function<bool()>& condition) {
  const auto now = [this] {
    return simulation_ ? simulation_->Now() : std::chrono::steady_clock::now();
  };
  for (const TimePoint deadline = now() + kPatience; !condition();) {
    if (now() > deadline) return false;
    simulation_ ? simulation_->RunFor(1ms) : std::this_thread::yield();
  }
  return true;
}

bool Group::EventuallyHoldsNothing() {
  // What is in flight may yet leave something behind, and only a simulation can wait for it all.
  if (simulation_) simulation_->RunFor(kPatience);
  const auto is_empty = [](const auto& worker) { return worker->stats() == WorkerStats(); };
  if (Eventually([&] { return std::ranges::all_of(workers_, is_empty); })) return true;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    const WorkerStats left = worker->stats();
    absl::FPrintF(stderr, "%s has %d calls, %d values, %d forks, %d passes and %d collectives\n",
                  worker->info().name, left.pending_calls, left.owned_rrefs, left.forks,
                  left.passes, left.collectives);
  }
  return false;
}

std::vector<absl::Status> Group::ShutDown() {
  std::vector<absl::Status> outcomes(size_);
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < size_; ++rank) {
    const auto shut_down = [this, rank, &outcomes] {
      outcomes[rank] = StatusOf([&] { workers_[rank]->Shutdown(kPatience); });
    };
    if (simulation_) {
      simulation_->Post(shut_down);
    } else {
      threads.emplace_back(shut_down);
    }
  }
  if (simulation_) simulation_->RunFor(kPatience);
  threads.clear();
  return outcomes;
}

void Group::Kill(int rank) {
  workers_[rank]->Stop();
  if (simulation_) simulation_->Crash(*hosts_[rank]);
}

void GroupTest::Kill(int rank) {
  intact_ = false;
  group.Kill(rank);
}

void GroupTest::TearDown() {
  if (!intact_) return;
  EXPECT_TRUE(group.EventuallyHoldsNothing());
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
}

Tensor Floats(const std::vector<float>& values) {
  return Tensor::FromData<float>(values, {std::ssize(values)});
}

}  // namespace weft
