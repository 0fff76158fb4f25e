#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace weft::sim {

struct Outcome {
  // Empty if every check held.
  std::string violation;
  // Equal for two runs only if they did the same things at the same times.
  uint64_t fingerprint = 0;
  // How often each kind of thing happened.
  std::map<std::string, int64_t> counts;
};

// Generates a group, a program and faults from `seed`, and runs them on this thread.
Outcome RunScenario(uint64_t seed);

}  // namespace weft::sim
