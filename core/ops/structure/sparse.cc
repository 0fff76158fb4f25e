// Sparse tensors.

#include "core/tensor/sparse.h"

#include "core/autograd/autograd.h"
#include "core/ops/definition.h"

namespace weft {

Tensor ToDense(const Tensor& x) {
  if (!x.defined() || !x.is_sparse()) return x;
  const Tensor zeros = Zeros(x.shape(), x.dtype());
  return ops::History("aten::to_dense", AccumulateGradient(zeros, zeros, x.Alias()))
      .Wrt(x, ops::Unchanged)
      .Finish();
}

}  // namespace weft
