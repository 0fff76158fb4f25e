// A worker for the tests to call. Its arguments are its name and its transport; the rest comes from
// the launcher's variables. It shuts down once "finish" has been called.

#include <sys/resource.h>

#include <atomic>
#include <cstdio>

#include "tensorweft.h"
#include "tests/processes/memory.h"

namespace weft {
namespace {

void AddCalls(Worker& worker) {
  worker.Register("echo", [](Value value) { return value; });
  worker.Register("fail",
                  [](const std::string& message) { Throw(absl::OutOfRangeError(message)); });
  worker.Register("relay", [](const Request& request, const std::string& callee,
                              const std::string& function, absl::Span<Value> rest) {
    return request.CallAsync(callee, function, Arguments{{rest.begin(), rest.end()}});
  });
  worker.Register("descend", [](const Request& request, const std::string& partner, int depth) {
    return depth == 0 ? 0
                      : 1 + request.Call<int>(partner, "descend", request.info().name, depth - 1);
  });
  // Tells `witness` when it starts and when it is cancelled.
  worker.Register("linger", [](const Request& request, const std::string& witness) {
    request.Detached().CallAsync(witness, "witness", "started");
    return request.WhenCancelled().Then([request, witness](const Future<Value>&) {
      return request.Detached().Call(witness, "witness", "cancelled");
    });
  });
  worker.Register("time_left", [](const Request& request) { return request.time_left().count(); });
  worker.Register(
      "gather", [](const Request& request) { return request.AllGatherAsync(request.info().rank); });
  // Gives the total of the last round, or the first failure.
  worker.Register("reduce", [](const Request& request, int64_t count, int64_t rounds) {
    const Team everyone(request.Detached().WithTimeout(Duration::zero()));
    const Tensor own = Full({count}, request.info().rank, DType::kInt64);
    Tensor sum;
    while (rounds-- > 0) sum = everyone.AllReduce(own);
    return Sum(sum).Item();
  });
  worker.Register("next_event", [](const Request& request, int64_t after) {
    return request.NextGroupEventAsync(after);
  });
  worker.Register("held", [](const Request& request) {
    const WorkerStats stats = request.stats();
    return stats.owned_rrefs + stats.forks + stats.passes + stats.collectives;
  });
  worker.Register("lose_control_messages", [](const Request& request) {
    const Fault fault{.failed_sends = 3, .lost_replies = 1};
    request.InjectFaults(
        {{"fork", fault}, {"accept", fault}, {"delete", fault}, {"release", fault}});
  });
}

void AddExhaustion(Worker& worker) {
  // It takes many times longer than sending its argument does.
  worker.Register("digest", [](Tensor x) {
    for (int i = 0; i < 8; ++i) x = Tanh(x);
  });
  worker.Register("peak_memory", PeakResidentBytes);
  worker.Register("limit_memory", [](int64_t spare) {
    const rlimit limit{static_cast<rlim_t>(BytesInStatus("VmData:") + spare), RLIM_INFINITY};
    if (setrlimit(RLIMIT_DATA, &limit) != 0) Throw(SystemFailure(errno, "setrlimit"));
  });
}

void AddTraining(Worker& worker) {
  const Tensor weight = RequireGrad(Full({1}, 3.0));
  worker.Register("weight", [weight] { return Value(weight); });
  worker.Register("scale", [weight](const Request& request, const RRef& x) {
    return request.ToHere<Tensor>(x) * weight;
  });
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  weft::Worker worker(
      {.name = argv[1], .hosts_store = false, .transports = {argv[2]}, .on_leak = "error"});
  const weft::Promise<weft::Done> finished;
  worker.Register("finish", [finished] { finished.Set({}); });
  weft::AddCalls(worker);
  weft::AddExhaustion(worker);
  weft::AddTraining(worker);
  worker.Start();
  std::puts("started");
  std::fflush(stdout);
  finished.future().Get();
  worker.Shutdown();
}
