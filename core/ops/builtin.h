#pragma once

#include "core/function/registry.h"

namespace weft {

// Every operator of this build as a Function, under its ATen name such as "aten::add.Tensor".
// Built on first use and never destroyed.
const Registry& BuiltinOperators();

}  // namespace weft
