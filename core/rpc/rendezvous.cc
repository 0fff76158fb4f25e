#include "core/rpc/rendezvous.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/base/clock.h"
#include "core/base/status_macros.h"

namespace weft::rpc {
namespace {

constexpr char kWorldSizeKey[] = "world_size";
constexpr char kDynamic[] = "dynamic";

constexpr char kMemberPrefix[] = "member/";

std::string MemberKey(int rank) { return kMemberPrefix + std::to_string(rank); }

// For a holder that has not begun to serve, because the group is not complete.
constexpr Duration kTimeToFindExited = std::chrono::seconds(1);

struct Record {
  std::string Encode() const {
    ByteWriter bytes;
    member.WriteTo(bytes);
    bytes.Fixed<uint8_t>(restored);
    return std::string(bytes.view());
  }
  static absl::StatusOr<Record> Decode(const std::string& text) {
    ByteReader bytes(text);
    Record record{Member::ReadFrom(bytes), bytes.Fixed<uint8_t>() != 0};
    if (!bytes.ok()) return absl::DataLossError("the store's record of a member is malformed");
    return record;
  }

  Member member;
  // Written again, to a store that had lost it.
  bool restored = false;
};

std::vector<std::string> MemberKeys(int world_size) {
  std::vector<std::string> keys;
  keys.reserve(world_size);
  for (int rank = 0; rank < world_size; ++rank) keys.push_back(MemberKey(rank));
  return keys;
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

absl::StatusOr<std::vector<Member>> AwaitMembers(Store& store, int world_size,
                                                 const WaitLimit& limit) {
  const std::vector<std::string> keys = MemberKeys(world_size);
  const absl::StatusOr<std::vector<std::string>> texts = store.MultiGet(keys, limit);
  if (absl::IsDeadlineExceeded(texts.status())) return NameMissing(store, keys, limit.timeout);
  WEFT_RETURN_IF_ERROR(texts.status());
  std::vector<Record> records;
  for (const std::string& text : *texts) {
    WEFT_ASSIGN_OR_RETURN(records.emplace_back(), Record::Decode(text));
  }
  // One who found the store empty took itself for a founder, but the others show that it is not.
  const bool was_lost = std::ranges::any_of(records, &Record::restored);
  std::vector<Member> members;
  for (Record& record : records) {
    record.member.successor |= was_lost && !record.restored;
    members.push_back(std::move(record.member));
  }
  return members;
}

absl::Status CheckSucceeds(Store& store, Agent& agent, const Member& holder, int world_size,
                           const Await& await) {
  const Member& self = agent.group().self()->member;
  WEFT_ASSIGN_OR_RETURN(const bool complete, store.Check(MemberKeys(world_size)));
  const PeerRef peer = agent.group().Intern(holder);
  await(agent.Within(complete ? kNoLimit : kTimeToFindExited, agent.liveness().Probe(peer)))
      .IgnoreError();
  if (complete ? !peer->gone() : peer->fate != Fate::kExited) return PlaceIsTaken(self, holder);
  if (holder.name == self.name) return absl::OkStatus();
  return Failure(Code::kAlreadyExists,
                 "rank %d belongs to worker \"%s\", which has died; take that name to succeed it, "
                 "or use another group name or store",
                 self.rank, holder.name);
}

}  // namespace

bool DecidesMembership(const std::string& key) {
  return key == kWorldSizeKey || key == kRosterKey || key.starts_with(kMemberPrefix);
}

absl::Status AgreeOnWorldSize(Store& store, std::optional<int> world_size) {
  const std::string own = world_size ? std::to_string(*world_size) : kDynamic;
  WEFT_ASSIGN_OR_RETURN(const std::string agreed, store.CompareSet(kWorldSizeKey, "", own));
  if (agreed == own) return absl::OkStatus();
  if (own == kDynamic || agreed == kDynamic) {
    return Failure(Code::kFailedPrecondition,
                   "static and dynamic members cannot be mixed: this worker has %s, but the group "
                   "is %s",
                   world_size ? "a world size" : "no world size", world_size ? kDynamic : "static");
  }
  return Failure(Code::kFailedPrecondition, "this worker's world size is %s, but the group's is %s",
                 own, agreed);
}

absl::StatusOr<std::optional<int>> AwaitWorldSize(Store& store, const WaitLimit& limit) {
  const absl::StatusOr<std::string> record = store.Get(kWorldSizeKey, limit);
  if (absl::IsDeadlineExceeded(record.status())) {
    return Failure(Code::kDeadlineExceeded,
                   "no member came within %s; start one with the same store and WEFT_GROUP",
                   FormatDuration(limit.timeout));
  }
  WEFT_RETURN_IF_ERROR(record.status());
  if (*record == kDynamic) return std::nullopt;
  int size = 0;
  if (absl::SimpleAtoi(*record, &size) && size >= 1 && size <= kMaxWorldSize) return size;
  return absl::DataLossError("the store's world size is malformed");
}

absl::StatusOr<std::shared_ptr<Membership>> JoinStaticGroup(Store& store, const Member& self,
                                                            int world_size,
                                                            const WaitLimit& limit) {
  const int rank = self.rank;
  if (rank != kNoRank) {
    const std::string record = Record{self}.Encode();
    WEFT_ASSIGN_OR_RETURN(const std::string holder, store.CompareSet(MemberKey(rank), "", record));
    if (holder != record) {
      return Membership::Rejoining({self.name, self.address, rank, self.devices, true});
    }
  }
  const absl::StatusOr<std::vector<Member>> members = AwaitMembers(store, world_size, limit);
  // Whoever comes later must not take a worker that gave up for a live one.
  if (rank != kNoRank &&
      (absl::IsDeadlineExceeded(members.status()) || absl::IsCancelled(members.status()))) {
    LeaveStaticGroup(store, rank).IgnoreError();
  }
  WEFT_RETURN_IF_ERROR(members.status());
  if (rank == kNoRank) return Membership::Static(*members, self);
  const Member& listed = (*members)[rank];
  if (listed.address != self.address) return PlaceIsTaken(self, listed);
  return Membership::Static(*members, listed);
}

// It writes its record before it reads the others' for the last time. So of two successors, at
// least one learns of the other, and tells it.
absl::Status RejoinStaticGroup(Store& store, Agent& agent, Announcer& announcer, int world_size,
                               const WaitLimit& limit, const Await& await) {
  Membership& group = agent.group();
  const Member& self = group.self()->member;
  const std::string key = MemberKey(self.rank);
  WEFT_ASSIGN_OR_RETURN(const std::string held, store.Get(key, {Duration::zero()}));
  WEFT_ASSIGN_OR_RETURN(const Record holder, Record::Decode(held));
  if (holder.member.address != self.address) {
    WEFT_RETURN_IF_ERROR(CheckSucceeds(store, agent, holder.member, world_size, await));
  }
  // Before anyone can learn where to call it.
  if (group.members().empty()) {
    WEFT_ASSIGN_OR_RETURN(std::vector<Member> members, AwaitMembers(store, world_size, limit));
    members[self.rank] = self;
    WEFT_RETURN_IF_ERROR(group.Establish(members));
  }
  const std::string record = Record{self}.Encode();
  WEFT_ASSIGN_OR_RETURN(const std::string winner, store.CompareSet(key, held, record));
  if (winner != record) return PlaceIsTaken(self, self);

  WEFT_ASSIGN_OR_RETURN(const std::vector<Member> latest, AwaitMembers(store, world_size, limit));
  for (const Member& member : latest) {
    if (member.successor) await(announcer.Admit(group.Intern(member))).IgnoreError();
  }
  std::vector<PeerRef> others = group.members();
  std::erase(others, group.self());
  absl::Status heard = await(announcer.AnnounceArrival(others));
  // The holder may have been silent to this worker alone.
  if (!heard.ok()) store.CompareSet(key, record, held).IgnoreError();
  return heard;
}

absl::Status AwaitSuccessors(const Membership& group, Announcer& announcer, const Await& await) {
  for (int64_t seen = 0;;) {
    std::vector<std::string> dead;
    for (const PeerRef& member : group.members()) {
      if (member->gone()) dead.push_back(member->name());
    }
    if (dead.empty()) return absl::OkStatus();
    const Future<Value> event = announcer.NextEvent(seen);
    const absl::Status waited = await(event);
    if (absl::IsDeadlineExceeded(waited)) {
      return Failure(Code::kUnavailable,
                     "it is not complete: nobody has succeeded %s within the join_timeout",
                     ListNames(dead));
    }
    WEFT_RETURN_IF_ERROR(waited);
    seen = event.value().As<GroupEvent>().number;
  }
}

absl::Status RestoreStaticMember(Store& store, const Member& self, int world_size) {
  WEFT_RETURN_IF_ERROR(AgreeOnWorldSize(store, world_size));
  return store.CompareSet(MemberKey(self.rank), "", Record{self, /*restored=*/true}.Encode())
      .status();
}

void AdmitSuccessors(Store& store, Agent& agent, Announcer& announcer) {
  for (const PeerRef& member : agent.group().members()) {
    if (!member->gone()) continue;
    const auto text = store.Get(MemberKey(member->member.rank), {Duration::zero()});
    const auto record = text.ok() ? Record::Decode(*text) : text.status();
    if (record.ok() && record->member.successor) {
      announcer.Admit(agent.group().Intern(record->member));
    }
  }
}

absl::Status LeaveStaticGroup(Store& store, int rank) {
  WEFT_RETURN_IF_ERROR(store.Delete(MemberKey(rank)).status());
  return store.Delete(kWorldSizeKey).status();
}

}  // namespace weft::rpc
