#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>
#include <iostream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "core/base/text.h"
#include "core/model/inspection.h"
#include "core/model/serving.h"
#include "core/parallel/checkpoint.h"
#include "core/parallel/pipeline.h"
#include "core/script/script.h"
#include "core/worker/option_table.h"
#include "tools/weft/commands.h"
#include "tools/weft/scripting.h"
#include "tools/weft/signals.h"
#include "tools/weft/status_server.h"

namespace weft {
namespace {

constexpr char kDescription[] =
    R"(Joins a group and serves the FILEs, until Ctrl-C or SIGTERM. A script may call the functions of the
files before it. The methods of NAME.pt2 become NAME.forward and so on, and SIGHUP has it read the
models again and change over with no failed call.

Under a launcher, such as `weft run`, it also ends when the rest of its group shuts down. Otherwise
the group is dynamic, and its first member hosts the store:

  weft serve --store localhost:29500 --rank 0 --name server functions.py

Told to stop, it has its peers send no more, and finishes the calls under way. It fails if another
member has declared it dead, so that whatever runs it can start it again.)";

using ModelsByPath = std::map<std::string, Model>;

// The file's stem, with _ for whatever a function's name cannot have.
std::string ServedName(const std::string& path) {
  std::string name = std::filesystem::path(path).stem();
  std::ranges::replace_if(name, std::not_fn(absl::ascii_isalnum), '_');
  return name.empty() || absl::ascii_isdigit(name[0]) ? "_" + name : name;
}

void Reload(const ModelsByPath& models) {
  for (const auto& [path, model] : models) {
    try {
      model.Replace(Model::Load(path, {.device = model.device()}));
      std::cout << "reloaded " << path << '\n' << std::flush;
    } catch (const Error& error) {
      std::cerr << "weft: keeping the old " << path << ": " << error.what() << '\n';
    }
  }
}

// What a scraper or a probe sees.
class Readiness {
 public:
  explicit Readiness(const Worker& worker) : worker_(worker) {}

  enum class Phase : uint8_t { kJoining, kServing, kDraining };
  std::atomic<Phase> phase{Phase::kJoining};

  StatusServer::Page PageAt(const std::string& path) const {
    const Phase now = phase;
    if (path != "/metrics" && path != "/ready") return {404, "the paths are /metrics and /ready\n"};
    if (now == Phase::kJoining) return {503, "joining\n"};
    if (path == "/metrics") return {200, worker_.metrics().ToPrometheus()};
    if (now == Phase::kServing && worker_.running()) return {200, "ready\n"};
    return {503, "draining\n"};
  }

 private:
  const Worker& worker_;
};

// Returns once the worker has stopped.
void AwaitExpulsion(Worker& worker) {
  for (GroupEvent event;;) {
    const Future<Value> next = worker.NextGroupEventAsync(event.number);
    if (!next.Wait().ok()) return;
    event = next.value().As<GroupEvent>();
    if (event.kind != GroupEvent::Kind::kExpelled) continue;
    worker.Stop();
    Throw(Failure(Code::kUnavailable, "expelled by worker \"%s\": %s", event.member.name,
                  event.cause));
  }
}

void ServeUntilStopped(Worker& worker, const Words& functions, const ModelsByPath& models,
                       const sigset_t& signals, Readiness& readiness, Duration drain_timeout) {
  using Phase = Readiness::Phase;
  std::future<void> serving = std::async(std::launch::async, [&] {
    // However this ends by itself, it ends the wait.
    const absl::Cleanup wake = [] { kill(getpid(), SIGUSR1); };
    worker.Start();
    readiness.phase = Phase::kServing;
    constexpr size_t kListed = 20;
    std::cout << worker.info().name << " serves "
              << (functions.empty() ? "what its peers create" : ListSome(functions, kListed))
              << '\n'
              << std::flush;
    if (worker.options().world_size.value_or(1) == 1) return AwaitExpulsion(worker);
    std::future<void> watching = std::async(std::launch::async, AwaitExpulsion, std::ref(worker));
    try {
      worker.Shutdown();
    } catch (const Error&) {
      watching.get();
      throw;
    }
  });
  int signal = 0;
  while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) Reload(models);
  if (signal == SIGUSR1) return serving.get();
  if (readiness.phase == Phase::kJoining) return worker.Stop();
  readiness.phase = Phase::kDraining;
  worker.Leave(drain_timeout);
}

}  // namespace

