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

// Tries after each change in the group, until the call has reached the worker or `patience` has
// passed. One that has crashed stays a member until its successor joins.
Future<Value> CallOnceThere(const Worker& client, const std::string& worker,
                            const std::string& function, const Arguments& arguments,
                            Duration patience) {
  const TimePoint deadline = DeadlineAfter(std::chrono::steady_clock::now(), patience);
  for (GroupEvent event;;) {
    Future<Value> reply;
    bool absent = true;
    try {
      reply = client.CallAsync(worker, function, Arguments(arguments));
      absent = absl::IsUnavailable(reply.Wait()) && DidNotRun(reply.status());
    } catch (const Error& error) {
      reply = Future<Value>::Failed(error.status());
      absent = absl::IsNotFound(error.status()) || absl::IsUnavailable(error.status());
    }
    const Duration left = deadline - std::chrono::steady_clock::now();
    if (!absent || left <= Duration::zero()) return reply;
    const Future<Value> next = client.NextGroupEventAsync(event.number);
    if (!next.ReadyWithin(left)) next.Cancel();
    if (!next.Wait().ok()) return reply;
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
    const Arguments given = ArgumentsOf(absl::MakeConstSpan(operands).subspan(2));
    Worker client = Worker::Join(options);
    const Future<Value> reply = CallOnceThere(client, operands[0], operands[1], given,
                                              waits ? options.join_timeout : Duration::zero());
    // Leaving properly releases any RRef in the result, and what a failed call left behind.
    client.Shutdown(kTimeToFindGroup);
    return reply.Get();
  });
}

}  // namespace weft
