#pragma once

#include "core/function/value.h"
#include "core/worker/options.h"

// WorkerOptions as a dict whose keys are the fields' names, with timeouts in seconds.
namespace weft {

// Also takes none. Throws INVALID_ARGUMENT for an unknown key or a value of the wrong type.
WorkerOptions OptionsFromTable(const Value& table);
Value TableOfOptions(const WorkerOptions& options);

}  // namespace weft
