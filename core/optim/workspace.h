#pragma once

#include <vector>

#include "core/optim/algorithms.h"

namespace weft::optim {

// One parameter's step, in the form that the kernels need: dense arrays of float32 or float64.
// Those are the tensors themselves where possible, and otherwise copies of them or of the rows that
// a sparse gradient names.
class Workspace {
 public:
  // Does all the allocating. `state` is dense, of the compute type, and outlives this.
  Workspace(const Tensor& parameter, const Tensor& gradient, absl::Span<const Tensor> state);

  void Apply(const Rule& rule, int64_t step) const;

 private:
  Tensor Rows(const Tensor& whole) const;
  void PutRowsBack(const Tensor& rows, const Tensor& whole) const;

  Tensor parameter_;
  absl::Span<const Tensor> state_;
  // The parameter, contiguous.
  Tensor dense_;

  Tensor values_;
  Tensor gradient_;
  // For a sparse gradient only: which rows, and their copies. `narrow_rows_` has the parameter's
  // dtype.
  bool sparse_;
  std::vector<int64_t> places_;
  Tensor narrow_rows_;
  std::vector<Tensor> state_rows_;
};

}  // namespace weft::optim
