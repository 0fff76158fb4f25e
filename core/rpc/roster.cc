#include "core/rpc/roster.h"

#include <algorithm>
#include <set>

#include "core/base/status_macros.h"

namespace weft::rpc {
namespace {

constexpr char kRosterKey[] = "roster";

// Never empty, so that it cannot be taken for a missing key.
std::string Encode(const std::vector<Member>& members) {
  ByteWriter bytes;
  bytes.Varint(members.size());
  for (const Member& member : members) member.WriteTo(bytes);
  return std::string(bytes.view());
}

absl::StatusOr<std::vector<Member>> Decode(const std::string& record) {
  ByteReader bytes(record);
  std::vector<Member> members;
  for (size_t n = bytes.Count(); n > 0 && bytes.ok(); --n)
    members.push_back(Member::ReadFrom(bytes));
  if (!bytes.ok()) return absl::DataLossError("the store's list of members is malformed");
  return members;
}

absl::StatusOr<Member> Assign(Member self, const std::vector<Member>& members) {
  std::set<int> ranks;
  std::set<std::string> names;
  for (const Member& member : members) {
    ranks.insert(member.rank);
    if (member.rank != kNoRank) names.insert(member.name);
  }
  const auto default_name = [&] { return "worker" + std::to_string(self.rank); };
  if (self.rank == kNoRank) {
    do {
      ++self.rank;
    } while (ranks.contains(self.rank) || (self.name.empty() && names.contains(default_name())));
  }
  if (self.rank >= kMaxWorldSize) return absl::ResourceExhaustedError("every rank is taken");
  if (self.name.empty()) self.name = default_name();
  return self;
}

}  // namespace

absl::StatusOr<Roster::Members> Roster::Update(
    const std::function<absl::Status(Members&)>& change) {
  WEFT_ASSIGN_OR_RETURN(std::string seen, store_->CompareSet(kRosterKey, "", Encode({})));
  for (;;) {
    WEFT_ASSIGN_OR_RETURN(Members members, Decode(seen));
    WEFT_RETURN_IF_ERROR(change(members));
    const std::string wanted = Encode(members);
    WEFT_ASSIGN_OR_RETURN(seen, store_->CompareSet(kRosterKey, seen, wanted));
    if (seen == wanted) return members;
  }
}

absl::Status Roster::MakeWayFor(const Member& wanted, Members& members, const Await& await) {
  for (const Member& holder : Members(members)) {
    const bool same_name = holder.name == wanted.name;
    if (holder.rank == kNoRank || (!same_name && holder.rank != wanted.rank)) continue;
    const PeerRef peer = agent_.group().Intern(holder);
    await(announcer_.Probe(peer)).IgnoreError();
    if (!peer->gone) {
      return same_name ? Failure(Code::kAlreadyExists, "the name \"%s\" is already held by rank %d",
                                 holder.name, holder.rank)
                       : Failure(Code::kAlreadyExists, "rank %d is already held by worker \"%s\"",
                                 holder.rank, holder.name);
    }
    std::erase(members, holder);
  }
  return absl::OkStatus();
}

absl::Status Roster::Join(const Member& wanted, bool as_client, const Await& await) {
  WEFT_ASSIGN_OR_RETURN(const Members joined, Update([&](Members& members) -> absl::Status {
                          WEFT_RETURN_IF_ERROR(MakeWayFor(wanted, members, await));
                          WEFT_ASSIGN_OR_RETURN(const Member self,
                                                as_client ? wanted : Assign(wanted, members));
                          members.push_back(self);
                          // Beforehand, since whoever reads the new list may call at once.
                          agent_.group().Assume(self, members);
                          return absl::OkStatus();
                        }));
  if (as_client) return absl::OkStatus();
  const std::vector<PeerRef> others = Others(joined);
  const absl::Status heard = await(announcer_.AnnounceArrival(others));
  Prune(others);
  if (!heard.ok()) announcer_.AnnounceDeparture(Leave());
  return heard;
}

std::vector<PeerRef> Roster::Leave() {
  const Member self = agent_.group().self()->member;
  const absl::StatusOr<Members> others = Update([&](Members& members) {
    std::erase(members, self);
    return absl::OkStatus();
  });
  return others.ok() ? Others(*others) : agent_.group().members();
}

std::vector<PeerRef> Roster::Others(const Members& members) {
  std::vector<PeerRef> others;
  for (const Member& member : members) {
    PeerRef peer = agent_.group().Intern(member);
    if (peer->id != agent_.group().own_id()) others.push_back(std::move(peer));
  }
  return others;
}

void Roster::Prune(const std::vector<PeerRef>& peers) {
  if (std::ranges::none_of(peers, [](const PeerRef& peer) { return peer->gone.load(); })) return;
  Update([&](Members& members) {
    for (const PeerRef& peer : peers) {
      if (peer->gone) std::erase(members, peer->member);
    }
    return absl::OkStatus();
  }).IgnoreError();
}

}  // namespace weft::rpc
