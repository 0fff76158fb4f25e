#include <iostream>

#include "core/script/run_main.h"
#include "core/worker/option_table.h"
#include "tools/weft/commands.h"
#include "tools/weft/scripting.h"

namespace weft {
namespace {

constexpr char kDescription[] =
    R"(Starts the workers worker0 to workerN-1 in this process, loads FILE on each, runs its `main` on
worker0 and prints the result. A `main` that takes `context_id` runs in a new autograd context.)";

}  // namespace

int ScriptCommand(const Words& arguments) {
  int workers = 1;
  double timeout = 0;
  bool json = false;
  Words files;
  Flags flags("weft script FILE [--workers N] [--json]", kDescription);
  flags.Int("--workers N", "How many workers to start", &workers, 1, kMaxWorkers);
  flags.Double("--timeout SECONDS", "Stop `main` after this long; 0 is never", &timeout, 0);
  flags.Bool("--json", R"(Print only {"result": value}, and send print() to standard error)",
             &json);
  flags.OperandsAmongFlags(&files);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (files.size() != 1) return flags.UsageError("name one file");

  ScriptOptions options;
  if (json) options.print = [](std::string_view line) { std::cerr << std::string(line) + '\n'; };
  return Report(json,
                [&] { return RunMain(files[0], workers, DurationOfSeconds(timeout), options); });
}

}  // namespace weft
