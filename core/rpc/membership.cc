#include "core/rpc/membership.h"

#include <set>

#include "core/base/error.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace weft::rpc {
namespace {

// Checks everyone's, so that all fail together.
absl::Status CheckStaticGroup(const std::vector<Member>& members, const Member& self) {
  std::map<std::string_view, int> ranks;
  for (int rank = 0; rank < std::ssize(members); ++rank) {
    const std::string& name = members[rank].name;
    if (const auto [holder, is_first] = ranks.emplace(name, rank); !is_first) {
      return Failure(Code::kAlreadyExists, "ranks %d and %d are both named \"%s\"", holder->second,
                     rank, name);
    }
    if (self.rank == kNoRank && name == self.name) {
      return Failure(Code::kAlreadyExists, "rank %d is already named \"%s\"", rank, name);
    }
  }
  const auto check_maps = [&](const Member& member) {
    for (const auto& [name, map] : member.devices.maps) {
      const auto peer = ranks.find(name);
      if (peer == ranks.end() && name != member.name) {
        return InvalidArgument(
            "worker \"%s\" has a device map to \"%s\", which is not in the group", member.name,
            name);
      }
      WEFT_RETURN_IF_ERROR(
          CheckDeviceMap(member, name == member.name ? member : members[peer->second]));
    }
    return absl::OkStatus();
  };
  for (const Member& member : members) WEFT_RETURN_IF_ERROR(check_maps(member));
  return check_maps(self);
}

}  // namespace

void Member::WriteTo(ByteWriter& bytes) const {
  bytes.String(name);
  bytes.String(address);
  bytes.Fixed<int16_t>(static_cast<int16_t>(rank));
  devices.WriteTo(bytes);
  bytes.Fixed<uint8_t>(successor);
}

Member Member::ReadFrom(ByteReader& bytes) {
  Member member{std::string(bytes.String()), std::string(bytes.String()), bytes.Fixed<int16_t>(),
                DevicePlan::ReadFrom(bytes), bytes.Fixed<uint8_t>() != 0};
  if (member.rank < kNoRank || !CheckWorkerName(member.name).ok()) bytes.Invalidate();
  return member;
}

absl::Status CheckDeviceMap(const Member& from, const Member& to) {
  const DeviceMap* map = from.devices.MapTo(to.name);
  if (map == nullptr) return absl::OkStatus();
  for (const auto& [source, target] : map->pairs()) {
    if (const std::string refusal = to.devices.Refusal(target); !refusal.empty()) {
      return InvalidArgument("worker \"%s\" maps %s to %s on worker \"%s\", but %s", from.name,
                             source.name(), target.name(), to.name, refusal);
    }
  }
  return absl::OkStatus();
}

absl::Status PlaceIsTaken(const Member& wanted, const Member& holder) {
  if (wanted.name == holder.name && wanted.rank != holder.rank) {
    return Failure(Code::kAlreadyExists, "the name \"%s\" is already held by rank %d", holder.name,
                   holder.rank);
  }
  return Failure(Code::kAlreadyExists, "rank %d is already held by worker \"%s\"", holder.rank,
                 holder.name);
}

// FNV-1a, then a multiplication that spreads a change in the last byte. It must not vary by
// process.
PeerId IdOf(const std::string& address) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char c : address) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001B3;
  hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
  return hash >> 2 | kMaxWorldSize;
}

absl::StatusOr<std::shared_ptr<Membership>> Membership::Static(const std::vector<Member>& members,
                                                               const Member& self) {
  const bool founds = self.rank != kNoRank && !self.successor;
  std::shared_ptr<Membership> group(
      new Membership(/*dynamic=*/false, founds ? self.rank : IdOf(self.address)));
  group->self_ = founds ? std::make_shared<Peer>(self.rank, self) : group->Intern(self);
  WEFT_RETURN_IF_ERROR(group->Establish(members));
  return group;
}

std::shared_ptr<Membership> Membership::Rejoining(const Member& self) {
  std::shared_ptr<Membership> group(new Membership(/*dynamic=*/false, IdOf(self.address)));
  group->self_ = group->Intern(self);
  return group;
}

