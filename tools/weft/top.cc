#include <unistd.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/worker/option_table.h"
#include "core/worker/plumbing.h"
#include "core/worker/worker.h"
#include "tools/weft/commands.h"
#include "tools/weft/scripting.h"
#include "tools/weft/signals.h"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

constexpr Duration kTimeToAnswer = std::chrono::seconds(2);

constexpr char kDescription[] =
    R"(Attaches to a running group as a client and shows, until Ctrl-C, each member's rate of calls, their
latency and bytes, its references and passes, and the oldest calls in flight. Rates and latencies
are over the last interval.)";

struct Sample {
  WorkerInfo member;
  // Why it did not answer, if it did not.
  std::string error;
  TimePoint taken;
  Metrics metrics;
  std::vector<Holding> oldest;
};
using Samples = std::vector<Sample>;

Samples Take(const Worker& client, int oldest) {
  Samples samples;
  std::vector<Future<Value>> answers;
  for (const WorkerInfo& member : client.members()) {
    try {
      answers.push_back(client.CallAsync(member, kInspect, oldest));
      samples.push_back({.member = member, .taken = client.Now()});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has just left.
    }
  }
  for (size_t i = 0; i < samples.size(); ++i) {
    try {
      std::tie(samples[i].metrics, samples[i].oldest) =
          answers[i].Get().As<std::tuple<Metrics, std::vector<Holding>>>();
    } catch (const Error& error) {
      samples[i].error = error.what();
    }
  }
  return samples;
}

void Accumulate(const Metrics::Table& table, int sign, CallCounts& sum) {
  for (const auto& [name, counts] : table) {
    sum.errors += sign * counts.errors;
    sum.bytes_sent += sign * counts.bytes_sent;
    sum.bytes_received += sign * counts.bytes_received;
    sum.latency.count += sign * counts.calls();
    for (int i = 0; i < Histogram::kBuckets; ++i) {
      sum.latency.buckets[i] += sign * counts.latency.buckets[i];
    }
  }
}

// `before` is null for a worker that is new, which then has no rates.
Json Activity(const Sample& now, const Sample* before, Metrics::Table Metrics::*table) {
  CallCounts total;
  Accumulate(now.metrics.*table, 1, total);
  CallCounts lately = total;
  Accumulate((before != nullptr ? before : &now)->metrics.*table, -1, lately);
  const double seconds = before != nullptr ? SecondsOf(now.taken - before->taken) : 1;
  const auto rate = [&](int64_t count) { return static_cast<double>(count) / seconds; };
  return {{"calls", total.calls()},
          {"errors", total.errors},
          {"calls_per_second", rate(lately.calls())},
          {"errors_per_second", rate(lately.errors)},
          {"bytes_sent_per_second", rate(lately.bytes_sent)},
          {"bytes_received_per_second", rate(lately.bytes_received)},
          {"p50_seconds", SecondsOf(lately.latency.Quantile(0.5))},
          {"p99_seconds", SecondsOf(lately.latency.Quantile(0.99))}};
}

// Every text in it is Printable().
Json Summary(const Sample& now, const Samples& earlier) {
  Json summary = {{"name", now.member.name}, {"rank", now.member.rank}};
  if (!now.error.empty()) {
    summary["error"] = Printable(now.error);
    return summary;
  }
  const Sample* before = nullptr;
  for (const Sample& each : earlier) {
    // A successor has the same name, but listens elsewhere.
    if (each.member == now.member && each.metrics.address == now.metrics.address) before = &each;
  }
  summary["address"] = Printable(now.metrics.address);
  summary["served"] = Activity(now, before, &Metrics::served);
  summary["called"] = Activity(now, before, &Metrics::called);
  Json& gauges = summary["gauges"] = Json::object();
  for (const auto& [name, value] : now.metrics.gauges) gauges[Printable(name)] = value;
  Json& oldest = summary["oldest"] = Json::array();
  for (const Holding& call : now.oldest) {
    oldest.push_back({{"kind", Printable(call.kind)},
                      {"function", Printable(call.name)},
                      {"peer", Printable(call.peer)},
                      {"state", Printable(call.state)},
                      {"age_seconds", SecondsOf(call.age)}});
  }
  return summary;
}

std::string Amount(double amount) {
  for (const char* prefix : {"", "k", "M"}) {
    if (amount < 999.5) return absl::StrFormat("%.3g%s", amount, prefix);
    amount /= 1000;
  }
  return absl::StrFormat("%.3gG", amount);
}

