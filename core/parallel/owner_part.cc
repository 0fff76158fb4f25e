#include "core/parallel/owner_part.h"

#include <algorithm>
#include <map>

#include "core/model/safetensors.h"
#include "core/parallel/saved_files.h"
#include "core/worker/pass.h"
#include "core/worker/plumbing.h"

namespace weft::parallel {
namespace {

struct Item {
  std::string name;
  Tensor tensor;
  Shard shard;
  // If the tensor is a parameter of one, and which.
  Optimizer* optimizer = nullptr;
  size_t parameter = 0;
};

std::vector<Item> ItemsOf(const OwnerPart& part) {
  std::vector<Item> items;
  std::multimap<const void*, size_t> by_identity;
  for (const auto& [name, reference, index, count] : std::get<0>(part)) {
    const Value value = reference.LocalValue();
    if (value.kind() != Value::Kind::kTensor || value.ToTensor().is_sparse() || index < 0 ||
        index >= count) {
      Throw(InvalidArgument("a checkpoint holds dense tensors, which \"%s\" is not", name));
    }
    by_identity.emplace(value.ToTensor().identity(), items.size());
    items.push_back({name, value.ToTensor(), {index, count}});
  }
  for (const RRef& reference : std::get<1>(part)) {
    Optimizer& optimizer = Plumbing::OptimizerOf(reference);
    for (size_t i = 0; i < optimizer.parameters().size(); ++i) {
      const Tensor& parameter = optimizer.parameters()[i];
      auto [named, end] = by_identity.equal_range(parameter.identity());
      if (named == end) {
        Throw(
            InvalidArgument("an optimizer has a parameter of %s that has no name in the checkpoint",
                            Describe(parameter)));
      }
      for (; named != end; ++named) {
        Item& item = items[named->second];
        if (item.optimizer != nullptr && item.optimizer != &optimizer) {
          Throw(
              InvalidArgument("\"%s\" has two optimizers, and a checkpoint takes one", item.name));
        }
        item.optimizer = &optimizer;
        item.parameter = i;
      }
    }
  }
  return items;
}

// Those that steps change.
std::vector<Tensor> TrackedOf(const std::vector<Item>& items) {
  std::vector<Tensor> tracked;
  for (const Item& item : items) {
    if (item.tensor.storage()->tracked()) tracked.push_back(item.tensor);
  }
  return tracked;
}

bool IsDealtAlike(const Item& item, const Manifest::Entry& entry) {
  return item.shard.count == std::ssize(entry.files);
}

// The state of an algorithm of the program's own needs only as many rows as its parameter.
void ExpectFit(const Item& item, const SavedTensor& saved, bool is_state) {
  const Shape shape = saved.ShapeOf(item.shard);
  const bool rows_suffice =
      is_state && item.optimizer->has_own_rule() && !shape.empty() && item.tensor.rank() > 0;
  if (rows_suffice ? shape[0] == item.tensor.size(0)
                   : item.tensor.shape() == ShapeView(shape) &&
                         (is_state || item.tensor.dtype() == saved.dtype())) {
    return;
  }
  Throw(InvalidArgument("the checkpoint has %s\"%s\" as %s%s, which does not fit %s%s",
                        is_state ? "the optimizer's state for " : "", item.name,
                        DTypeName(saved.dtype()), ToString(saved.shape),
                        item.shard.count > 1 ? absl::StrFormat("shard %d of %d with ",
                                                               item.shard.index, item.shard.count)
                                             : "",
                        Describe(item.tensor)));
}

// While no step runs.
void ExpectFit(const Item& item, SavedFiles& files) {
  ExpectFit(item, files.Weights(item.name), /*is_state=*/false);
  const Manifest::Entry& entry = files.EntryOf(item.name);
  if (item.optimizer == nullptr || entry.algorithm.empty()) return;
  const std::string algorithm = item.optimizer->state_name();
  if (entry.algorithm != algorithm) {
    Throw(
        InvalidArgument("the checkpoint has the state of %s for \"%s\", not of %s; restore it "
                        "without the optimizer",
                        entry.algorithm, item.name, algorithm));
  }
  const std::optional<size_t> kept = item.optimizer->state_tensors();
  if (kept && entry.steps > 0 && std::cmp_not_equal(*kept, entry.state_tensors)) {
    Throw(
        InvalidArgument("the checkpoint's %s had other options for \"%s\": it kept %d tensors, and "
                        "this one keeps %d",
                        algorithm, item.name, entry.state_tensors, *kept));
  }
  for (int64_t i = 0; i < entry.state_tensors; ++i) {
    if (!kept && IsDealtAlike(item, entry)) {
      files.StateOfShard(item.name, item.shard.index, i);
    } else {
      ExpectFit(item, files.State(item.name, i), /*is_state=*/true);
    }
  }
}

OptimizerState ReadState(const Item& item, SavedFiles& files) {
  const Manifest::Entry& entry = files.EntryOf(item.name);
  OptimizerState state{.steps = entry.steps};
  for (int64_t i = 0; i < entry.state_tensors; ++i) {
    if (IsDealtAlike(item, entry)) {
      state.tensors.push_back(files.StateOfShard(item.name, item.shard.index, i).DenseCopy());
      continue;
    }
    const SavedTensor saved = files.State(item.name, i);
    saved.CopyTo(
        state.tensors.emplace_back(Tensor::Empty(saved.ShapeOf(item.shard), saved.dtype())),
        item.shard);
  }
  return state;
}

}  // namespace

Written WritePart(const std::string& save, const OwnerPart& part, int64_t file) {
  const std::vector<Item> items = ItemsOf(part);
  const std::filesystem::path path = std::filesystem::path(save) / FileName(file);
  std::vector<WrittenState> states;
  {
    const Revision no_steps(TrackedOf(items));
    std::map<std::string, Tensor> tensors;
    for (const Item& item : items) {
      tensors[WeightsKey(item.name, item.shard)] = item.tensor;
      if (item.optimizer == nullptr) continue;
      const OptimizerState& state = item.optimizer->StateOf(item.parameter);
      const int64_t count = std::ssize(state.tensors);
      for (int64_t i = 0; i < count; ++i)
        tensors[StateKey(item.name, item.shard, i)] = state.tensors[i];
      states.emplace_back(item.name, item.optimizer->state_name(), state.steps, count);
    }
    SaveSafetensors(path, tensors, {{"format", "pt"}});
  }
  const Manifest::File measured = Measure(path);
  return {measured.bytes, measured.crc32, std::move(states)};
}

void CheckPart(const std::string& save, const OwnerPart& part, const std::string& manifest,
               const std::vector<int64_t>& files) {
  SavedFiles saved(save, Manifest::Parse(manifest));
  for (const int64_t file : files) saved.Verify(file);
  const std::vector<Item> items = ItemsOf(part);
  const Revision no_steps(TrackedOf(items));
  for (const Item& item : items) ExpectFit(item, saved);
}

void LoadPart(const std::string& save, const OwnerPart& part, const std::string& manifest) {
  SavedFiles saved(save, Manifest::Parse(manifest));
  const std::vector<Item> items = ItemsOf(part);
  Revision revision(TrackedOf(items));
  // Whatever can fail comes before the first write.
  std::vector<OptimizerState> states;
  std::vector<Revision::Write> writes;
  for (const Item& item : items) {
    ExpectFit(item, saved);
    states.push_back(item.optimizer != nullptr ? ReadState(item, saved) : OptimizerState());
    // A table that is only looked up in is then written in place, and never exists twice.
    if (item.tensor.storage()->tracked()) writes.push_back(Revision::Write::kRows);
  }
  const std::vector<Tensor> editions = revision.Open(writes);
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].optimizer != nullptr)
      items[i].optimizer->SetState(items[i].parameter, std::move(states[i]));
  }
  auto edition = editions.begin();
  for (const Item& item : items) {
    const bool is_tracked = edition != editions.end() && item.tensor.storage()->tracked();
    saved.Weights(item.name).CopyTo(is_tracked ? *edition++ : item.tensor, item.shard);
  }
  revision.Commit();
}

}  // namespace weft::parallel
