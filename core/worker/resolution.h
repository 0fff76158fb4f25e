#pragma once

#include "core/worker/options.h"

// What the runtime makes of the options that a user gives.
namespace weft {

// Fills in every default, except the port of a store that is not needed, and a name and a rank
// that joining assigns. Throws INVALID_ARGUMENT.
WorkerOptions Resolve(WorkerOptions options);

// What resolved options ask of connections between workers, and of those to the store.
net::Security SecurityOf(const WorkerOptions& options);
net::Security StoreSecurityOf(const WorkerOptions& options);

rpc::DevicePlan DevicePlanOf(const WorkerOptions& options);

// A timeout as users give it, with zero turned into kNoLimit. Throws for a negative one.
Duration CheckedTimeout(Duration timeout);

}  // namespace weft
