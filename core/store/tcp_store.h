#pragma once

#include <memory>
#include <string>

#include "core/store/store.h"

namespace weft {

// A client of a StoreServer or of PyTorch's TCPStore, sharing keys with PyTorch's clients.
//
// It keeps trying a store that is not up yet, and gives DEADLINE_EXCEEDED after `timeout`. A
// listener that is not a store is FAILED_PRECONDITION. Later, a store that closes, or is silent for
// 30 seconds when it owes an answer, is UNAVAILABLE. Keys may have up to 8 KiB and values 8 MiB.
absl::StatusOr<std::unique_ptr<Store>> ConnectToStore(const std::string& host, int port,
                                                      Duration timeout);

}  // namespace weft
