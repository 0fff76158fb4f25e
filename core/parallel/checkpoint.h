#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/parallel/sharded_table.h"
#include "core/worker/worker.h"

// Checkpoints of what lives on several workers; see docs/parallel.md. The folder must be the same,
// under the same path, for all of them. Failures throw Error.
namespace weft {

// Lets peers have `worker` write and read its part of checkpoints, in `root` and the folders below
// it. The worker that saves or restores does not need this for its own part.
void HostCheckpoints(Worker& worker, const std::string& root);

// What a checkpoint is of.
struct TrainingState {
  // Each is a Tensor of this worker, an RRef to a tensor, or a ShardedTable.
  template <class T>
  void Add(const std::map<std::string, T>& named, const std::string& prefix = "") {
    for (const auto& [name, each] : named) Add(prefix + name, ToValue(each));
  }
  void Add(const std::string& name, Value value);

  std::map<std::string, Value> tensors;
  // Their state goes under the names of their parameters, which must all be among those.
  std::vector<DistOptimizer> optimizers;
};

// Has each owner write what it holds, and then makes that the folder's checkpoint in place of the
// last. Until then, and after any failure, the last is whole. An owner's steps wait while it
// writes; for all owners to be at one step, call it between steps. The notes are the program's
// own, such as the number of the step.
void SaveCheckpoint(const Caller& caller, const std::string& folder, const TrainingState& state,
                    const std::map<std::string, std::string>& notes = {});

// Copies the saved values into `state`, which may be a part of what was saved, and may be sharded
// differently. No owner changes anything until all have checked the files and that they fit. An
// optimizer starts afresh for a parameter that was saved without one.
std::map<std::string, std::string> RestoreCheckpoint(const Caller& caller,
                                                     const std::string& folder,
                                                     const TrainingState& state);

// Nothing if the folder has no checkpoint.
std::optional<std::map<std::string, std::string>> CheckpointNotes(const std::string& folder);

// Writes the weights whose names start with `prefix`, without that and with each table whole, as
// one safetensors file that load_state_dict takes.
void MergeCheckpoint(const std::string& folder, const std::string& path,
                     const std::string& prefix = "");

}  // namespace weft
