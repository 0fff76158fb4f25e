#include <unistd.h>

#include <csignal>
#include <future>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "core/script/script.h"
#include "tools/weft/commands.h"
#include "tools/weft/scripting.h"

namespace weft {
namespace {

// How long the calls under way have to finish once it is told to stop.
constexpr Duration kGracePeriod = std::chrono::seconds(5);

constexpr char kDescription[] =
    R"(Joins a group and serves the functions of the FILEs, until Ctrl-C or SIGTERM. A file may call the
functions of those before it.

Under a launcher, such as `weft run`, it also ends when the rest of its group shuts down. Otherwise
the group is dynamic, and its first member hosts the store:

  weft serve --store localhost:29500 --rank 0 --name server functions.py)";

void ServeUntilStopped(Worker& worker, size_t functions) {
  // Blocked before any thread starts, so that only the wait below takes them.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const bool ends_with_group = worker.options().world_size.value_or(1) > 1;
  std::atomic<bool> may_leave{false};
  std::future<void> serving = std::async(std::launch::async, [&] {
    // However this ends by itself, it ends the wait.
    absl::Cleanup wake = [] { kill(getpid(), SIGUSR1); };
    worker.Start();
    may_leave = !ends_with_group;
    std::cout << absl::StrFormat("%s serves %d functions\n", worker.info().name, functions)
              << std::flush;
    if (!ends_with_group) return std::move(wake).Cancel();
    worker.Shutdown();
  });
  int signal = 0;
  sigwait(&signals, &signal);
  if (signal == SIGUSR1) return serving.get();
  may_leave ? worker.Shutdown(kGracePeriod) : worker.Stop();
}

}  // namespace

int ServeCommand(const Words& arguments) {
  WorkerOptions options;
  int rank = -1;
  int world_size = 0;
  Words files;
  Flags flags("weft serve [FLAGS] FILE...", kDescription);
  flags.String("--name NAME", "What others call this worker, by default \"worker\" and its rank",
               &options.name);
  AddStoreFlag(flags, options);
  flags.Int("--rank N", "Its rank, in place of RANK; rank 0 hosts the store", &rank, 0);
  flags.Int("--world-size N", "The size of a static group, in place of WORLD_SIZE", &world_size, 1);
  flags.OperandsAmongFlags(&files);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (files.empty()) return flags.UsageError("name a file to serve");
  if (flags.Given("--rank")) options.rank = rank;
  if (flags.Given("--world-size")) options.world_size = world_size;

  return Report(/*as_json=*/false, [&] {
    Worker worker(options);
    size_t functions = 0;
    for (const std::string& file : files) functions += LoadScriptFile(worker, file).size();
    if (!worker.options().store_port) {
      Throw(
          InvalidArgument("nobody could reach this worker: say where its group meets, as in "
                          "--store localhost:29500 --rank 0"));
    }
    ServeUntilStopped(worker, functions);
    return Value();
  });
}

}  // namespace weft
