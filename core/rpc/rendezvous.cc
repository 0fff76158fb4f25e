#include "core/rpc/rendezvous.h"

#include "absl/strings/str_join.h"
#include "core/base/clock.h"
#include "core/base/status_macros.h"

namespace weft::rpc {
namespace {

constexpr char kWorldSizeKey[] = "world_size";

std::string MemberKey(int rank) { return "member/" + std::to_string(rank); }

// A name has no spaces.
std::string ToRecord(const Member& member) { return member.name + " " + member.address; }

Member FromRecord(const std::string& record) {
  const std::string name = record.substr(0, record.find(' '));
  return {name, record.substr(std::min(name.size() + 1, record.size()))};
}

absl::Status NameMissing(Store& store, const std::vector<std::string>& keys, Duration timeout) {
  constexpr size_t kListed = 16;
  std::vector<size_t> missing;
  for (size_t rank = 0; rank < keys.size() && missing.size() < kListed; ++rank) {
    WEFT_ASSIGN_OR_RETURN(const bool present, store.Check({keys[rank]}));
    if (!present) missing.push_back(rank);
  }
  return Failure(Code::kDeadlineExceeded,
                 "the group of %d was not complete within %s; missing ranks: %s%s", keys.size(),
                 FormatDuration(timeout), absl::StrJoin(missing, ", "),
                 missing.size() == kListed ? ", ..." : "");
}

absl::StatusOr<Membership> AwaitMembers(Store& store, int own_rank, int world_size,
                                        Duration timeout) {
  std::vector<std::string> keys;
  keys.reserve(world_size);
  for (int rank = 0; rank < world_size; ++rank) keys.push_back(MemberKey(rank));
  const absl::StatusOr<std::vector<std::string>> records = store.MultiGet(keys, timeout);
  if (absl::IsDeadlineExceeded(records.status())) return NameMissing(store, keys, timeout);
  WEFT_RETURN_IF_ERROR(records.status());
  std::vector<Member> members;
  for (const std::string& record : *records) {
    members.push_back(FromRecord(record));
    WEFT_RETURN_IF_ERROR(CheckWorkerName(members.back().name));
  }
  return Membership::Create(std::move(members), own_rank);
}

}  // namespace

absl::StatusOr<Membership> JoinStaticGroup(Store& store, const Member& self, int rank,
                                           int world_size, Duration timeout) {
  const std::string size = std::to_string(world_size);
  WEFT_ASSIGN_OR_RETURN(const std::string agreed, store.CompareSet(kWorldSizeKey, "", size));
  if (agreed != size) {
    return Failure(Code::kFailedPrecondition,
                   "this worker's world size is %s, but the group's is %s", size, agreed);
  }
  const std::string record = ToRecord(self);
  WEFT_ASSIGN_OR_RETURN(const std::string holder, store.CompareSet(MemberKey(rank), "", record));
  if (holder != record) {
    return Failure(Code::kAlreadyExists, "rank %d is already held by worker \"%s\"", rank,
                   FromRecord(holder).name);
  }
  absl::StatusOr<Membership> group = AwaitMembers(store, rank, world_size, timeout);
  // Whoever comes later must not take a worker that gave up for a live one.
  if (absl::IsDeadlineExceeded(group.status())) LeaveStaticGroup(store, rank).IgnoreError();
  return group;
}

absl::Status LeaveStaticGroup(Store& store, int rank) {
  WEFT_RETURN_IF_ERROR(store.Delete(MemberKey(rank)).status());
  return store.Delete(kWorldSizeKey).status();
}

}  // namespace weft::rpc
