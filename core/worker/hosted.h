#pragma once

#include <string_view>

#include "absl/status/status.h"

// The functions that a worker serves only once it has been asked to. They are named here, below the
// code that defines them, because a worker that lacks them may not have that code linked in.
namespace weft::hosted {

inline constexpr char kLoadModel[] = "Model.load";

inline constexpr char kCreateShard[] = "Table.create";
inline constexpr char kAdoptShard[] = "Table.adopt";
inline constexpr char kShardGradient[] = "Table.gradient";
// Makes the gradient of some shards in the caller's pass the mean of those in several passes, and
// takes it from the others.
inline constexpr char kPoolGradients[] = "Table.pool";

inline constexpr char kRunStage[] = "Stage.run";

inline constexpr char kWriteCheckpoint[] = "Checkpoint.write";
inline constexpr char kCheckCheckpoint[] = "Checkpoint.check";
inline constexpr char kLoadCheckpoint[] = "Checkpoint.load";

// For one of those, an error that says how to ask. For any other name, OK.
absl::Status WhyNotServed(std::string_view function);

}  // namespace weft::hosted
