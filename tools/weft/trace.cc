#include <iostream>

#include "core/tracer/tracer.h"
#include "tools/weft/commands.h"

namespace weft {
namespace {

constexpr char kDescription[] =
    R"(Finds the operators, dtypes, classes and features that the FILEs need, for a selective build. It
runs each model (.pt2) on its sample inputs, for training and for inference, and the `main` of each
script (.py), under each kernel engine. An earlier trace (.yaml) is added as it is.)";

}  // namespace

int TraceCommand(const Words& arguments) {
  TraceOptions options{
      .warn = [](const std::string& warning) { std::cerr << "weft: warning: " + warning + '\n'; }};
  std::string output;
  Words files;
  Flags flags("weft trace FILE... [--output ops.yaml]", kDescription);
  flags.String("-o, --output FILE", "Where to write the trace, in place of standard output",
               &output);
  flags.Int("--workers N", "How many workers run a script", &options.workers, 1, kMaxWorkers);
  flags.OperandsAmongFlags(&files);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (files.empty()) return flags.UsageError("name a model or a script");

  const Trace trace = TraceFiles(files, options);
  output.empty() ? void(std::cout << ToYaml(trace)) : SaveTrace(output, trace);
  return 0;
}

}  // namespace weft
