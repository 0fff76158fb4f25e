#include "core/rpc/worker_info.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace weft {

WorkerInfo ValueTraits<WorkerInfo>::From(const Value& value) {
  auto [name, rank] = value.As<std::tuple<std::string, int>>();
  return {std::move(name), rank};
}

absl::Status CheckWorkerName(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == ':';
  };
  if (!name.empty() && name.size() <= 127 && std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "\"%s\" is not a worker name: use 1 to 127 ASCII letters, digits, '-', '_' and ':'", name);
}

}  // namespace weft
