#include "tools/launch/launch.h"
#include "tools/weft/commands.h"

namespace weft {
namespace {

// Keeps a slip of the finger from filling the machine's process table.
constexpr int kMaxProcesses = 4096;

constexpr char kDescription[] =
    R"(Starts N copies of PROGRAM on this machine, and labels each line of their output with its rank.
Everything after PROGRAM is passed to it. Each copy finds its group in RANK, WORLD_SIZE,
LOCAL_RANK, LOCAL_WORLD_SIZE, MASTER_ADDR and MASTER_PORT. They share a new secret in WEFT_TOKEN,
unless that or WEFT_TOKEN_FILE is set.

If one fails, or on Ctrl-C, all are stopped. The exit code is that of the first to fail.)";

}  // namespace

int RunCommand(const Words& arguments) {
  LaunchOptions options{.count = 0};
  Flags flags("weft run -n N [--] PROGRAM [ARGS...]", kDescription);
  flags.Int("-n, --count N", "How many processes to start", &options.count, 1, kMaxProcesses);
  flags.Operands(&options.command);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (!flags.Given("-n"))
    return flags.UsageError("give the number of processes before the program, as in -n 2");
  if (options.command.empty()) return flags.UsageError("name the program to run");
  return Launch(options);
}

}  // namespace weft