absl::Status Membership::Establish(const std::vector<Member>& members) {
  WEFT_RETURN_IF_ERROR(CheckStaticGroup(members, self()->member));
  const std::lock_guard lock(mutex_);
  for (Member member : members) {
    const PeerId rank = founders_.size();
    member.rank = static_cast<int>(rank);
    const PeerRef& founder =
        founders_.emplace_back(rank == own_id_ ? self_ : std::make_shared<Peer>(rank, member));
    // Others may still hold references to what the founder owned.
    if (member.successor) {
      founder->cause = "it has been replaced";
      founder->fate = Fate::kExited;
    }
    List(member.successor ? InternLocked(IdOf(member.address), member) : founder);
  }
  return absl::OkStatus();
}

std::shared_ptr<Membership> Membership::Dynamic(const Member& self) {
  std::shared_ptr<Membership> group(new Membership(/*dynamic=*/true, IdOf(self.address)));
  group->Assume(self, {});
  return group;
}

PeerRef Membership::self() const {
  const std::lock_guard lock(mutex_);
  return self_;
}

std::vector<PeerRef> Membership::members() const {
  const std::lock_guard lock(mutex_);
  std::vector<PeerRef> members;
  members.reserve(by_rank_.size());
  for (const auto& [rank, peer] : by_rank_) members.push_back(peer);
  return members;
}

std::vector<Device> Membership::devices() const {
  const PeerRef own = self();
  const DevicePlan& plan = own->member.devices;
  std::set<Device> used(plan.allowed.begin(), plan.allowed.end());
  if (used.empty()) {
    for (const auto& [peer, map] : plan.maps) {
      for (const auto& [from, to] : map.pairs()) used.insert(from);
    }
    for (const PeerRef& peer : members()) {
      const DeviceMap* map = peer->member.devices.MapTo(own->name());
      if (map == nullptr) continue;
      for (const auto& [from, to] : map->pairs()) used.insert(to);
    }
  }
  used.erase(Device());
  return {used.begin(), used.end()};
}

absl::StatusOr<PeerRef> Membership::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  if (name == self_->name()) return self_;
  return FindClient(name);
}

absl::StatusOr<PeerRef> Membership::FindClient(std::string_view name) const {
  PeerRef found;
  for (const auto& [id, weak] : known_) {
    PeerRef peer = weak.lock();
    if (!peer || !peer->is_client() || peer->name() != name || peer->departed || peer->gone())
      continue;
    if (found) return Failure(Code::kFailedPrecondition, "several clients are named \"%s\"", name);
    found = std::move(peer);
  }
  if (found) return found;
  std::vector<std::string> names;
  names.reserve(by_rank_.size());
  for (const auto& [rank, peer] : by_rank_) names.push_back(peer->name());
  return Failure(Code::kNotFound, "unknown worker \"%s\"; the group has %s%s", name,
                 ListNames(names),
                 !dynamic_ && names.size() == 1
                     ? "; to start more, use a launcher, as in \"weft run -n 2 PROGRAM\""
                     : "");
}

absl::StatusOr<PeerRef> Membership::Find(int rank) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_rank_.find(rank); found != by_rank_.end()) return found->second;
  if (dynamic_) return Failure(Code::kNotFound, "unknown worker rank %d; no member has it", rank);
  return Failure(Code::kNotFound, "unknown worker rank %d; the group has ranks 0 to %d", rank,
                 by_rank_.size() - 1);
}

PeerRef Membership::Known(PeerId id) const {
  const std::lock_guard lock(mutex_);
  if (id < founders_.size()) return founders_[id];
  const auto found = known_.find(id);
  return found != known_.end() ? found->second.lock() : nullptr;
}

bool Membership::IsListed(const Peer& peer) const {
  const std::lock_guard lock(mutex_);
  const auto listed = by_rank_.find(peer.member.rank);
  return listed != by_rank_.end() && listed->second->id == peer.id;
}

