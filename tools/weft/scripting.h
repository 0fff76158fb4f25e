#pragma once

#include <functional>

#include "core/function/value.h"
#include "core/worker/options.h"
#include "tools/flags/flags.h"

// What `weft script`, `weft serve` and `weft call` share.
namespace weft {

// Prints the result of `work`, or its error, and returns the exit code.
int Report(bool as_json, const std::function<Value()>& work);

void AddStoreFlag(Flags& flags, WorkerOptions& options);

}  // namespace weft
