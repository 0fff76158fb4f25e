#include "core/rpc/membership.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/error.h"

namespace weft {

absl::Status CheckWorkerName(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == ':';
  };
  if (!name.empty() && name.size() <= 127 && std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "\"%s\" is not a worker name: use 1 to 127 ASCII letters, digits, '-', '_' and ':'", name);
}

namespace rpc {

absl::StatusOr<Membership> Membership::Create(std::vector<Member> members, int own_rank) {
  Membership group;
  group.members_ = std::move(members);
  group.own_rank_ = own_rank;
  for (int rank = 0; rank < group.size(); ++rank) {
    const auto [holder, added] = group.ranks_.emplace(group.name(rank), rank);
    if (!added) {
      return Failure(Code::kAlreadyExists, "ranks %d and %d are both named \"%s\"", holder->second,
                     rank, holder->first);
    }
  }
  return group;
}

absl::StatusOr<int> Membership::RankOf(std::string_view name) const {
  if (const auto found = ranks_.find(name); found != ranks_.end()) return found->second;
  constexpr int kListed = 8;
  std::string known;
  for (int rank = 0; rank < std::min(size(), kListed); ++rank) {
    absl::StrAppendFormat(&known, "%s\"%s\"", rank > 0 ? ", " : "", this->name(rank));
  }
  return Failure(Code::kNotFound, "unknown worker \"%s\"; the group has %s%s", name, known,
                 size() > kListed ? ", ..." : "");
}

absl::StatusOr<int> Membership::RankOf(int rank) const {
  if (Contains(rank)) return rank;
  return Failure(Code::kNotFound, "unknown worker rank %d; the group has ranks 0 to %d", rank,
                 size() - 1);
}

}  // namespace rpc
}  // namespace weft
