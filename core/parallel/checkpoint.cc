#include "core/parallel/checkpoint.h"

#include <algorithm>
#include <set>

#include "core/base/optional.h"
#include "core/function/registry.h"
#include "core/model/safetensors.h"
#include "core/parallel/checkpoint_folder.h"
#include "core/parallel/owner_part.h"
#include "core/parallel/saved_files.h"
#include "core/rpc/unsent.h"
#include "core/worker/hosted.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace {

namespace fs = std::filesystem;
using parallel::Manifest;
using parallel::OwnerPart;

std::vector<RRef> ShardsIn(const Caller& caller, const std::string& name, const Value& value) {
  if (name.starts_with(parallel::kReservedPrefix)) {
    Throw(InvalidArgument("\"%s\" cannot be in a checkpoint: names in weft:: are the format's own",
                          name));
  }
  if (value.kind() == Value::Kind::kTensor) return {caller.Share(value)};
  if (RRef::IsIn(value)) return {RRef(value)};
  if (value.kind() == Value::Kind::kTuple) return value.As<ShardedTable>().shards();
  ThrowWrongType("a Tensor, an RRef or a sharded table as \"" + name + "\"", value);
}

// A state, divided among its owners.
class Owners {
 public:
  Owners(const Caller& caller, const TrainingState& state) : caller_(caller) {
    if (state.tensors.empty()) Throw(InvalidArgument("a checkpoint needs at least one tensor"));
    for (const auto& [name, value] : state.tensors) {
      const std::vector<RRef> shards = ShardsIn(caller, name, value);
      for (int64_t k = 0; k < std::ssize(shards); ++k) {
        const int64_t owner = IndexOf(shards[k]);
        std::get<0>(parts_[owner]).emplace_back(name, shards[k], k, std::ssize(shards));
        owners_of_[name].push_back(owner);
      }
    }
    for (const DistOptimizer& optimizer : state.optimizers) {
      for (const RRef& part : Plumbing::PartsOf(optimizer)) {
        const int64_t owner = IndexOf(part);
        std::get<1>(parts_[owner]).push_back(part);
      }
    }
  }

  const std::vector<std::string>& names() const { return names_; }
  // By the name of a tensor, the owner of each of its shards.
  const std::map<std::string, std::vector<int64_t>>& owners_of() const { return owners_of_; }

  // Has all do their part at once, and waits for them all. `function` is what peers serve as
  // `name`, and `more` gives its arguments after the folder and the part.
  template <class F, class More>
  std::vector<Value> Ask(const char* name, F function, const fs::path& save, More more) const {
    std::vector<Future<Value>> answers(parts_.size());
    std::optional<size_t> self;
    const auto arguments_of = [&](size_t owner) {
      return std::tuple_cat(std::tuple(save.string(), parts_[owner]),
                            more(static_cast<int64_t>(owner)));
    };
    for (size_t owner = 0; owner < parts_.size(); ++owner) {
      if (names_[owner] == caller_.info().name) {
        self = owner;
        continue;
      }
      answers[owner] = std::apply(
          [&](const auto&... each) { return caller_.CallAsync(names_[owner], name, each...); },
          arguments_of(owner));
    }
    try {
      if (self) answers[*self] = Future<Value>::Ready(std::apply(function, arguments_of(*self)));
    } catch (...) {
      answers[self.value_or(0)] = Future<Value>::Failed(CurrentExceptionStatus());
    }
    const absl::Status outcome = AllOf(answers).Wait();
    // One owner's damaged file may look to another like a misfit.
    for (const Future<Value>& answer : answers) {
      if (absl::IsDataLoss(answer.status())) Throw(answer.status());
    }
    ThrowIfError(rpc::MayHaveRun(outcome));
    return WaitAll(answers);
  }

 private:
  int64_t IndexOf(const RRef& owned) {
    const std::string name = owned.owner().name;
    const int64_t index = std::ranges::find(names_, name) - names_.begin();
    if (index == std::ssize(names_)) {
      names_.push_back(name);
      parts_.emplace_back();
    }
    return index;
  }

  const Caller& caller_;
  std::vector<std::string> names_;
  std::vector<OwnerPart> parts_;
  std::map<std::string, std::vector<int64_t>> owners_of_;
};

Value Write(const std::string& save, const OwnerPart& part, int64_t file) {
  return ToValue(parallel::WritePart(save, part, file));
}
Value Check(const std::string& save, const OwnerPart& part, const std::string& manifest,
            const std::vector<int64_t>& files) {
  parallel::CheckPart(save, part, manifest, files);
  return {};
}
Value Load(const std::string& save, const OwnerPart& part, const std::string& manifest) {
  parallel::LoadPart(save, part, manifest);
  return {};
}

