#pragma once

#include "tests/group/group.h"

namespace weft {

// As many float32 as the leader works on itself, and enough for several pieces to each of three.
inline constexpr int64_t kSmall = 6;
inline constexpr int64_t kLarge = 420'000;

// Has each member of `group` begin `collective(team, rank)`, the highest rank first.
template <class F>
std::vector<Future<Value>> OnEveryone(Group& group, const F& collective) {
  std::vector<Future<Value>> results(group.size());
  for (int rank = group.size() - 1; rank >= 0; --rank) {
    results[rank] = collective(Team(group[rank]), rank);
  }
  return results;
}

inline std::string BytesOf(const Tensor& tensor) {
  std::string bytes(tensor.nbytes(), 0);
  tensor.CopyTo(bytes.data());
  return bytes;
}

inline bool Identical(const Value& got, const Tensor& expected) {
  return Describe(got.ToTensor()) == Describe(expected) &&
         BytesOf(got.ToTensor()) == BytesOf(expected);
}

}  // namespace weft
