#pragma once

#include "core/ops/operand.h"

namespace weft::ops {

// Sets `out` to alpha * a * b, or adds that to it. The matrices fit together and `out` is dense
// and of the compute type of the other two. Records no gradient.
void Gemm(const Tensor& a, const Tensor& b, Scalar alpha, const Tensor& out, bool accumulate);

// Whether the matrix is the transpose of one with dense rows.
bool IsColumnMajor(const Tensor& matrix);

}  // namespace weft::ops
