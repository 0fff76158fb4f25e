// Exponentials, logarithms, roots and their kin.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/pointwise/elementary.cc"
#include <hwy/foreach_target.h>

#include "core/ops/definition.h"
#include "core/ops/math-inl.h"
#include "core/ops/pointwise/dtypes.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

void ExpKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Exp(d, x); });
}

void LogKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Log(d, x); });
}

void Log1pKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Log1p(d, x); });
}

void SqrtKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto, auto x) HWY_ATTR { return hn::Sqrt(x); });
}

void RsqrtKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return hn::Set(d, 1) / hn::Sqrt(x); });
}

void ReciprocalKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return hn::Set(d, 1) / x; });
}

void SinKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Sin(d, x); });
}

void CosKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Cos(d, x); });
}

void ErfKernel(const ops::Run& run) {
  MapFloats<1>(run, [](auto d, auto x) HWY_ATTR { return math::Erf(d, x); });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {
namespace {

enum class Keeps : uint8_t { kInput, kResult };

// `gradient` takes dy and what is kept.
Tensor Elementary(std::string_view op, ops::Kernel& kernel, const Tensor& x, Keeps keeps,
                  Tensor (*gradient)(const Tensor&, const Tensor&)) {
  const Tensor y = ops::Map(op, kernel, {x}, ops::PromotedToFloat(op, {x}));
  return ops::History(op, y).Wrt(x, gradient, keeps == Keeps::kInput ? x : y).Finish();
}

}  // namespace

HWY_EXPORT(ExpKernel);
Tensor Exp(const Tensor& x) {
  return Elementary("aten::exp", HWY_DYNAMIC_DISPATCH(ExpKernel), x, Keeps::kResult,
                    [](const Tensor& dy, const Tensor& y) { return dy * y; });
}
WEFT_OP(exp, "aten::exp(Tensor self) -> Tensor", Exp);

HWY_EXPORT(LogKernel);
Tensor Log(const Tensor& x) {
  return Elementary("aten::log", HWY_DYNAMIC_DISPATCH(LogKernel), x, Keeps::kInput,
                    [](const Tensor& dy, const Tensor& x) { return dy / x; });
}
WEFT_OP(log, "aten::log(Tensor self) -> Tensor", Log);

HWY_EXPORT(Log1pKernel);
Tensor Log1p(const Tensor& x) {
  return Elementary("aten::log1p", HWY_DYNAMIC_DISPATCH(Log1pKernel), x, Keeps::kInput,
                    [](const Tensor& dy, const Tensor& x) { return dy / (x + 1); });
}
WEFT_OP(log1p, "aten::log1p(Tensor self) -> Tensor", Log1p);

HWY_EXPORT(SqrtKernel);
Tensor Sqrt(const Tensor& x) {
  return Elementary("aten::sqrt", HWY_DYNAMIC_DISPATCH(SqrtKernel), x, Keeps::kResult,
                    [](const Tensor& dy, const Tensor& y) { return dy / (y * 2); });
}
WEFT_OP(sqrt, "aten::sqrt(Tensor self) -> Tensor", Sqrt);

HWY_EXPORT(RsqrtKernel);
Tensor Rsqrt(const Tensor& x) {
  return Elementary("aten::rsqrt", HWY_DYNAMIC_DISPATCH(RsqrtKernel), x, Keeps::kResult,
                    [](const Tensor& dy, const Tensor& y) { return dy * Pow(y, 3) * -0.5; });
}
WEFT_OP(rsqrt, "aten::rsqrt(Tensor self) -> Tensor", Rsqrt);

HWY_EXPORT(ReciprocalKernel);
Tensor Reciprocal(const Tensor& x) {
  return Elementary("aten::reciprocal", HWY_DYNAMIC_DISPATCH(ReciprocalKernel), x, Keeps::kResult,
                    [](const Tensor& dy, const Tensor& y) { return -dy * (y * y); });
}
WEFT_OP(reciprocal, "aten::reciprocal(Tensor self) -> Tensor", Reciprocal);

HWY_EXPORT(SinKernel);
Tensor Sin(const Tensor& x) {
  return Elementary("aten::sin", HWY_DYNAMIC_DISPATCH(SinKernel), x, Keeps::kInput,
                    [](const Tensor& dy, const Tensor& x) { return dy * Cos(x); });
}
WEFT_OP(sin, "aten::sin(Tensor self) -> Tensor", Sin);

HWY_EXPORT(CosKernel);
Tensor Cos(const Tensor& x) {
  return Elementary("aten::cos", HWY_DYNAMIC_DISPATCH(CosKernel), x, Keeps::kInput,
                    [](const Tensor& dy, const Tensor& x) { return -dy * Sin(x); });
}
WEFT_OP(cos, "aten::cos(Tensor self) -> Tensor", Cos);

HWY_EXPORT(ErfKernel);
Tensor Erf(const Tensor& x) {
  return Elementary("aten::erf", HWY_DYNAMIC_DISPATCH(ErfKernel), x, Keeps::kInput,
                    [](const Tensor& dy, const Tensor& x) {
                      return dy * Exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi);
                    });
}
WEFT_OP(erf, "aten::erf(Tensor self) -> Tensor", Erf);

}  // namespace weft
#endif
