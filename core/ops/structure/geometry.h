#pragma once

// The arithmetic on shapes and strides that views share. Nothing here records a gradient, and
// whatever takes an `op` also rejects an undefined or a sparse tensor.

#include <bitset>
#include <cstdint>
#include <string_view>

#include "core/tensor/tensor.h"

namespace weft::ops {

// WrapDim() for an operator that cannot work on rank 0.
int64_t ExistingDim(std::string_view op, int64_t dim, const Tensor& x);
// The place of a dimension that is to be added to `x`.
int64_t NewDim(std::string_view op, int64_t dim, const Tensor& x);
// Rejects a dimension that is named twice.
std::bitset<kMaxRank> DistinctDims(std::string_view op, ShapeView dims, const Tensor& x);
// Throws OUT_OF_RANGE.
[[noreturn]] void RejectIndex(std::string_view op, int64_t index, const Tensor& x, int64_t dim);
// `index` counted from the front of dimension `dim`.
int64_t WrapIndex(std::string_view op, int64_t index, const Tensor& x, int64_t dim);

// `sizes` with `inserted` in place of [first, end).
Shape Spliced(ShapeView sizes, int64_t first, int64_t end, ShapeView inserted = {});

// Views of `x`, for arguments that are known to be in range.
Tensor Restrided(const Tensor& x, ShapeView shape, ShapeView strides, int64_t skipped = 0);
Tensor Narrowed(const Tensor& x, int64_t dim, int64_t first, int64_t length);
Tensor SliceAt(const Tensor& x, int64_t dim, int64_t index);

}  // namespace weft::ops