std::vector<PeerRef> Membership::HoldersOfPlace(const Member& wanted) const {
  const std::lock_guard lock(mutex_);
  std::vector<PeerRef> holders;
  if (const auto held = by_rank_.find(wanted.rank); held != by_rank_.end()) {
    holders.push_back(held->second);
  }
  const auto held = by_name_.find(wanted.name);
  if (held != by_name_.end() && held->second->member.rank != wanted.rank) {
    holders.push_back(held->second);
  }
  return holders;
}

void Membership::Assume(const Member& self, const std::vector<Member>& members) {
  const std::lock_guard lock(mutex_);
  by_name_.clear();
  by_rank_.clear();
  self_ = InternLocked(own_id_, self);
  for (const Member& member : members) List(InternLocked(IdOf(member.address), member));
}

absl::Status Membership::Admit(const PeerRef& peer) {
  const std::lock_guard lock(mutex_);
  const auto named = by_name_.find(peer->name());
  if (!dynamic_ && (named == by_name_.end() || named->second->member.rank != peer->member.rank)) {
    return Failure(Code::kFailedPrecondition,
                   "the group has no place for \"%s\" at rank %d; a worker that is restarted must "
                   "keep its name and rank",
                   peer->name(), peer->member.rank);
  }
  List(peer);
  return absl::OkStatus();
}

void Membership::Remove(const Peer& peer) {
  const std::lock_guard lock(mutex_);
  if (dynamic_) Unlist(peer);
}

void Membership::List(const PeerRef& peer) {
  if (peer->is_client()) return;
  if (const auto held = by_name_.find(peer->name()); held != by_name_.end()) Unlist(*held->second);
  if (const auto held = by_rank_.find(peer->member.rank); held != by_rank_.end()) {
    Unlist(*held->second);
  }
  by_name_[peer->name()] = by_rank_[peer->member.rank] = peer;
}

void Membership::Unlist(const Peer& peer) {
  const auto listed = by_rank_.find(peer.member.rank);
  if (listed == by_rank_.end() || listed->second->id != peer.id) return;
  by_name_.erase(listed->second->name());
  by_rank_.erase(listed);
}

void Membership::Write(const Peer& peer, ByteWriter& bytes) {
  bytes.Varint(peer.id);
  if (!peer.is_founder()) peer.member.WriteTo(bytes);
}

PeerRef Membership::Read(ByteReader& bytes) {
  const PeerId id = bytes.Varint();
  if (id >= kMaxWorldSize) {
    const Member member = Member::ReadFrom(bytes);
    const std::lock_guard lock(mutex_);
    if (bytes.ok()) return InternLocked(id, member);
  } else if (const std::lock_guard lock(mutex_); bytes.ok() && id < founders_.size()) {
    return founders_[id];
  }
  bytes.Invalidate();
  return nullptr;
}

Value Membership::Pack(const std::vector<PeerRef>& peers) {
  ByteWriter bytes;
  for (const PeerRef& peer : peers) Write(*peer, bytes);
  return Value::Bytes(std::string(bytes.view()));
}

std::vector<PeerRef> Membership::Unpack(const Value& packed) {
  ByteReader bytes(packed.ToString());
  std::vector<PeerRef> peers;
  while (bytes.remaining() > 0) peers.push_back(Read(bytes));
  if (!bytes.ok()) Throw(absl::DataLossError("a malformed list of workers arrived"));
  return peers;
}

PeerRef Membership::Intern(const Member& member) {
  const std::lock_guard lock(mutex_);
  return InternLocked(IdOf(member.address), member);
}

PeerRef Membership::InternLocked(PeerId id, const Member& member) {
  if (known_.size() >= sweep_at_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * known_.size() + 16;
  }
  std::weak_ptr<Peer>& slot = known_[id];
  PeerRef peer = slot.lock();
  if (!peer || peer->member != member) slot = peer = std::make_shared<Peer>(id, member);
  return peer;
}

std::string ListNames(const std::vector<std::string>& names) {
  constexpr size_t kListed = 8;
  std::vector<std::string> items(names.size());
  std::ranges::transform(names, items.begin(), Quoted);
  return names.empty() ? "nobody" : ListSome(items, kListed);
}

}  // namespace weft::rpc
