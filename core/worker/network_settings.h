#pragma once

#include "core/worker/options.h"

// The part of Resolve() that reads how a worker reaches others. All of it throws INVALID_ARGUMENT.
namespace weft {

// Takes the store's host and port, each from the first of these that has it: the options,
// WEFT_STORE, and MASTER_ADDR with MASTER_PORT. Leaves unset what none has.
void ReadStoreAddress(WorkerOptions& options);

// Whether torchrun serves the store that the options name.
bool IsTorchrunsStore(const WorkerOptions& options);

// The secret, the worker's own addresses, and its transports and channels.
void ReadNetworkSettings(WorkerOptions& options);

}  // namespace weft
