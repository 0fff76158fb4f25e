#pragma once

#include "core/tensor/tensor.h"

// Sparse tensors in coordinate form. Nothing here records a gradient.
namespace weft {

// Entry `i` adds `values[i]` at the place whose leading coordinates are column `i` of `indices`.
// Both are dense, and no other tensor can change `indices`, which is known to be in range.
struct SparseParts {
  // int64 [sparse dimensions, entries].
  Tensor indices;
  // [entries, the other dimensions...].
  Tensor values;
  // Whether the places are in ascending order, and none occurs twice.
  bool coalesced = false;

  int64_t entries() const { return indices.shape()[1]; }
  int64_t sparse_rank() const { return indices.shape()[0]; }
};

// Checks the parts, including a claim that they are `coalesced`. Copies `indices`, and shares
// `values` if that is contiguous.
Tensor SparseCoo(const Tensor& indices, const Tensor& values, ShapeView shape,
                 bool coalesced = false);

// For each entry, the row-major number of its place among the sparse dimensions.
std::vector<int64_t> PlacesOf(const Tensor& sparse);

// The sum of two sparse tensors of one shape and dtype, as all the entries of both.
Tensor JoinSparse(const Tensor& a, const Tensor& b);

}  // namespace weft
