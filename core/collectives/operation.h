#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/collectives/reduce_op.h"
#include "core/rpc/worker_info.h"

namespace weft::collectives {

enum class Kind : uint8_t {
  // An all-gather of any values. A barrier is one of nothing.
  kValues,
  kAllReduce,
  kReduceScatter,
  kAllGather,
  kBroadcast,
  kAllToAll,
};

// As messages call it: "all-reduce".
const char* KindName(Kind kind);

// What a member asks for. Members are counted by *position*: their place in rank order.
struct Operation {
  Kind kind = Kind::kValues;
  ReduceOp op = ReduceOp::kSum;
  // The position that a broadcast is from.
  int root = 0;
  // Of its tensor, if it gave a dense one.
  std::optional<DType> dtype;
  Shape shape;
  bool sparse = false;

  bool operator==(const Operation&) const = default;

  Value ToValue() const;
  // Throws Error if it is malformed.
  static Operation From(const Value& value);

  // The rest need a dense tensor, and ResultShape() an operation that was agreed on.
  int64_t numel() const;
  Shape ResultShape(int members) const;
  // Whether the tensors travel with the requests to join, for the leader to work on.
  bool IsSmall(int members) const;
  // What the complete sum is divided by.
  int Divisor(int members) const { return op == ReduceOp::kMean ? members : 1; }
};

// The one operation that `members` have asked for. Throws INVALID_ARGUMENT, naming them, if they
// differ or it cannot be done.
Operation Agree(const std::vector<WorkerInfo>& members, const std::vector<Operation>& asked);

// `"a" (rank 0), "b" (rank 1)`, cut short if there are many.
std::string ListMembers(const std::vector<WorkerInfo>& members);

}  // namespace weft::collectives
