#include "core/worker/hosted.h"

#include <utility>

#include "core/base/error.h"

namespace weft::hosted {

absl::Status WhyNotServed(std::string_view function) {
  constexpr std::pair<std::string_view, std::string_view> kHosts[] = {
      {kLoadModel, "HostModels"},
      {kCreateShard, "HostTables"},
      {kAdoptShard, "HostTables"},
      {kShardGradient, "HostTables"},
      {kPoolGradients, "HostTables"},
      {kRunStage, "HostStages"},
      {kWriteCheckpoint, "HostCheckpoints"},
      {kCheckCheckpoint, "HostCheckpoints"},
      {kLoadCheckpoint, "HostCheckpoints"}};
  for (const auto& [name, host] : kHosts) {
    if (name == function) {
      return Failure(Code::kFailedPrecondition, "the worker must first call %s", host);
    }
  }
  return absl::OkStatus();
}

}  // namespace weft::hosted
