#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace weft {

inline constexpr int kMaxWorldSize = 32768;

struct WorkerInfo {
  std::string name;
  int rank = 0;

  auto operator<=>(const WorkerInfo&) const = default;
};

// A name is 1 to 127 ASCII letters, digits, '-', '_' and ':'.
absl::Status CheckWorkerName(std::string_view name);

namespace rpc {

struct Member {
  std::string name;
  // For Network::Dial.
  std::string address;
};

// Who is in a static group, as one of its members sees it. Immutable.
class Membership {
 public:
  // `members` is in rank order. Refuses a name that occurs twice.
  static absl::StatusOr<Membership> Create(std::vector<Member> members, int own_rank);

  int own_rank() const { return own_rank_; }
  int size() const { return static_cast<int>(members_.size()); }
  bool Contains(int64_t rank) const { return rank >= 0 && rank < size(); }

  // `rank` must be a member's.
  const std::string& name(int rank) const { return members_[rank].name; }
  const std::string& address(int rank) const { return members_[rank].address; }
  WorkerInfo info(int rank) const { return {name(rank), rank}; }

  // Each is NOT_FOUND for a stranger.
  absl::StatusOr<int> RankOf(std::string_view name) const;
  absl::StatusOr<int> RankOf(int rank) const;

 private:
  std::vector<Member> members_;
  std::map<std::string, int, std::less<>> ranks_;
  int own_rank_ = 0;
};

}  // namespace rpc
}  // namespace weft
