// Elementwise arithmetic and comparison.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/pointwise/arithmetic.cc"
#include <hwy/foreach_target.h>

#include "core/ops/definition.h"
#include "core/ops/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

void AddKernel(const ops::Run& run) {
  MapNumbers<2, 1>(run, [](auto, auto a, auto b, auto alpha) HWY_ATTR { return a + alpha * b; });
}

void SubKernel(const ops::Run& run) {
  MapNumbers<2, 1>(run, [](auto, auto a, auto b, auto alpha) HWY_ATTR { return a - alpha * b; });
}

void MulKernel(const ops::Run& run) {
  MapNumbers<2>(run, [](auto, auto a, auto b) HWY_ATTR { return a * b; });
}

void DivKernel(const ops::Run& run) {
  MapFloats<2>(run, [](auto, auto a, auto b) HWY_ATTR { return a / b; });
}

void NegKernel(const ops::Run& run) {
  MapNumbers<1>(run, [](auto, auto x) HWY_ATTR { return hn::Neg(x); });
}

void EqKernel(const ops::Run& run) {
  MapNumbers<2>(run, [](auto d, auto a, auto b)
                         HWY_ATTR { return hn::IfThenElseZero(a == b, hn::Set(d, 1)); });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {
namespace {

void CheckAlpha(std::string_view op, Scalar alpha, DType common) {
  const bool fits = alpha.dtype() == DType::kInt64 ||
                    (alpha.dtype() == DType::kBool ? common == DType::kBool : IsFloating(common));
  if (!fits) {
    ops::Reject(op, "a %s alpha cannot scale %s", DTypeName(alpha.dtype()), DTypeName(common));
  }
}

// Kernels hold narrow dtypes in wider ones, where 0.1 differs from the float16 nearest to it. So
// a comparison first rounds its operands.
Tensor Compare(std::string_view op, ops::Kernel& kernel, const Operand& a, const Operand& b) {
  const DType common = ops::CommonType(op, {a, b});
  if (common == ops::ComputeType(common))
    return ops::Map(op, kernel, {a, b}, common, {.result = DType::kBool});
  const auto rounded = [common](const Operand& operand) {
    if (operand.tensor() != nullptr && operand.dtype() == common) return *operand.tensor();
    Tensor copy = Tensor::Empty(operand.shape(), common);
    ops::CopyInto(copy, operand);
    return copy;
  };
  return ops::Map(op, kernel, {rounded(a), rounded(b)}, common, {.result = DType::kBool});
}

}  // namespace

HWY_EXPORT(AddKernel);
Tensor Add(const Operand& a, const Operand& b, Scalar alpha) {
  constexpr std::string_view kOp = "aten::add";
  const DType dtype = ops::CommonType(kOp, {a, b});
  CheckAlpha(kOp, alpha, dtype);
  return ops::History(kOp, ops::Map(kOp, HWY_DYNAMIC_DISPATCH(AddKernel), {a, b}, dtype,
                                    {.constants = {alpha, 0, 0}}))
      .Wrt(a, ops::Unchanged)
      .Wrt(b, [alpha](const Tensor& dy) { return ops::Scaled(dy, alpha.ToDouble()); })
      .Finish();
}
WEFT_OP(add_Tensor, "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
        Add);
WEFT_OP(add_Scalar, "aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", Add);

HWY_EXPORT(SubKernel);
Tensor Sub(const Operand& a, const Operand& b, Scalar alpha) {
  constexpr std::string_view kOp = "aten::sub";
  const DType dtype = ops::CommonType(kOp, {a, b});
  if (a.dtype() == DType::kBool || b.dtype() == DType::kBool) ops::RejectDType(kOp, DType::kBool);
  CheckAlpha(kOp, alpha, dtype);
  return ops::History(kOp, ops::Map(kOp, HWY_DYNAMIC_DISPATCH(SubKernel), {a, b}, dtype,
                                    {.constants = {alpha, 0, 0}}))
      .Wrt(a, ops::Unchanged)
      .Wrt(b, [alpha](const Tensor& dy) { return dy * -alpha.ToDouble(); })
      .Finish();
}
WEFT_OP(sub_Tensor, "aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
        Sub);
WEFT_OP(sub_Scalar, "aten::sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", Sub);

HWY_EXPORT(MulKernel);
static Tensor Multiply(std::string_view op, const Operand& a, const Operand& b,
                       const Tensor* into) {
  const DType dtype = ops::CommonType(op, {a, b});
  return ops::History(op,
                      ops::Map(op, HWY_DYNAMIC_DISPATCH(MulKernel), {a, b}, dtype, {.into = into}))
      .Wrt(a, Mul, b)
      .Wrt(b, Mul, a)
      .Finish();
}

Tensor MulInPlace(const Tensor& self, const Operand& other) {
  constexpr std::string_view kOp = "aten::mul_";
  return ops::InPlace(kOp, self, {other}, [&](const Tensor& x, const Tensor* into) {
    return Multiply(kOp, x, other, into);
  });
}
WEFT_OP(mul__Tensor, "aten::mul_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", MulInPlace);
WEFT_OP(mul__Scalar, "aten::mul_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)", MulInPlace);

Tensor Mul(const Operand& a, const Operand& b) { return Multiply("aten::mul", a, b, nullptr); }
WEFT_OP(mul_Tensor, "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor", Mul);
WEFT_OP(mul_Scalar, "aten::mul.Scalar(Tensor self, Scalar other) -> Tensor", Mul);

HWY_EXPORT(DivKernel);
Tensor Div(const Operand& a, const Operand& b) {
  constexpr std::string_view kOp = "aten::div";
  const DType common = ops::CommonType(kOp, {a, b});
  const DType dtype = IsFloating(common) ? common : DType::kFloat32;
  const auto wrt_b = [](const Tensor& dy, Operand a, Operand b) { return -dy * (a / b / b); };
  return ops::History(kOp, ops::Map(kOp, HWY_DYNAMIC_DISPATCH(DivKernel), {a, b}, dtype))
      .Wrt(a, Div, b)
      .Wrt(b, wrt_b, a, b)
      .Finish();
}
WEFT_OP(div_Tensor, "aten::div.Tensor(Tensor self, Tensor other) -> Tensor", Div);
WEFT_OP(div_Scalar, "aten::div.Scalar(Tensor self, Scalar other) -> Tensor", Div);

HWY_EXPORT(NegKernel);
Tensor Neg(const Tensor& x) {
  constexpr std::string_view kOp = "aten::neg";
  const DType dtype = ops::CommonType(kOp, {x});
  if (dtype == DType::kBool) ops::RejectDType(kOp, dtype);
  return ops::History(kOp, ops::Map(kOp, HWY_DYNAMIC_DISPATCH(NegKernel), {x}, dtype))
      .Wrt(x, Neg)
      .Finish();
}
WEFT_OP(neg, "aten::neg(Tensor self) -> Tensor", Neg);

HWY_EXPORT(EqKernel);
Tensor Eq(const Operand& a, const Operand& b) {
  return Compare("aten::eq", HWY_DYNAMIC_DISPATCH(EqKernel), a, b);
}
WEFT_OP(eq_Tensor, "aten::eq.Tensor(Tensor self, Tensor other) -> Tensor", Eq);
WEFT_OP(eq_Scalar, "aten::eq.Scalar(Tensor self, Scalar other) -> Tensor", Eq);

}  // namespace weft
#endif
