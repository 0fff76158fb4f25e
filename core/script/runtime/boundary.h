#pragma once

#include <memory>

#include "core/function/value.h"
#include "core/script/runtime/type.h"

// Between a script's values and everyone else's. Lists and dicts are copied, and the rest shared.
namespace weft::script {

// Throws Error for a value that is too deep or too large.
Value Export(const Value& value);

// Takes a host's value, or a script's, as a script's value of `type`, which `types` holds. An int
// passes for a float, a list and a tuple for each other, and a dict of fields for an object.
// Throws INVALID_ARGUMENT.
Value Import(const Value& value, TypeRef type, const std::shared_ptr<const TypeTable>& types);

// Python's `isinstance`, for a script's value. A container goes by what it holds now.
bool IsInstance(const Value& value, TypeRef type);

}  // namespace weft::script
