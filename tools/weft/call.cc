#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/worker/option_table.h"
#include "core/worker/resolution.h"
#include "core/worker/worker.h"
#include "tools/weft/commands.h"
#include "tools/weft/scripting.h"
#include "tools/weft/value_json.h"

namespace weft {
namespace {

constexpr char kDescription[] =
    R"(Attaches to a running group as a client, calls FUNCTION on WORKER and prints the result.

Each argument is JSON, or else a string, and NAME=VALUE is a keyword. A vector is {"tensor": [1, 2]},
and any other tensor {"tensor": {"dtype": "int64", "shape": [2, 1], "data": [1, 2]}}.)";

Arguments ArgumentsOf(absl::Span<const std::string> words) {
  Arguments arguments;
  for (const std::string& word : words) {
    const auto end =
        std::ranges::find_if(word, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
    if (end != word.begin() && end != word.end() && *end == '=') {
      arguments.keywords.emplace_back(std::string(word.begin(), end),
                                      ValueOfWord({end + 1, word.end()}));
    } else {
      arguments.positional.push_back(ValueOfWord(word));
    }
  }
  return arguments;
}

// If the worker does not come in time, the call then fails, and says who is there.
void AwaitMember(const Worker& client, const std::string& name, Duration timeout) {
  const TimePoint deadline = DeadlineAfter(std::chrono::steady_clock::now(), timeout);
  for (GroupEvent event; std::ranges::count(client.members(), name, &WorkerInfo::name) == 0;) {
    const Future<Value> next = client.NextGroupEventAsync(event.number);
    if (!next.ReadyWithin(deadline - std::chrono::steady_clock::now())) next.Cancel();
    if (!next.Wait().ok()) return;
    event = next.value().As<GroupEvent>();
  }
}

}  // namespace

int CallCommand(const Words& arguments) {
  WorkerOptions options{.client = true};
  double timeout = 60;
  bool json = false;
  bool waits = false;
  Words operands;
  Flags flags("weft call [FLAGS] WORKER FUNCTION [ARGS...]", kDescription);
  AddStoreFlag(flags, options);
  flags.Double("--timeout SECONDS", "Give up after this long; 0 is never", &timeout, 0);
  flags.Bool("--wait", "First wait for WORKER to join, for as long as --timeout", &waits);
  flags.Bool("--json", R"(Print only {"result": value})", &json);
  flags.OperandsAmongFlags(&operands);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;
  if (operands.size() < 2) return flags.UsageError("name a worker and a function");

  options.call_timeout = DurationOfSeconds(timeout);
  options.join_timeout = CheckedTimeout(options.call_timeout);
  if (!waits) options.join_timeout = std::min(options.join_timeout, kTimeToFindGroup);
  return Report(json, [&] {
    Arguments given = ArgumentsOf(absl::MakeConstSpan(operands).subspan(2));
    Worker client = Worker::Join(options);
    if (waits) AwaitMember(client, operands[0], options.join_timeout);
    // Leaving properly releases any RRef in the result, and what a failed call left behind.
    const Future<Value> reply = client.CallAsync(operands[0], operands[1], std::move(given));
    reply.Wait().IgnoreError();
    client.Shutdown(kTimeToFindGroup);
    return reply.Get();
  });
}

}  // namespace weft
