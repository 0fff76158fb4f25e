#pragma once

// Operators that make, copy, view and rearrange tensors.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/operand.h"

namespace weft {

// The numbers are those of an ATen schema.
enum class MemoryFormat : uint8_t {
  kContiguous = 0,
  kPreserve = 1,
  kChannelsLast = 2,
  kChannelsLast3d = 3,
};

// Creation. Random tensors are in random.h.

Tensor Zeros(ShapeView shape, DType dtype = DType::kFloat32);
Tensor Ones(ShapeView shape, DType dtype = DType::kFloat32);
Tensor Full(ShapeView shape, Scalar value, DType dtype = DType::kFloat32);

// Copies.

Tensor Clone(const Tensor& x, MemoryFormat format = MemoryFormat::kPreserve);
// `x` itself if it already has that dtype.
Tensor To(const Tensor& x, DType dtype);

// Views, which share their input's storage.

Tensor T(const Tensor& x);
Tensor Transpose(const Tensor& x, int64_t dim0, int64_t dim1);
// Bounds are clamped, as in Python.
Tensor Slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step = 1);
// One size may be -1. Copies if no strides can express the new shape.
Tensor Reshape(const Tensor& x, ShapeView shape);
// Repeats dimensions of size 1 and adds leading ones. A size of -1 is left as it is.
Tensor Expand(const Tensor& x, ShapeView shape);
// The same elements with no history.
Tensor Detach(const Tensor& x);

}  // namespace weft
