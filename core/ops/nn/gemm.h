#pragma once

// Products of batches of matrices: tensors of [batch..., rows, columns].

#include <initializer_list>
#include <string_view>

#include "core/ops/operand.h"

namespace weft::ops {

inline ShapeView BatchOf(const Tensor& x) { return x.shape().first(x.rank() - 2); }
// What the batch dimensions of all broadcast to.
Shape CommonBatch(std::string_view op, std::initializer_list<const Tensor*> tensors);
// `x` expanded to such a batch, with its history.
Tensor WithBatch(const Tensor& x, ShapeView batch);

// Each matrix transposed, with its history.
Tensor Flipped(const Tensor& x);

// Whether each matrix is the transpose of one with dense rows.
bool IsColumnMajor(const Tensor& x);

// `x` in its compute type and with dense rows or columns, copied only if need be.
Tensor ForGemm(const Tensor& x);

// A borrowed matrix of a compute type.
struct Matrix {
  // The `index`th of the flattened batch.
  static Matrix Of(const Tensor& x, int64_t index);

  // At most `count` rows or columns, from `first` on.
  Matrix Rows(int64_t first, int64_t count) const;
  Matrix Columns(int64_t first, int64_t count) const { return T().Rows(first, count).T(); }
  Matrix T() const { return {data, dtype, columns, rows, column_stride, row_stride}; }
  char* Row(int64_t row) const { return data + row * row_stride * ElementSize(dtype); }

  char* data;
  DType dtype;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

// Sets `out` to alpha * a * b, or adds that to it, on the calling thread. None is empty, `a` and
// `b` are parts of what ForGemm() gave, and `out` has dense rows.
void Gemm(const Matrix& a, const Matrix& b, Scalar alpha, const Matrix& out, bool accumulate);

// The same on several threads, for tensors with one batch shape and any layout or size. `out` is
// dense and of the compute type of the other two. Records no gradient.
void Gemm(const Tensor& a, const Tensor& b, Scalar alpha, const Tensor& out, bool accumulate);

}  // namespace weft::ops
