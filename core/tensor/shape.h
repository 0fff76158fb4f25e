#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/tensor/dtype.h"

namespace weft {

inline constexpr size_t kMaxRank = 64;

// Sizes or strides, in elements.
using Shape = absl::InlinedVector<int64_t, 4>;
using ShapeView = absl::Span<const int64_t>;

// "[2, 3]".
std::string ToString(ShapeView shape);

// The size of a dense tensor. Throws INVALID_ARGUMENT for a negative size, more than kMaxRank
// dimensions, or sizes whose product overflows.
size_t DenseBytes(ShapeView shape, DType dtype);

// Row-major strides, for a shape that DenseBytes accepts.
Shape DenseStrides(ShapeView shape);

}  // namespace weft
