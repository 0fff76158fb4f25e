// Times loops in a script, and a remote call from a script beside the same call from C++.

#include <iostream>

#include "absl/strings/str_format.h"
#include "tools/bench/measure.h"
#include "tools/flags/flags.h"
#include "tools/launch/launch.h"

namespace weft::bench {
namespace {

constexpr int kRounds = 21;
constexpr int kLoopTurns = 100'000;
constexpr int kCallRounds = 501;
constexpr int kCallTurns = 200;

constexpr char kCallLoop[] = R"(
def call_loop(x: Tensor, turns: int) -> Tensor:
    for _ in range(turns):
        x = rpc.rpc_sync("worker1", echo, (x,))
    return x
)";

void Print(std::string_view name, Stopwatch& stopwatch, int turns, double result) {
  std::cout << absl::StrFormat("%-20s %10.1f ns a turn, result %.9g\n", name,
                               1e9 * stopwatch.MedianSeconds() / turns, result);
}

void MeasureLoops(const Worker& worker) {
  for (const char* loop : {"scalar_loop", "tensor_loop"}) {
    Stopwatch stopwatch;
    double result = 0;
    for (int round = 0; round < kRounds; ++round) {
      result = stopwatch.Time([&] { return worker.Call<double>("bench", loop, kLoopTurns); });
    }
    Print(loop, stopwatch, kLoopTurns, result);
  }
}

Tensor CallLoop(const Request& request, Tensor x, int turns) {
  for (int turn = 0; turn < turns; ++turn) x = request.Call<Tensor>(kPeer, "echo", x);
  return x;
}

// Both as handlers, and in short alternate rounds, so that they meet the same threads and noise.
void MeasureCalls(const Worker& worker) {
  Stopwatch from_cpp;
  Stopwatch from_script;
  Tensor x = Ones({16});
  for (int round = 0; round < kCallRounds; ++round) {
    x = from_cpp.Time([&] { return worker.Call<Tensor>("bench", "cpp_loop", x, kCallTurns); });
    x = from_script.Time([&] { return worker.Call<Tensor>("bench", "call_loop", x, kCallTurns); });
  }
  Print("call_from_cpp", from_cpp, kCallTurns, Sum(x).Item());
  Print("call_from_script", from_script, kCallTurns, Sum(x).Item());
}

int Main(const Words& words) {
  std::string loops = "tools/bench/loops.py";
  Flags flags("script [--loops FILE]", "Times scripts, on two processes of this machine.");
  flags.String("--loops FILE", "The script with scalar_loop and tensor_loop", &loops);
  if (const std::optional<int> exit_code = flags.Parse(words)) return *exit_code;
  if (!LauncherRank()) return LaunchCopies(2, {"--loops", loops}, {});

  const bool measures = LauncherRank() == 0;
  Worker worker({.name = measures ? "bench" : kPeer});
  worker.Register("echo", [](Tensor x) { return x; });
  worker.Register("cpp_loop", CallLoop);
  LoadScriptFile(worker, loops);
  LoadScript(worker, kCallLoop);
  worker.Start();
  if (measures) {
    MeasureLoops(worker);
    MeasureCalls(worker);
  }
  worker.Shutdown();
  return 0;
}

}  // namespace
}  // namespace weft::bench

int main(int argc, char** argv) {
  return weft::RunProgram("script", argc, argv, weft::bench::Main);
}
