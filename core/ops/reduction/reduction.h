#pragma once

// Operators that collapse dimensions.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/operand.h"

namespace weft {

// No `dims` means all of them. `x` is first converted to `dtype`, if that is given.

// Bools and integers add up as int64.
Tensor Sum(const Tensor& x, ShapeView dims = {}, bool keepdim = false,
           std::optional<DType> dtype = {});
Tensor Mean(const Tensor& x, ShapeView dims = {}, bool keepdim = false,
            std::optional<DType> dtype = {});
// The index of the first maximum, or of the first NaN; without `dim`, in the flattened tensor.
Tensor Argmax(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);

}  // namespace weft
