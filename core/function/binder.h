#pragma once

#include "absl/status/status.h"
#include "core/function/function.h"
#include "core/function/schema.h"

namespace weft {

// Matches `arguments` to `schema`: positional ones fill parameters from the left, and each other
// parameter takes its keyword or else its default. On success `arguments.positional` is what a
// Function's body takes and no keyword is left. On failure `arguments` is as it was, and the
// INVALID_ARGUMENT names the function, the parameter and the declaration.
absl::Status Bind(const Schema& schema, Arguments& arguments);

// The same without the cost of an explanation, for trying one overload after another.
bool TryBind(const Schema& schema, Arguments& arguments);

}  // namespace weft
