#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "core/collectives/operation.h"
#include "core/collectives/protocol.h"
#include "core/rpc/agent.h"

namespace weft::collectives {

class Exchange;
class Leader;

struct Request {
  Kind kind = Kind::kValues;
  // They include this worker. Empty for the whole group.
  std::vector<rpc::PeerRef> members;
  std::string_view tag;
  // Any value for Kind::kValues. Otherwise a tensor, or none.
  Value input;
  ReduceOp op = ReduceOp::kSum;
  // Of a broadcast.
  rpc::PeerRef root;
  rpc::CallOptions options;
  // If it is an error, the member only takes its turn to fail the collective with that.
  absl::Status withdrawal;
};

// A worker's part in collectives. Each member's nth one with the same members and tag meets the
// others' nth. Thread-safe.
class Collectives : public std::enable_shared_from_this<Collectives> {
 public:
  // Adds its control functions to `agent`.
  explicit Collectives(const std::shared_ptr<rpc::Agent>& agent);

  // Gives a new tensor, or a dict from names to values. Throws Error, and does not count, if the
  // members are wrong. Any other failure, thrown or not, reaches all the members.
  Future<Value> Run(Request request);

  // Those that it leads, and those whose pieces it holds.
  size_t open_rounds() const;

 private:
  class Participation;
  struct Turn;

  // Also puts `members` in order.
  Turn TakeTurn(std::vector<rpc::PeerRef>& members, std::string_view tag);
  Future<Value> Begin(const Turn& turn, Request& request);

  const std::shared_ptr<rpc::Agent> agent_;
  const std::shared_ptr<Leader> leader_;
  mutable std::mutex mutex_;
  std::map<int64_t, int64_t> rounds_begun_;
  std::map<RoundKey, std::shared_ptr<Exchange>> exchanges_;
};

}  // namespace weft::collectives
