#pragma once

#include <memory>
#include <string>

#include "core/store/store.h"

namespace weft {

// A store in a file that any number of processes share, with no server. It makes the file if that
// is missing, takes an empty one, and refuses any other that is not a store (FAILED_PRECONDITION)
// or is damaged (DATA_LOSS). The keys outlast the processes: remove the file to start afresh.
//
// A process may be killed at any moment, and its last write is then whole or absent. The file's
// system must have locks, and its directory must be writable, since the file is replaced by a
// compact copy once it is more than half waste. Waits poll, at most 25 ms apart.
absl::StatusOr<std::shared_ptr<Store>> OpenFileStore(const std::string& path);

}  // namespace weft
