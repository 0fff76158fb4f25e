#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/function/value_traits.h"

namespace weft {

inline constexpr int kMaxWorldSize = 32768;
// The rank of a client.
inline constexpr int kNoRank = -1;

struct WorkerInfo {
  std::string name;
  int rank = 0;

  auto operator<=>(const WorkerInfo&) const = default;
  template <class H>
  friend H AbslHashValue(H state, const WorkerInfo& info) {
    return H::combine(std::move(state), info.name, info.rank);
  }
};

// In a call it is the tuple (name, rank).
template <>
struct ValueTraits<WorkerInfo> {
  static WorkerInfo From(const Value& value);
  static Value To(const WorkerInfo& info) { return Value::Tuple({info.name, info.rank}); }
  static std::string TypeName() { return "(str, int)"; }
};

// A name is 1 to 127 ASCII letters, digits, '-', '_' and ':'.
absl::Status CheckWorkerName(std::string_view name);

}  // namespace weft

template <>
struct std::hash<weft::WorkerInfo> {
  size_t operator()(const weft::WorkerInfo& info) const {
    return std::hash<std::string>()(info.name) * 31 + static_cast<size_t>(info.rank);
  }
};
