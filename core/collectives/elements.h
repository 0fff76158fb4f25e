#pragma once

#include "core/collectives/reduce_op.h"
#include "core/tensor/tensor.h"

// What collectives do to dense tensors, taken as flat arrays. It all runs on the calling thread,
// which may be the one that reads the network; the operators might wait for helpers.
namespace weft::collectives {

struct Span {
  int64_t offset = 0;
  int64_t count = 0;
};

// A flat view.
Tensor Part(const Tensor& dense, Span span);
void CopyElements(const Tensor& from, const Tensor& to);

// What a reduction of `dtype` is carried in until it is complete: float32 for the 16-bit floats.
DType PartialDType(DType dtype);

// Writes `partial` combined with `own` to `out`, which may be `partial` itself. Each has the
// reduction's dtype or its PartialDType. A sum is then divided by `divisor`.
void Combine(ReduceOp op, const Tensor& partial, const Tensor& own, const Tensor& out, int divisor);

}  // namespace weft::collectives
