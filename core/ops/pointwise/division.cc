// Rounded quotients, remainders and powers, for which processors have no vector instructions.

#include <cmath>

#include "core/ops/definition.h"
#include "core/ops/pointwise/dtypes.h"

namespace weft {
namespace {

template <class F>
void MapPairs(const ops::Run& run, F function) {
  ops::WithComputeType(run.dtype, [&]<class T>(T) {
    const auto* a = static_cast<const T*>(run.in[0]);
    const auto* b = static_cast<const T*>(run.in[1]);
    for (int64_t i = 0; i < run.count; ++i) static_cast<T*>(run.out)[i] = function(a[i], b[i]);
  });
}

// With the sign of `a`. The lowest int64 divided by -1 would trap.
template <class T>
T TruncRemainder(T a, T b) {
  if constexpr (std::integral<T>) {
    return b == -1 ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

template <class T>
T TruncQuotient(T a, T b) {
  if constexpr (std::integral<T>) {
    return b == -1 ? static_cast<T>(-static_cast<uint64_t>(a)) : a / b;
  } else {
    return std::trunc(a / b);
  }
}

template <class T>
bool RoundedUp(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

void TruncDivKernel(const ops::Run& run) {
  MapPairs(run, [](auto a, auto b) { return TruncQuotient(a, b); });
}

// For floats, by way of the exact remainder: a / b may round up to a whole number that is too
// large.
void FloorDivKernel(const ops::Run& run) {
  MapPairs(run, []<class T>(T a, T b) -> T {
    const T remainder = TruncRemainder(a, b);
    if constexpr (std::integral<T>) {
      return TruncQuotient(a, b) - RoundedUp(remainder, b);
    } else {
      if (b == 0) return a / b;
      const T quotient = std::round((a - remainder) / b) - RoundedUp(remainder, b);
      return quotient == 0 ? std::copysign(T{0}, a / b) : quotient;
    }
  });
}

void RemainderKernel(const ops::Run& run) {
  MapPairs(run, [](auto a, auto b) {
    const auto remainder = TruncRemainder(a, b);
    return RoundedUp(remainder, b) ? remainder + b : remainder;
  });
}

void FmodKernel(const ops::Run& run) {
  MapPairs(run, [](auto a, auto b) { return TruncRemainder(a, b); });
}

void PowKernel(const ops::Run& run) {
  MapPairs(run, []<class T>(T base, T exponent) -> T {
    if constexpr (std::integral<T>) {
      if (exponent < 0 && base != 1 && base != -1) return 0;
      uint64_t power = 1;
      uint64_t square = base;
      for (uint64_t bits = exponent; bits != 0; bits >>= 1, square *= square) {
        if (bits & 1) power *= square;
      }
      return static_cast<T>(power);
    } else {
      return std::pow(base, exponent);
    }
  });
}

Tensor Divide(std::string_view op, ops::Kernel kernel, const Operand& a, const Operand& b) {
  const DType dtype = ops::NotBool(op, {a, b});
  if (!IsFloating(dtype) && DenseBytes(a.shape(), dtype) > 0 &&
      Any(Eq(ops::TensorOf(b, dtype), 0)).Item() != 0) {
    ops::Reject(op, "integer division by zero");
  }
  return ops::MapWrapped(op, kernel, a, b, dtype);
}

Tensor Quotient(ops::Kernel kernel, const Operand& a, const Operand& b) {
  constexpr std::string_view kOp = "aten::div";
  return ops::History(kOp, Divide(kOp, kernel, a, b)).Wrt(a, ops::Zero).Wrt(b, ops::Zero).Finish();
}

Tensor DivideInMode(const Operand& a, const Operand& b, std::optional<std::string_view> mode) {
  if (mode && mode != "floor" && mode != "trunc") {
    ops::Reject("aten::div", "rounding_mode must be \"floor\" or \"trunc\", not \"%s\"", *mode);
  }
  return !mode ? Div(a, b) : mode == "floor" ? FloorDivide(a, b) : TruncDiv(a, b);
}

// The powers that models use most, by operators that are vectorised. Undefined for any other.
Tensor CommonPower(const Tensor& x, double exponent) {
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  if (exponent == 0.5) return Sqrt(x);
  if (exponent == -0.5) return Rsqrt(x);
  if (exponent == -1) return Reciprocal(x);
  return exponent == 1 ? Clone(x) : Tensor();
}

}  // namespace

Tensor FloorDivide(const Operand& a, const Operand& b) { return Quotient(FloorDivKernel, a, b); }
Tensor TruncDiv(const Operand& a, const Operand& b) { return Quotient(TruncDivKernel, a, b); }
WEFT_OP(div_Tensor_mode,
        "aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor",
        DivideInMode);
WEFT_OP(div_Scalar_mode,
        "aten::div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor",
        DivideInMode);
WEFT_OP(
    div__Tensor_mode,
    "aten::div_.Tensor_mode(Tensor(a!) self, Tensor other, *, str? rounding_mode) -> Tensor(a!)",
    ops::AsInPlace("aten::div_", DivideInMode));
WEFT_OP(floor_divide, "aten::floor_divide(Tensor self, Tensor other) -> Tensor", FloorDivide);
WEFT_OP(floor_divide_Scalar, "aten::floor_divide.Scalar(Tensor self, Scalar other) -> Tensor",
        FloorDivide);
WEFT_OP(floor_divide__Tensor,
        "aten::floor_divide_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)",
        ops::AsInPlace("aten::floor_divide_", FloorDivide));

Tensor Remainder(const Operand& a, const Operand& b) {
  constexpr std::string_view kOp = "aten::remainder";
  const auto wrt_b = [](const Tensor& dy, Operand a, Operand b) { return -dy * FloorDivide(a, b); };
  return ops::History(kOp, Divide(kOp, RemainderKernel, a, b))
      .Wrt(a, ops::Unchanged)
      .Wrt(b, wrt_b, a, b)
      .Finish();
}
WEFT_OP(remainder_Scalar, "aten::remainder.Scalar(Tensor self, Scalar other) -> Tensor", Remainder);
WEFT_OP(remainder_Tensor, "aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor", Remainder);
WEFT_OP(remainder__Scalar, "aten::remainder_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)",
        ops::AsInPlace("aten::remainder_", Remainder));
WEFT_OP(remainder__Tensor, "aten::remainder_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)",
        ops::AsInPlace("aten::remainder_", Remainder));

Tensor Fmod(const Operand& a, const Operand& b) {
  constexpr std::string_view kOp = "aten::fmod";
  const auto wrt_b = [](const Tensor& dy, Operand a, Operand b) { return -dy * TruncDiv(a, b); };
  return ops::History(kOp, Divide(kOp, FmodKernel, a, b))
      .Wrt(a, ops::Unchanged)
      .Wrt(b, wrt_b, a, b)
      .Finish();
}
WEFT_OP(fmod_Scalar, "aten::fmod.Scalar(Tensor self, Scalar other) -> Tensor", Fmod);
WEFT_OP(fmod_Tensor, "aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor", Fmod);

Tensor Pow(const Operand& base, const Operand& exponent) {
  constexpr std::string_view kOp = "aten::pow";
  const DType dtype = ops::CommonType(kOp, {base, exponent});
  if (exponent.tensor() == nullptr) {
    const double power = exponent.number().ToDouble();
    if (!IsFloating(dtype) && power < 0) ops::Reject(kOp, "integers have no power of %g", power);
    if (base.tensor() != nullptr && base.dtype() == dtype && dtype == ops::ComputeType(dtype)) {
      if (Tensor common = CommonPower(*base.tensor(), power); common.defined()) return common;
    } else if (base.tensor() != nullptr && ops::OnDevice(*base.tensor()) &&
               IsFloating(base.dtype())) {
      // The general kernel would take 16-bit floats through the host.
      const Tensor common = CommonPower(To(*base.tensor(), ops::ComputeType(dtype)), power);
      if (common.defined()) return To(common, dtype);
    }
  } else if (dtype == DType::kBool) {
    ops::RejectDType(kOp, dtype);
  }
  const Tensor y = exponent.tensor() == nullptr
                       ? ops::Map(kOp, PowKernel, {base, exponent}, dtype)
                       : ops::MapWrapped(kOp, PowKernel, base, exponent, dtype);
  // Where a formula would give 0 times infinity, the gradient is 0.
  const auto wrt_base = [](const Tensor& dy, Operand base, Operand exponent) {
    const Tensor power = ops::TensorOf(exponent, dy.dtype());
    if (exponent.tensor() == nullptr && power.Item() != 0)
      return dy * power * Pow(base, power.Item() - 1);
    return Where(Eq(power, 0), 0, dy * (power * Pow(base, power - 1)));
  };
  const auto wrt_exponent = [](const Tensor& dy, Operand base, Operand exponent, const Tensor& y) {
    const Tensor slope = y * Log(ops::TensorOf(base, y.dtype()));
    return dy * Where(LogicalAnd(Eq(base, 0), Ge(exponent, 0)), 0, slope);
  };
  return ops::History(kOp, y)
      .Wrt(base, wrt_base, base, exponent)
      .Wrt(exponent, wrt_exponent, base, exponent, y)
      .Finish();
}
WEFT_OP(pow_Tensor_Scalar, "aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", Pow);
WEFT_OP(pow_Tensor_Tensor, "aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", Pow);

}  // namespace weft
