#include <fnmatch.h>
#include <regex.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/net/socket.h"
#include "tools/bench/figures.h"
#include "tools/launch/launch.h"
#include "tools/weft/commands.h"

namespace weft {
namespace {

using bench::Benchmark;
using bench::Figure;
using SteadyClock = std::chrono::steady_clock;

constexpr char kDescription[] =
    R"(Measures Tensorweft between processes on this machine, over shared memory and over TCP, and
prints a line of name, value and unit for each figure. Run it on a quiet machine.)";

// Tells a copy of this program that it is one of a group: the benchmark, the time of the launch,
// and the file that gets the values.
constexpr char kAssignment[] = "WEFT_BENCH_ASSIGNMENT";

bool Matches(const std::string& pattern, const std::string& name) {
  if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  regex_t expression;
  if (regcomp(&expression, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool found = regexec(&expression, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&expression);
  return found;
}

int RunAssignment(const std::string& assignment, const std::vector<Benchmark>& benchmarks,
                  bool with_metrics) {
  size_t index = 0;
  SteadyClock::rep launched = 0;
  std::string path;
  std::istringstream(assignment) >> index >> launched >> path;
  const std::vector<double> values = bench::Measure(
      benchmarks.at(index), SteadyClock::time_point(SteadyClock::duration(launched)), with_metrics);
  std::ofstream file(path, std::ios::app);
  for (const double value : values) file << absl::StrFormat("%.17g\n", value);
  return 0;
}

// Enough decimals for a start-up time in seconds to show.
std::string FormatValue(double value) { return absl::StrFormat("%.*f", value < 1 ? 4 : 2, value); }

}  // namespace

int BenchCommand(const Words& arguments) {
  std::string pattern = "*";
  bool sweep = false;
  bool json = false;
  bool no_metrics = false;
  Flags flags("weft bench [--only PATTERN] [--sweep] [--json] [--no-metrics]", kDescription);
  flags.String("--only PATTERN", "Only the names that this regular expression or glob matches",
               &pattern);
  flags.Bool("--sweep", "Echo and copy each size from 4 B to 1 GiB instead; it needs 4 GiB",
             &sweep);
  flags.Bool("--json", "Print one JSON array of {name, value, unit} instead", &json);
  flags.Bool("--no-metrics", "Turn the workers' metrics off, to see what they cost", &no_metrics);
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;

  const std::vector<Benchmark> benchmarks = bench::AllBenchmarks();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  if (const char* assignment = std::getenv(kAssignment))
    return RunAssignment(assignment, benchmarks, !no_metrics);

  const auto is_wanted = [&](const Figure& figure) { return Matches(pattern, figure.name); };
  std::vector<size_t> chosen;
  std::string names;
  for (size_t index = 0; index < benchmarks.size(); ++index) {
    if (benchmarks[index].in_sweep != sweep) continue;
    if (std::ranges::any_of(benchmarks[index].figures, is_wanted)) chosen.push_back(index);
    for (const Figure& figure : benchmarks[index].figures) names += "\n  " + figure.name;
  }
  if (chosen.empty()) return flags.UsageError("\"" + pattern + "\" matches none of:" + names);

  std::vector<std::string> objects;
  for (const size_t index : chosen) {
    const net::Fd results(memfd_create("weft-bench", MFD_CLOEXEC));
    if (!results.valid()) Throw(SystemFailure(errno, "cannot make a file for the results"));
    const std::string path = absl::StrFormat("/proc/%d/fd/%d", getpid(), results.get());
    const std::string assignment =
        absl::StrFormat("%d %d %s", index, SteadyClock::now().time_since_epoch().count(), path);
    const int exit_code =
        Launch({.count = benchmarks[index].workers,
                .command = {OwnProgram(), "bench",
                            no_metrics ? "--no-metrics=true" : "--no-metrics=false"},
                .environment = {{kAssignment, assignment}}});
    if (exit_code != 0) return exit_code;

    std::ifstream values(path);
    for (const Figure& figure : benchmarks[index].figures) {
      double value = 0;
      const bool measured = static_cast<bool>(values >> value);
      if (!is_wanted(figure)) continue;
      if (!measured) Throw(Failure(Code::kDataLoss, "%s was not measured", figure.name));
      if (json) {
        objects.push_back(absl::StrFormat(R"(  {"name": "%s", "value": %s, "unit": "%s"})",
                                          figure.name, FormatValue(value), figure.unit));
      } else {
        std::cout << absl::StrFormat("%-36s %12s %s\n", figure.name, FormatValue(value),
                                     figure.unit)
                  << std::flush;
      }
    }
  }
  if (json) std::cout << "[\n" << absl::StrJoin(objects, ",\n") << "\n]\n";
  return 0;
}

}  // namespace weft
