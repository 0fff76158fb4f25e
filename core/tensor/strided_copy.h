#pragma once

#include <cstddef>

#include "core/tensor/shape.h"

namespace weft {

// Gathers the elements of a non-empty view that starts at `from` into row-major order at `to`.
// Elements take 1, 2, 4 or 8 bytes, and need no alignment.
void CopyStrided(const char* from, ShapeView shape, ShapeView strides, size_t element_size,
                 char* to);

}  // namespace weft