std::string Time(double seconds) {
  if (seconds == 0) return "-";
  if (seconds < 999.5e-6) return absl::StrFormat("%.3gus", seconds * 1e6);
  return seconds < 0.9995 ? absl::StrFormat("%.3gms", seconds * 1e3)
                          : absl::StrFormat("%.1fs", seconds);
}

std::string Screen(const Json& workers) {
  constexpr char kRow[] = "%-16s %8s %7s %7s %8s %7s %7s %7s %7s %6s %6s %6s\n";
  constexpr char kCallRow[] = "%-16s %8s  %-9s %-28s %s\n";
  std::string rows = absl::StrFormat(kRow, "WORKER", "SERVED/s", "P50", "P99", "CALLED/s", "ERR/s",
                                     "IN B/s", "OUT B/s", "ACTIVE", "RREFS", "FORKS", "PASSES");
  std::multimap<double, std::string, std::greater<>> calls;
  for (const Json& worker : workers) {
    const std::string name = worker["name"];
    if (worker.contains("error")) {
      absl::StrAppendFormat(&rows, "%-16s %s\n", name, worker["error"].get<std::string>());
      continue;
    }
    const Json& served = worker["served"];
    const Json& called = worker["called"];
    const auto both = [&](const char* key) {
      return Amount(served[key].get<double>() + called[key].get<double>());
    };
    const auto gauge = [&](const char* key) { return Amount(worker["gauges"].value(key, 0.0)); };
    absl::StrAppendFormat(
        &rows, kRow, name, Amount(served["calls_per_second"]), Time(served["p50_seconds"]),
        Time(served["p99_seconds"]), Amount(called["calls_per_second"]), both("errors_per_second"),
        both("bytes_received_per_second"), both("bytes_sent_per_second"), gauge("server_calls"),
        gauge("owned_rrefs"), gauge("forks"), gauge("passes"));
    for (const Json& call : worker["oldest"]) {
      const std::string peer = call["peer"];
      calls.emplace(call["age_seconds"],
                    absl::StrFormat(kCallRow, name, Time(call["age_seconds"]),
                                    call["state"].get<std::string>(),
                                    (call["kind"] == "call" ? "to " : "from ") + peer,
                                    call["function"].get<std::string>()));
    }
  }
  if (calls.empty()) return rows;
  rows += "\n" + absl::StrFormat(kCallRow, "WORKER", "AGE", "STATE", "PEER", "FUNCTION");
  for (const auto& [age, row] : calls) rows += row;
  return rows;
}

// False if one of `signals` came first.
bool Pause(Duration time, const sigset_t& signals) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec limit{seconds.count(), (time - seconds).count()};
  return sigtimedwait(&signals, nullptr, &limit) < 0;
}

}  // namespace

int TopCommand(const Words& arguments) {
  WorkerOptions options{
      .client = true, .call_timeout = kTimeToAnswer, .join_timeout = kTimeToFindGroup};
  double interval = 1;
  int oldest = 3;
  bool once = false;
  bool json = false;
  Flags flags("weft top [FLAGS]", kDescription);
  AddStoreFlag(flags, options);
  flags.Double("--interval SECONDS", "The time between two looks", &interval, 0.01, 3600);
  flags.Int("--oldest N", "How many of each worker's calls, and of its requests, to list", &oldest,
            0);
  flags.Bool("--once", "Stop after one interval, and fail if a member did not answer", &once);
  flags.Bool("--json", R"(Print a line of {"workers": [...]} each time)", &json);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;

  const sigset_t signals = BlockSignals({SIGINT, SIGTERM});
  Worker client = Worker::Join(options);
  const bool redraws = !once && !json && isatty(STDOUT_FILENO) == 1;
  bool all_answered = true;
  Samples earlier = Take(client, 0);
  while (Pause(DurationOfSeconds(interval), signals)) {
    Samples samples = Take(client, oldest);
    Json workers = Json::array();
    for (const Sample& sample : samples) {
      workers.push_back(Summary(sample, earlier));
      all_answered &= sample.error.empty();
    }
    std::cout << (redraws ? "\x1b[H\x1b[2J" : "")
              << (json ? Json{{"workers", workers}}.dump() + "\n" : Screen(workers))
              << (once || json || redraws ? "" : "\n") << std::flush;
    if (once || !std::cout) break;
    earlier = std::move(samples);
  }
  // A frozen member would only hold up a proper farewell.
  all_answered ? client.Shutdown(kTimeToFindGroup) : client.Stop();
  return once && !all_answered ? 1 : 0;
}

}  // namespace weft