fs::path Resolved(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (path.empty() || error) Throw(InvalidArgument("\"%s\" is no path of a folder", path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

// `function`, for the folder of a save that is below `root`.
template <class... More>
auto Confined(const fs::path& root, Value (*function)(const std::string&, More...)) {
  return [root, function](const std::string& given, More... more) {
    const fs::path save = Resolved(given);
    if (std::ranges::mismatch(root, save).in1 != root.end() ||
        parallel::NumberOfSave(save.filename().string()) < 0) {
      Throw(Failure(Code::kPermissionDenied,
                    "this worker hosts checkpoints in %s, and %s is not in there", root.string(),
                    given));
    }
    if (std::error_code error; !fs::is_directory(save, error)) {
      Throw(Failure(Code::kFailedPrecondition,
                    "this worker cannot see %s; all must share the checkpoint's folder", given));
    }
    return function(save, more...);
  };
}

// A table's shards must agree, since their rows may be dealt anew.
void NoteStates(const std::vector<parallel::WrittenState>& states, Manifest& manifest,
                std::map<std::string, size_t>& shards_with_state) {
  for (const auto& [name, algorithm, steps, count] : states) {
    Manifest::Entry& entry = manifest.tensors.at(name);
    if (shards_with_state[name]++ > 0 &&
        (entry.algorithm != algorithm || entry.state_tensors != count ||
         (entry.steps == 0) != (steps == 0))) {
      Throw(Failure(Code::kFailedPrecondition, "the shards of \"%s\" have not been optimized alike",
                    name));
    }
    entry.algorithm = algorithm;
    entry.steps = std::max(entry.steps, steps);
    entry.state_tensors = count;
  }
}

}  // namespace

void HostCheckpoints(Worker& worker, const std::string& root) {
  UseFeature("parallel");
  const fs::path resolved = Resolved(root);
  if (Plumbing::FunctionsOf(worker)->Contains(hosted::kWriteCheckpoint)) {
    Throw(absl::AlreadyExistsError("the worker hosts checkpoints already"));
  }
  worker.Register(hosted::kWriteCheckpoint, Confined(resolved, Write));
  worker.Register(hosted::kCheckCheckpoint, Confined(resolved, Check));
  worker.Register(hosted::kLoadCheckpoint, Confined(resolved, Load));
}

void TrainingState::Add(const std::string& name, Value value) {
  if (!tensors.emplace(name, std::move(value)).second) {
    Throw(Failure(Code::kAlreadyExists, "the state has a tensor named \"%s\" already", name));
  }
}

void SaveCheckpoint(const Caller& caller, const std::string& folder, const TrainingState& state,
                    const std::map<std::string, std::string>& notes) {
  UseFeature("parallel");
  const Owners owners(caller, state);
  Manifest manifest{.notes = notes};
  for (const auto& [name, files] : owners.owners_of()) manifest.tensors[name].files = files;
  // Names that cannot be written are found out before any file is.
  manifest.Format();

  parallel::DraftSave draft(folder);
  std::map<std::string, size_t> shards_with_state;
  for (const Value& answer : owners.Ask(hosted::kWriteCheckpoint, Write, draft.path(),
                                        [](int64_t owner) { return std::tuple(owner); })) {
    const auto [bytes, crc32, states] = answer.As<parallel::Written>();
    manifest.files.push_back({owners.names()[manifest.files.size()], bytes, crc32});
    NoteStates(states, manifest, shards_with_state);
  }
  for (const auto& [name, count] : shards_with_state) {
    if (count == manifest.tensors[name].files.size()) continue;
    Throw(InvalidArgument("only some shards of \"%s\" have an optimizer", name));
  }
  draft.Commit(std::move(manifest));
}

std::map<std::string, std::string> RestoreCheckpoint(const Caller& caller,
                                                     const std::string& folder,
                                                     const TrainingState& state) {
  UseFeature("parallel");
  const Owners owners(caller, state);
  const parallel::OpenSave save = parallel::OpenSave::Of(folder);
  const parallel::SavedFiles saved(save.path, save.manifest);
  std::set<int64_t> needed;
  for (const auto& [name, value] : state.tensors) {
    const std::vector<int64_t>& files = saved.EntryOf(name).files;
    needed.insert(files.begin(), files.end());
  }
  // Each file is verified once, whoever reads it.
  std::vector<std::vector<int64_t>> to_verify(owners.names().size());
  size_t turn = 0;
  for (const int64_t file : needed) to_verify[turn++ % to_verify.size()].push_back(file);

  const std::string manifest = save.manifest.Format();
  owners.Ask(hosted::kCheckCheckpoint, Check, save.path,
             [&](int64_t owner) { return std::tuple(manifest, to_verify[owner]); });
  owners.Ask(hosted::kLoadCheckpoint, Load, save.path,
             [&](int64_t) { return std::tuple(manifest); });
  return save.manifest.notes;
}

std::optional<std::map<std::string, std::string>> CheckpointNotes(const std::string& folder) {
  UseFeature("parallel");
  const std::optional<parallel::OpenSave> save = parallel::OpenSave::Find(folder);
  return save ? std::optional(save->manifest.notes) : std::nullopt;
}

void MergeCheckpoint(const std::string& folder, const std::string& path,
                     const std::string& prefix) {
  UseFeature("parallel");
  const parallel::OpenSave save = parallel::OpenSave::Of(folder);
  parallel::SavedFiles saved(save.path, save.manifest);
  if (save.Includes(path))
    Throw(InvalidArgument("%s is part of the checkpoint; merge it into another file", path));
  std::set<int64_t> verified;
  std::map<std::string, Tensor> weights;
  for (const auto& [name, entry] : save.manifest.tensors) {
    if (!name.starts_with(prefix)) continue;
    for (const int64_t file : entry.files) {
      if (verified.insert(file).second) saved.Verify(file);
    }
    const parallel::SavedTensor tensor = saved.Weights(name);
    Tensor& whole = weights[name.substr(prefix.size())] = tensor.shards.front();
    if (tensor.shards.size() > 1)
      tensor.CopyTo(whole = Tensor::Empty(tensor.shape, tensor.dtype()), {});
  }
  if (weights.empty()) {
    Throw(Failure(Code::kNotFound, "the checkpoint in %s has no name that starts with \"%s\"",
                  folder, prefix));
  }
  SaveSafetensors(path, weights, {{"format", "pt"}});
}

}  // namespace weft
