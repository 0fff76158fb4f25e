#pragma once

// Operators that work element by element. An Operand may be a tensor or a number.

#include <cstdint>
#include <optional>

#include "core/ops/operand.h"

namespace weft {

// Arithmetic.

// a + alpha * b.
Tensor Add(const Operand& a, const Operand& b, Scalar alpha = 1);
// a - alpha * b.
Tensor Sub(const Operand& a, const Operand& b, Scalar alpha = 1);
Tensor Mul(const Operand& a, const Operand& b);
// True division: integers give float32.
Tensor Div(const Operand& a, const Operand& b);
Tensor Neg(const Tensor& x);

inline Tensor operator+(const Operand& a, const Operand& b) { return Add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return Sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return Mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return Div(a, b); }
inline Tensor operator-(const Tensor& x) { return Neg(x); }

Tensor AddInPlace(const Tensor& self, const Operand& other, Scalar alpha = 1);
Tensor SubInPlace(const Tensor& self, const Operand& other, Scalar alpha = 1);
Tensor MulInPlace(const Tensor& self, const Operand& other);
Tensor DivInPlace(const Tensor& self, const Operand& other);
// self += value * a * b, and self += value * a / b.
Tensor AddcmulInPlace(const Tensor& self, const Tensor& a, const Tensor& b, Scalar value = 1);
Tensor AddcdivInPlace(const Tensor& self, const Tensor& a, const Tensor& b, Scalar value = 1);
// self += weight * (end - self).
Tensor LerpInPlace(const Tensor& self, const Tensor& end, double weight);

Tensor Addcmul(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1);
Tensor Addcdiv(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1);
Tensor Lerp(const Tensor& start, const Tensor& end, const Operand& weight);

// Quotients rounded down and towards zero, and what the first leaves over.
Tensor FloorDivide(const Operand& a, const Operand& b);
Tensor TruncDiv(const Operand& a, const Operand& b);
Tensor Remainder(const Operand& a, const Operand& b);
// What TruncDiv() leaves over.
Tensor Fmod(const Operand& a, const Operand& b);
Tensor Pow(const Operand& base, const Operand& exponent);

// Elementary functions. Integers give float32.

Tensor Exp(const Tensor& x);
Tensor Log(const Tensor& x);
Tensor Log1p(const Tensor& x);
Tensor Sqrt(const Tensor& x);
Tensor Rsqrt(const Tensor& x);
Tensor Reciprocal(const Tensor& x);
Tensor Sin(const Tensor& x);
Tensor Cos(const Tensor& x);
Tensor Erf(const Tensor& x);
// x * log(y), which is 0 where x is.
Tensor Xlogy(const Operand& x, const Operand& y);

// These are not vectorised.
Tensor Expm1(const Tensor& x);
Tensor Exp2(const Tensor& x);
Tensor Log2(const Tensor& x);
Tensor Log10(const Tensor& x);
Tensor Erfc(const Tensor& x);
Tensor Tan(const Tensor& x);
Tensor Asin(const Tensor& x);
Tensor Acos(const Tensor& x);
Tensor Atan(const Tensor& x);
Tensor Atan2(const Tensor& y, const Tensor& x);
Tensor Sinh(const Tensor& x);
Tensor Cosh(const Tensor& x);
Tensor Asinh(const Tensor& x);
Tensor Acosh(const Tensor& x);
Tensor Atanh(const Tensor& x);

// Signs and rounding, which keep the dtype.

Tensor Abs(const Tensor& x);
Tensor Sign(const Tensor& x);
Tensor Floor(const Tensor& x);
Tensor Ceil(const Tensor& x);
Tensor Trunc(const Tensor& x);
// Halves go to the even neighbour.
Tensor Round(const Tensor& x);

// Tests, which give bools.

Tensor Eq(const Operand& a, const Operand& b);
Tensor Ne(const Operand& a, const Operand& b);
Tensor Lt(const Operand& a, const Operand& b);
Tensor Le(const Operand& a, const Operand& b);
Tensor Gt(const Operand& a, const Operand& b);
Tensor Ge(const Operand& a, const Operand& b);
Tensor IsNan(const Tensor& x);
Tensor IsInf(const Tensor& x);
Tensor IsFinite(const Tensor& x);
Tensor LogicalNot(const Tensor& x);
Tensor LogicalAnd(const Operand& a, const Operand& b);
Tensor LogicalOr(const Operand& a, const Operand& b);
Tensor LogicalXor(const Operand& a, const Operand& b);

// Of bools and integers.
Tensor BitwiseAnd(const Operand& a, const Operand& b);
Tensor BitwiseNot(const Tensor& x);
Tensor BitwiseOr(const Operand& a, const Operand& b);
Tensor BitwiseXor(const Operand& a, const Operand& b);
Tensor BitwiseLeftShift(const Operand& x, const Operand& count);
Tensor BitwiseRightShift(const Operand& x, const Operand& count);

// Choices. NaN wins every comparison.

Tensor Where(const Tensor& condition, const Operand& if_true, const Operand& if_false);
Tensor MaskedFill(const Tensor& x, const Tensor& mask, Scalar value);
Tensor MaskedFillInPlace(const Tensor& self, const Tensor& mask, Scalar value);
Tensor Maximum(const Operand& a, const Operand& b);
Tensor Minimum(const Operand& a, const Operand& b);
Tensor Clamp(const Tensor& x, std::optional<Scalar> min, std::optional<Scalar> max = {});
Tensor Hardtanh(const Tensor& x, Scalar min = -1, Scalar max = 1);
Tensor HardtanhInPlace(const Tensor& self, Scalar min = -1, Scalar max = 1);
// By default 0 for NaN, and the dtype's most extreme numbers for the infinities.
Tensor NanToNum(const Tensor& x, std::optional<double> nan = {},
                std::optional<double> positive_infinity = {},
                std::optional<double> negative_infinity = {});

// Activations.

enum class GeluForm : uint8_t { kExact, kTanh };

Tensor Relu(const Tensor& x);
Tensor ReluInPlace(const Tensor& self);
Tensor LeakyRelu(const Tensor& x, double negative_slope = 0.01);
Tensor Elu(const Tensor& x, double alpha = 1, double scale = 1, double input_scale = 1);
Tensor Hardsigmoid(const Tensor& x);
Tensor Hardswish(const Tensor& x);
Tensor Sigmoid(const Tensor& x);
Tensor Tanh(const Tensor& x);
Tensor Silu(const Tensor& x);
Tensor Gelu(const Tensor& x, GeluForm form = GeluForm::kExact);
// log(1 + exp(beta * x)) / beta, or x itself where beta * x is above `threshold`.
Tensor Softplus(const Tensor& x, double beta = 1, double threshold = 20);
Tensor Relu6(const Tensor& x);
Tensor Selu(const Tensor& x);
Tensor Mish(const Tensor& x);
Tensor LogSigmoid(const Tensor& x);
// The first half of `dim`, gated by the sigmoid of the second.
Tensor Glu(const Tensor& x, int64_t dim = -1);
// `slopes` has one element, or one for each channel.
Tensor Prelu(const Tensor& x, const Tensor& slopes);

}  // namespace weft
