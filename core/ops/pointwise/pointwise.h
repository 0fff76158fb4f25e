#pragma once

// Operators that work element by element.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/operand.h"

namespace weft {

// Arithmetic. Either operand may be a number.

// a + alpha * b.
Tensor Add(const Operand& a, const Operand& b, Scalar alpha = 1);
// a - alpha * b.
Tensor Sub(const Operand& a, const Operand& b, Scalar alpha = 1);
Tensor Mul(const Operand& a, const Operand& b);
Tensor MulInPlace(const Tensor& self, const Operand& other);
// True division: integers give float32.
Tensor Div(const Operand& a, const Operand& b);
Tensor Neg(const Tensor& x);
Tensor Eq(const Operand& a, const Operand& b);

inline Tensor operator+(const Operand& a, const Operand& b) { return Add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return Sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return Mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return Div(a, b); }
inline Tensor operator-(const Tensor& x) { return Neg(x); }

// Activations.

Tensor Relu(const Tensor& x);

}  // namespace weft
