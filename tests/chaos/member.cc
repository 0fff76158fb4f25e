// A member of the group that the chaos test maltreats. It serves a weight, and trains all the
// members' weights for as long as it is told to. Its launcher's variables say where.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <random>
#include <thread>
#include <unordered_set>

#include "tensorweft.h"
#include "tests/chaos/protocol.h"

namespace weft::chaos {
namespace {

using namespace std::chrono_literals;

struct State {
  std::atomic<bool> training{true};
  std::atomic<bool> in_step{false};
  std::atomic<int64_t> whole_steps{0};
  std::atomic<int64_t> wrong_steps{0};
  std::mutex mutex;
  // The gradient of each step is a random number, which so names it.
  std::unordered_set<double> steps_applied;
  int64_t steps_applied_twice = 0;
};

void Serve(Worker& worker, State& state) {
  const Tensor weight = RequireGrad(Zeros({1}, DType::kFloat64));
  worker.Register("weight", [weight] { return Value(weight); });
  // The ballast is large enough for the bulk lane now and then.
  worker.Register("add", [weight](const Request& request, const RRef& sum, double factor,
                                  const Tensor& /*ballast*/) {
    return request.ToHere<Tensor>(sum) + weight * factor;
  });
  worker.Register("optimizer::note",
                  [&state](const Tensor&, const Tensor& gradient, const Value&, const Value&, int) {
                    const std::lock_guard lock(state.mutex);
                    if (!state.steps_applied.insert(gradient.Item()).second)
                      ++state.steps_applied_twice;
                  });
  worker.Register("has_applied", [&state](double step) {
    const std::lock_guard lock(state.mutex);
    return state.steps_applied.contains(step);
  });
  worker.Register(kSetTraining, [&state](bool on) { state.training = on; });
  worker.Register(kOutlive, [](const Request& request, int rank) {
    // With no deadline, so that only the heartbeat can end it.
    return request.Detached().CallAsync(rank, "linger").Then([](const Future<Value>&) {
      return Value();
    });
  });
  worker.Register("linger", [](const Request& request) { return request.WhenCancelled(); });
  worker.Register(kReport, [&state](const Request& request) {
    const WorkerStats stats = request.stats();
    const std::lock_guard lock(state.mutex);
    return Report{
        {"whole steps", state.whole_steps},
        {"wrong steps", state.wrong_steps + state.steps_applied_twice},
        {"held",
         stats.pending_calls + stats.owned_rrefs + stats.forks + stats.passes + state.in_step},
        {"tensor bytes", MemoryUsed()},
        {"descriptors",
         std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"))},
    };
  });
}

// Returns whether every owner has applied it. Throws Error if the group is not whole.
bool Step(const Worker& worker, std::mt19937_64& random) {
  std::vector<RRef> weights;
  weights.reserve(kMembers);
  for (int rank = 0; rank < kMembers; ++rank) weights.push_back(worker.Remote(rank, "weight"));
  const DistOptimizer optimizer(worker, {"note", {}}, weights);
  const Pass pass = worker.BeginPass();
  const auto step = static_cast<double>(random() >> 12);
  const Tensor ballast = Zeros({random() % 8 == 0 ? 500'000 : 1});
  RRef sum = worker.Share(Zeros({1}, DType::kFloat64));
  for (uint64_t turn = random() % kMembers, end = turn + kMembers; turn < end; ++turn) {
    sum = pass.Remote(static_cast<int>(turn % kMembers), "add", sum, step, ballast);
  }
  pass.Backward(Sum(pass.ToHere<Tensor>(sum)));
  // As a trainer would that had not heard the outcome.
  optimizer.StepAsync(pass).Wait().IgnoreError();
  optimizer.Step(pass);
  const int owner = static_cast<int>(random() % kMembers);
  if (worker.Call<bool>(owner, "has_applied", step)) return true;
  // This throws if the answer came from a successor.
  worker.ToHere(weights[owner]);
  return false;
}

void Train(const Worker& worker, State& state) {
  std::mt19937_64 random(std::random_device{}());
  while (worker.running()) {
    state.in_step = true;
    try {
      if (state.training) ++(Step(worker, random) ? state.whole_steps : state.wrong_steps);
    } catch (const Error& error) {
      const Code code = error.code();
      if (code != Code::kUnavailable && code != Code::kCancelled && worker.running()) {
        std::fprintf(stderr, "%s: %s\n", worker.options().name.c_str(), error.what());
        ++state.wrong_steps;
      }
    }
    state.in_step = false;
    std::this_thread::sleep_for(2ms);
  }
}

int Run() {
  SetLogger([](LogLevel, std::string_view) {});
  State state;
  // With no timeout, so that a wait which nothing ends shows as a hang.
  Worker worker({.call_timeout = 0s, .heartbeat_timeout = kHeartbeatTimeout});
  Serve(worker, state);
  try {
    worker.Start();
  } catch (const Error&) {
    return kRestartMe;
  }
  const std::jthread trainer(Train, std::cref(worker), std::ref(state));
  for (GroupEvent event; event.kind != GroupEvent::Kind::kExpelled;) {
    event = worker.NextGroupEvent(event.number);
  }
  worker.Stop();
  return kRestartMe;
}

}  // namespace
}  // namespace weft::chaos

int main() { return weft::chaos::Run(); }
