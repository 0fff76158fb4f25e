// Runs the simulator over a range of seeds.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "tests/sim/scenario.h"
#include "tools/flags/flags.h"

namespace weft::sim {
namespace {

// Every seed that fails is run again, and so is one in this many of the others.
constexpr int kReplayInterval = 16;
// Only turns a loop that never ends into a failure.
constexpr unsigned kSecondsForASeed = 120;

char last_words[64];

extern "C" void NameTheSeed(int signal) {
  std::ignore = write(STDOUT_FILENO, last_words, std::strlen(last_words));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int Soak(const Words& arguments) {
  int seeds = 2000;
  int first = 1;
  int most_failures = 20;
  bool counts = false;
  Flags flags("soak [FLAGS]",
              "Runs a simulated group through a random program and random faults for each seed.");
  flags.Int("--seeds N", "How many seeds to run", &seeds, 1);
  flags.Int("--first S", "The first of them", &first, 0);
  flags.Int("--stop-after N", "How many failures end the run", &most_failures, 1);
  flags.Bool("--counts", "Prints how often each kind of thing happened", &counts);
  if (const auto exit_code = flags.Parse(arguments)) return *exit_code;

  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const int signal : {SIGABRT, SIGSEGV, SIGALRM}) std::signal(signal, NameTheSeed);
  int passed = 0;
  int failed = 0;
  std::map<std::string, int64_t> totals;
  for (int64_t seed = first; seed < int64_t{first} + seeds && failed < most_failures; ++seed) {
    std::snprintf(last_words, sizeof last_words, "seed %ld: crashed or never ended\n", seed);
    alarm(kSecondsForASeed);
    Outcome outcome = RunScenario(seed);
    if ((!outcome.violation.empty() || seed % kReplayInterval == 0) &&
        RunScenario(seed).fingerprint != outcome.fingerprint) {
      outcome.violation +=
          outcome.violation.empty() ? "it did not replay" : "; and it did not replay";
    }
    for (const auto& [event, count] : outcome.counts) totals[event] += count;
    ++(outcome.violation.empty() ? passed : failed);
    if (!outcome.violation.empty()) std::printf("seed %ld: %s\n", seed, outcome.violation.c_str());
  }
  for (const auto& [event, count] : totals) {
    if (counts) std::printf("%12ld %s\n", count, event.c_str());
  }
  if (failed > 0)
    std::puts("To replay one: ./bazelw run //tests/sim:soak -- --seeds 1 --first SEED");
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0 ? 1 : 0;
}

}  // namespace
}  // namespace weft::sim

int main(int argc, char** argv) { return weft::sim::Soak({argv + 1, argv + argc}); }