int ServeCommand(const Words& arguments) {
  WorkerOptions options;
  int rank = -1;
  int world_size = 0;
  bool hosts_models = false;
  bool hosts_tables = false;
  std::string checkpoints;
  std::string device = "cpu";
  int metrics_port = -1;
  std::string metrics_host = "127.0.0.1";
  double drain_timeout = 25;
  Words files;
  Flags flags("weft serve [FLAGS] FILE...", kDescription);
  flags.String("--name NAME", "What others call this worker, by default \"worker\" and its rank",
               &options.name);
  AddStoreFlag(flags, options);
  flags.Int("--rank N", "Its rank, in place of RANK; rank 0 hosts the store", &rank, 0);
  flags.Int("--world-size N", "The size of a static group, in place of WORLD_SIZE", &world_size, 1);
  flags.Bool("--host-models", "Let peers create models on this worker", &hosts_models);
  flags.Bool("--host-tables", "Let peers make shards of tables on it", &hosts_tables);
  flags.String("--host-checkpoints FOLDER", "Let peers have it save and restore in there",
               &checkpoints);
  flags.String("--device NAME", "Where the files' models run, such as cuda:0", &device);
  flags.Int("--metrics-port P", "Serve /metrics and /ready over HTTP; 0 takes a free port",
            &metrics_port, 0, 65535);
  flags.String("--metrics-host HOST", "The one address for those, which have no secret",
               &metrics_host);
  flags.Double("--drain-timeout SECONDS",
               "How long calls under way have once it is told to stop; 0 is no limit",
               &drain_timeout, 0);
  flags.OperandsAmongFlags(&files);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (files.empty() && !hosts_models && !hosts_tables)
    return flags.UsageError("name a file to serve");
  if (flags.Given("--rank")) options.rank = rank;
  if (flags.Given("--world-size")) options.world_size = world_size;

  return Report(/*as_json=*/false, [&] {
    const sigset_t signals = BlockSignals(std::ranges::any_of(files, IsModelFile)
                                              ? std::vector{SIGINT, SIGTERM, SIGUSR1, SIGHUP}
                                              : std::vector{SIGINT, SIGTERM, SIGUSR1});
    Worker worker(options);
    HostStages(worker);
    if (hosts_models) HostModels(worker);
    if (hosts_tables) HostTables(worker);
    if (flags.Given("--host-checkpoints")) HostCheckpoints(worker, checkpoints);
    ModelsByPath models;
    Words functions;
    const auto note = [&](const std::vector<Schema>& served) {
      for (const Schema& schema : served) functions.push_back(schema.full_name());
    };
    for (const std::string& file : files) {
      if (IsModelFile(file)) {
        const Model& model =
            models.emplace(file, Model::Load(file, {.device = Device::Parse(device)}))
                .first->second;
        note(ServeModel(worker, ServedName(file), model));
      } else {
        note(LoadScriptFile(worker, file).functions);
      }
    }
    if (!worker.options().store_port) {
      Throw(
          InvalidArgument("nobody could reach this worker: say where its group meets, as in "
                          "--store localhost:29500 --rank 0"));
    }
    Readiness readiness(worker);
    std::optional<StatusServer> status;
    if (flags.Given("--metrics-port")) {
      status.emplace(metrics_host, metrics_port, std::bind_front(&Readiness::PageAt, &readiness));
      std::cout << "metrics at http://" << status->address().ToString() << "/metrics\n"
                << std::flush;
    }
    ServeUntilStopped(worker, functions, models, signals, readiness,
                      DurationOfSeconds(drain_timeout));
    return Value();
  });
}

}  // namespace weft
