#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/collectives/operation.h"
#include "core/collectives/protocol.h"
#include "core/rpc/agent.h"

namespace weft::collectives {

// What the member with the lowest rank does for each collective: it checks that all have come and
// agree, and it alone decides the outcome, so that all hear the same. It needs nothing from the
// application on its own worker. Thread-safe.
class Leader : public std::enable_shared_from_this<Leader> {
 public:
  // Adds its control functions to `agent`.
  explicit Leader(const std::shared_ptr<rpc::Agent>& agent);

  size_t open_rounds() const;

 private:
  struct Round;
  using Lock = std::unique_lock<std::mutex>;
  // For the members that have yet to ask. Failing them as they come keeps their counts in step.
  struct PastFailure {
    absl::Status status;
    std::set<std::string> untold;
  };

  // Answers with the member's result, or with the agreed operation and the time left for it.
  Future<Value> Join(rpc::ServedCall& call, RoundKey key, const Value& members, Duration timeout,
                     Operation operation, Value input, bool shared_memory);
  // Of a member's Exchange. Answers once all have succeeded, or with why they cannot. `source` is
  // the position that it failed to fetch from, if any.
  Future<Value> Report(rpc::ServedCall& call, RoundKey key, absl::Status outcome, int source);
  // Ends a round, which may not have begun, for a member that will not see it through.
  void Withdraw(rpc::ServedCall& call, RoundKey key, const Value& members, const absl::Status& why);

  // These need the lock, and those that are given it may release it.
  absl::Status TellPastFailure(RoundKey key, const std::string& name);
  Round& Open(RoundKey key, const Value& members, Kind kind);
  void Decide(Lock& lock, RoundKey key);
  void End(Lock& lock, RoundKey key, const absl::Status& verdict);
  void SetAlarm(RoundKey key, Round& round);

  void OnAlarm(RoundKey key);
  void Watch(Lock& lock, RoundKey key);
  void EndIfUnwanted(RoundKey key, rpc::ServedCall& call);
  void Abandon(RoundKey key, Code code, const std::string& why);

  const std::shared_ptr<rpc::Agent> agent_;
  mutable std::mutex mutex_;
  std::map<RoundKey, std::shared_ptr<Round>> rounds_;
  std::map<RoundKey, PastFailure> past_failures_;
  std::deque<RoundKey> order_of_failures_;
};

}  // namespace weft::collectives
