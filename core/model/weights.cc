#include "core/model/weights.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/autograd/autograd.h"
#include "core/base/text.h"
#include "core/model/archive/archive.h"
#include "core/model/archive/pickle.h"
#include "core/ops/structure/structure.h"
#include "core/tensor/device/copy.h"

namespace weft::model {
namespace {

constexpr size_t kMaxExpandedBytes = 256 << 20;

bool Learns(const StoredWeight& stored) {
  return stored.role == StoredWeight::Role::kParameter && stored.requires_grad &&
         IsFloating(stored.dtype);
}

// A tensor that repeats its elements could not be set, so it is written out.
bool MustExpand(const StoredWeight& stored) {
  if (stored.role != StoredWeight::Role::kParameter && stored.role != StoredWeight::Role::kBuffer) {
    return false;
  }
  for (size_t dim = 0; dim < std::min(stored.shape.size(), stored.strides.size()); ++dim) {
    if (stored.shape[dim] > 1 && stored.strides[dim] == 0) return true;
  }
  return false;
}

// The size of the file says nothing of how large those are.
void CheckExpandedSize(const std::map<std::string, Program>& programs) {
  size_t room = kMaxExpandedBytes;
  for (const auto& [method, program] : programs) {
    for (const auto& [name, stored] : program.weights) {
      const size_t size = MustExpand(stored) ? DenseBytes(stored.shape, stored.dtype) : 0;
      if (size > room) {
        Throw(
            InvalidArgument("with \"%s\", its expanded weights take over %d bytes; call "
                            "contiguous() on them before "
                            "exporting",
                            name, kMaxExpandedBytes));
      }
      room -= size;
    }
  }
}

bool AreEqual(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides() &&
         a.offset() == b.offset() && TextOf(*a.storage()) == TextOf(*b.storage());
}

void Complain(const char* about, const std::vector<std::string>& items,
              std::vector<std::string>& problems) {
  constexpr size_t kListed = 8;
  if (!items.empty()) problems.push_back(absl::StrCat(about, " ", ListSome(items, kListed)));
}

}  // namespace

WeightSet::Access::Access(const WeightSet& weights, bool writes)
    : lock_(*weights.lock_),
      writes_(writes),
      scope_(Snapshot::Current() != nullptr ? Snapshot::Current() : &own_) {
  const std::lock_guard turn(lock_.turnstile);
  writes ? lock_.access.lock() : lock_.access.lock_shared();
}

WeightSet::Access::~Access() { writes_ ? lock_.access.unlock() : lock_.access.unlock_shared(); }

WeightSet::Entries WeightSet::Read(const Zip& zip, const Program& program, bool verify) {
  struct Member {
    std::optional<StoredBytes> bytes;
    std::vector<std::pair<const StoredWeight*, Tensor>> views;
  };
  std::map<std::string, Member> members;
  const auto read = [&](const StoredWeight& stored) {
    if (!stored.obstacle.empty()) Throw(absl::UnimplementedError(stored.obstacle));
    if (DenseBytes(stored.shape, stored.dtype) == 0)
      return Tensor::Empty(stored.shape, stored.dtype);
    Member& member = members[stored.member];
    for (const auto& [earlier, tied] : member.views) {
      // A detached copy of a parameter is stored as a tied one is.
      if (earlier->IsLaidOutLike(stored) && Learns(*earlier) == Learns(stored)) return tied;
    }
    if (!member.bytes) member.bytes.emplace(zip.Open(stored.member, verify));
    const Tensor view =
        member.bytes->View(stored.dtype, stored.shape, stored.strides, stored.offset);
    return member.views.emplace_back(&stored, MustExpand(stored) ? view.DenseCopy() : view).second;
  };
  Entries entries;
  for (const auto& weight : program.weights) {
    const StoredWeight& stored = weight.second;
    const Tensor tensor =
        Within("the weight \"" + weight.first + "\"", [&] { return read(stored); });
    if (Learns(stored) && !tensor.requires_grad()) RequireGrad(tensor);
    entries[weight.first] = {tensor, stored.role};
  }
  return entries;
}

WeightSet::WeightSet(const Zip& zip, const std::map<std::string, Program>& programs, bool verify) {
  CheckExpandedSize(programs);
  Tensors first_seen;
  std::map<const void*, Tensor> stand_ins;
  for (const auto& [method, program] : programs) {
    for (const auto& [name, entry] : entries_[method] = Read(zip, program, verify)) {
      if (entry.role == Role::kConstant) continue;
      const auto [first, is_new] = first_seen.emplace(name, entry.tensor);
      if (is_new) continue;
      if (AreEqual(first->second, entry.tensor)) {
        stand_ins[entry.tensor.identity()] = first->second;
      } else {
        prefixed_ = true;
      }
    }
  }
  if (!prefixed_) StandIn(stand_ins);
}

void WeightSet::MoveTo(Device device) {
  if (device.is_cpu()) return;
  // Storage by storage, so that views of one stay so.
  std::map<const Storage*, Ref<Storage>> copies;
  std::map<const void*, Tensor> stand_ins;
  for (const auto& [method, entries] : entries_) {
    for (const auto& [name, entry] : entries) {
      const Ref<Storage>& original = entry.tensor.storage();
      Ref<Storage>& copy = copies[original.get()];
      if (!copy) {
        copy = Storage::Allocate(original->size(), device);
        device::Copy({copy}, {original}, original->size());
      }
      const Tensor moved = entry.tensor.AliasOn(copy);
      stand_ins.emplace(entry.tensor.identity(),
                        entry.tensor.requires_grad() ? RequireGrad(moved) : moved);
    }
  }
  StandIn(stand_ins);
}

Value WeightSet::Of(const std::string& method, const std::string& name) const {
  const Entry& entry = entries_.at(method).at(name);
  return entry.source ? Value(entry.source) : Value(entry.tensor);
}

std::string WeightSet::FullName(const std::string& method, const std::string& name) const {
  return prefixed_ ? absl::StrCat(method, ".", name) : name;
}

WeightSet::Tensors WeightSet::WithRoles(std::initializer_list<Role> roles) const {
  Tensors tensors;
  for (const auto& [method, entries] : entries_) {
    for (const auto& [name, entry] : entries) {
      if (entry.source || std::ranges::find(roles, entry.role) == roles.end()) continue;
      tensors.emplace(FullName(method, name), entry.tensor);
    }
  }
  return tensors;
}

void WeightSet::CheckFit(const Tensors& given, bool strict) const {
  const Tensors own = StateDict();
  std::vector<std::string> unknown, misfits, missing, problems;
  std::set<const void*> covered;
  for (const auto& [name, tensor] : given) {
    const auto found = own.find(name);
    if (found == own.end()) {
      if (strict) unknown.push_back(name);
      continue;
    }
    covered.insert(found->second.identity());
    if (!tensor.defined() || tensor.is_sparse() || tensor.shape() != found->second.shape() ||
        IsFloating(tensor.dtype()) != IsFloating(found->second.dtype())) {
      misfits.push_back(
          absl::StrCat(name, " (", Describe(tensor), " for ", Describe(found->second), ")"));
    }
  }
  for (const auto& [name, tensor] : own) {
    if (strict && !covered.contains(tensor.identity())) missing.push_back(name);
  }
  Complain("they lack", missing, problems);
  Complain("the model has no", unknown, problems);
  Complain("the shape or dtype is wrong for", misfits, problems);
  if (!problems.empty()) {
    Throw(InvalidArgument("the weights do not fit the model: %s", absl::StrJoin(problems, "; ")));
  }
}

void WeightSet::CopyFrom(const Tensors& given, bool strict) const {
  CheckFit(given, strict);
  const NoGrad no_grad;
  std::vector<std::pair<Tensor, Tensor>> plain;
  std::vector<Tensor> tracked, tracked_values;
  const Tensors own = StateDict();
  std::set<const Storage*> storages;
  for (const auto& [name, tensor] : own) storages.insert(tensor.storage().get());
  for (const auto& [name, tensor] : own) {
    const auto found = given.find(name);
    if (found == given.end()) continue;
    // One that is itself a weight may be overwritten before it is read.
    const Tensor value = storages.contains(found->second.storage().get())
                             ? found->second.DenseCopy()
                             : found->second;
    if (tensor.storage()->tracked()) {
      tracked.push_back(tensor);
      tracked_values.push_back(value);
    } else {
      plain.emplace_back(tensor, value);
    }
  }
  const Access access(*this, /*writes=*/true);
  Revision revision(tracked);
  const std::vector<Tensor> editions =
      revision.Open(std::vector(tracked.size(), Revision::Write::kAside));
  for (size_t i = 0; i < editions.size(); ++i) CopyInPlace(editions[i], tracked_values[i]);
  for (const auto& [tensor, value] : plain) CopyInPlace(tensor, value);
  revision.Commit();
}

void WeightSet::Share(const WeightSet& other) {
  const std::initializer_list<Role> named = {Role::kParameter, Role::kBuffer, Role::kUnsavedBuffer};
  const Tensors theirs = other.WithRoles(named);
  std::map<const void*, Tensor> stand_ins;
  std::vector<std::string> misfits, problems;
  for (const auto& [name, tensor] : WithRoles(named)) {
    const auto found = theirs.find(name);
    if (found == theirs.end() || found->second.dtype() != tensor.dtype() ||
        found->second.shape() != tensor.shape() || found->second.device() != tensor.device()) {
      misfits.push_back(name + " of " + Describe(tensor));
    } else {
      stand_ins[tensor.identity()] = found->second;
    }
  }
  for (const auto& [method, entries] : entries_) {
    for (const auto& [name, entry] : entries) {
      if (entry.source && theirs.contains(FullName(method, name)))
        misfits.push_back("sharded " + name);
    }
  }
  Complain("the other model has no", misfits, problems);
  if (!problems.empty()) Throw(InvalidArgument("cannot share weights: %s", problems[0]));
  StandIn(stand_ins);
  lock_ = other.lock_;
}

void WeightSet::UseRowsOf(const std::map<std::string, Ref<RowSource>>& sources,
                          const std::set<const void*>& tables) {
  std::map<std::string, Entry> parameters;
  for (const auto& [method, entries] : entries_) {
    for (const auto& [name, entry] : entries) {
      if (entry.role == Role::kParameter) parameters.emplace(FullName(method, name), entry);
    }
  }
  std::map<const void*, Entry> moved;
  for (const auto& [name, source] : sources) {
    const auto found = parameters.find(name);
    if (found == parameters.end())
      Throw(Failure(Code::kNotFound, "the model has no parameter \"%s\"", name));
    const Tensor& table = found->second.tensor;
    if (!found->second.source && !tables.contains(table.identity())) {
      Throw(InvalidArgument(
          "the model uses \"%s\" other than as the table of an embedding, so it needs all its rows",
          name));
    }
    if (!source || table.rank() != 2 || source->columns() != table.size(1) ||
        source->dtype() != table.dtype()) {
      Throw(InvalidArgument("the rows of \"%s\" are %s[%d], unlike those given for it", name,
                            DTypeName(table.dtype()), table.size(-1)));
    }
    moved[table.identity()] = {Tensor::Empty({0, table.size(1)}, table.dtype()), Role::kParameter,
                               source};
  }
  for (auto& [method, entries] : entries_) {
    for (auto& [name, entry] : entries) {
      if (const auto found = moved.find(entry.tensor.identity()); found != moved.end())
        entry = found->second;
    }
  }
}

void WeightSet::StandIn(const std::map<const void*, Tensor>& stand_ins) {
  for (auto& [method, entries] : entries_) {
    for (auto& [name, entry] : entries) {
      const auto stand_in = stand_ins.find(entry.tensor.identity());
      if (stand_in != stand_ins.end()) entry.tensor = stand_in->second;
    }
  }
}

}  // namespace weft::model
