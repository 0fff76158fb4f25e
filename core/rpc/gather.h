#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "core/rpc/agent.h"

namespace weft::rpc {

// All-gather of values among members. Each sends its value to the one with the lowest rank, which
// answers them all once it has every one. A member's nth gather over a set of members meets the
// others' nth over that set. Thread-safe.
class Gathering {
 public:
  // Adds its control function to `agent`.
  explicit Gathering(Agent& agent);

  // Gives a dict from names to values, in rank order. `members` includes this worker, and is empty
  // for the whole group. If one member's wait expires or is cancelled, all those that have come
  // fail, with the names of the others, and those fail as they come. Throws Error if it cannot
  // start.
  Future<Value> AllGather(std::vector<PeerRef> members, Value value, CallOptions options);

 private:
  // A hash of the members, and how many gathers they have had.
  using Key = std::pair<int64_t, int64_t>;
  struct Round {
    std::vector<std::string> expected;
    std::map<int, std::pair<std::string, Value>> values;
    Promise<Value> result = Promise<Value>();
  };

  Future<Value> Arrive(ServedCall& call, Key key, const Value& names, Duration timeout,
                       Value value);
  void GiveUp(Key key, Code code, const std::string& why);

  Agent& agent_;
  std::mutex mutex_;
  std::map<int64_t, int64_t> rounds_begun_;
  std::map<Key, Round> rounds_;
  // Why a round failed, and how many have yet to come to it. That keeps their counts in step.
  std::map<Key, std::pair<absl::Status, size_t>> failed_;
};

}  // namespace weft::rpc
