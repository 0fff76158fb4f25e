// Signs and rounding.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/pointwise/rounding.cc"
#include <hwy/foreach_target.h>

#include "core/ops/definition.h"
#include "core/ops/pointwise/dtypes.h"
#include "core/ops/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

void AbsKernel(const ops::Run& run) {
  MapNumbers<1>(run, [](auto, auto x) HWY_ATTR { return hn::Abs(x); });
}

void SignKernel(const ops::Run& run) {
  MapNumbers<1>(run, [](auto d, auto x) HWY_ATTR {
    return hn::IfThenElse(x < hn::Zero(d), hn::Set(d, -1),
                          hn::IfThenElseZero(x > hn::Zero(d), hn::Set(d, 1)));
  });
}

// Highway's portable versions go through int32, and so hold only for numbers that have a fraction.
template <class F>
HWY_INLINE void MapFractions(const ops::Run& run, F round) {
  MapFloats<1>(run, [&](auto d, auto x) HWY_ATTR {
    using Element = hn::TFromD<decltype(d)>;
    const auto has_fraction = hn::Abs(x) < hn::Set(d, 1 / std::numeric_limits<Element>::epsilon());
    return hn::IfThenElse(has_fraction, round(hn::IfThenElseZero(has_fraction, x)), x);
  });
}

void FloorKernel(const ops::Run& run) {
  MapFractions(run, [](auto x) HWY_ATTR { return hn::Floor(x); });
}

void CeilKernel(const ops::Run& run) {
  MapFractions(run, [](auto x) HWY_ATTR { return hn::Ceil(x); });
}

void RoundKernel(const ops::Run& run) {
  MapFractions(run, [](auto x) HWY_ATTR { return hn::Round(x); });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {
namespace {

Tensor Rounded(std::string_view op, ops::Kernel& kernel, const Tensor& x) {
  const DType dtype = ops::NotBool(op, {x});
  if (!IsFloating(dtype)) return Clone(x);
  return ops::History(op, ops::Map(op, kernel, {x}, dtype)).Wrt(x, ops::Zero).Finish();
}

}  // namespace

HWY_EXPORT(AbsKernel);
Tensor Abs(const Tensor& x) {
  constexpr std::string_view kOp = "aten::abs";
  return ops::History(kOp,
                      ops::Map(kOp, HWY_DYNAMIC_DISPATCH(AbsKernel), {x}, ops::NotBool(kOp, {x})))
      .Wrt(
          x, [](const Tensor& dy, const Tensor& x) { return dy * Sign(x); }, x)
      .Finish();
}
WEFT_OP(abs, "aten::abs(Tensor self) -> Tensor", Abs);

HWY_EXPORT(SignKernel);
Tensor Sign(const Tensor& x) {
  constexpr std::string_view kOp = "aten::sign";
  return ops::History(
             kOp, ops::Map(kOp, HWY_DYNAMIC_DISPATCH(SignKernel), {x}, ops::CommonType(kOp, {x})))
      .Wrt(x, ops::Zero)
      .Finish();
}
WEFT_OP(sign, "aten::sign(Tensor self) -> Tensor", Sign);

HWY_EXPORT(FloorKernel);
Tensor Floor(const Tensor& x) {
  return Rounded("aten::floor", HWY_DYNAMIC_DISPATCH(FloorKernel), x);
}
WEFT_OP(floor, "aten::floor(Tensor self) -> Tensor", Floor);

HWY_EXPORT(CeilKernel);
Tensor Ceil(const Tensor& x) { return Rounded("aten::ceil", HWY_DYNAMIC_DISPATCH(CeilKernel), x); }
WEFT_OP(ceil, "aten::ceil(Tensor self) -> Tensor", Ceil);

HWY_EXPORT(RoundKernel);
Tensor Round(const Tensor& x) {
  return Rounded("aten::round", HWY_DYNAMIC_DISPATCH(RoundKernel), x);
}
WEFT_OP(round, "aten::round(Tensor self) -> Tensor", Round);

}  // namespace weft
#endif
