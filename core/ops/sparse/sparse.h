#pragma once

// Sparse tensors in coordinate form, as the gradients of embeddings are. Add() and AddInPlace()
// take them too; every other operator refuses one.

#include "core/ops/operand.h"

namespace weft {

// `indices` is int64 [sparse dimensions, entries], and `values` [entries, the other dimensions...].
// A place may occur more than once, and its values then add up.
Tensor SparseCooTensor(const Tensor& indices, const Tensor& values, ShapeView shape);

// The same sum with each place once, in ascending order.
Tensor Coalesce(const Tensor& x);
bool IsCoalesced(const Tensor& x);

// Copies of the parts. Only the values of a coalesced tensor have a gradient.
Tensor SparseIndices(const Tensor& x);
Tensor SparseValues(const Tensor& x);

// A tensor that is not sparse comes back as it is.
Tensor ToDense(const Tensor& x);

namespace ops {

// a + alpha * b, where either is sparse. It is sparse if both are. `into` is as for InPlace().
Tensor AddSparse(std::string_view op, const Tensor& a, const Tensor& b, Scalar alpha,
                 const Tensor* into);

}  // namespace ops
}  // namespace weft
