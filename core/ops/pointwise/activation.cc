// Activation functions, elementwise and along a dimension.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/pointwise/activation.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include <cmath>
#include <limits>

#include "core/ops/definition.h"
#include "core/ops/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

// Highway 1.0.3's Exp gives 0 for NaN, and for some large positive inputs too.
template <class D>
HWY_INLINE hn::Vec<D> ExpOfNonPositive(D d, hn::Vec<D> x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, x));
}

void ReluKernel(const ops::Run& run) {
  MapNumbers<1>(run,
                [](auto d, auto x) HWY_ATTR { return hn::IfThenZeroElse(x < hn::Zero(d), x); });
}

void ReluGradientKernel(const ops::Run& run) {
  MapFloats<2>(run, [](auto d, auto dy, auto y)
                        HWY_ATTR { return hn::IfThenZeroElse(y <= hn::Zero(d), dy); });
}

template <class D, class Element>
HWY_INLINE void LogSoftmaxRow(D d, const Element* x, Element* y, int64_t count) {
  auto peak = hn::Set(d, -std::numeric_limits<Element>::infinity());
  ForEachWindow(d, count,
                [&](auto at) HWY_ATTR { peak = hn::Max(peak, at.Pad(at.Load(x), peak)); });
  peak = hn::MaxOfLanes(d, peak);
  auto sum = hn::Zero(d);
  ForEachWindow(d, count, [&](auto at) HWY_ATTR {
    sum = sum + at.Pad(ExpOfNonPositive(d, at.Pad(at.Load(x), peak) - peak), hn::Zero(d));
  });
  const auto log_sum = hn::Set(d, std::log(hn::GetLane(hn::SumOfLanes(d, sum))));
  ForEachWindow(d, count, [&](auto at) HWY_ATTR { at.Store(at.Load(x) - peak - log_sum, y); });
}

void LogSoftmaxKernel(const Tensor& x, const Tensor& y, int64_t columns) {
  WithFloatTag(x.dtype(), [&](auto d) HWY_ATTR {
    const auto* in = x.data<hn::TFromD<decltype(d)>>();
    auto* out = y.data<hn::TFromD<decltype(d)>>();
    for (int64_t first = 0; first < x.numel(); first += columns) {
      LogSoftmaxRow(d, in + first, out + first, columns);
    }
  });
}

void LogSoftmaxGradientKernel(const ops::Run& run) {
  MapFloats<3>(run, [](auto d, auto dy, auto y, auto dy_sum)
                        HWY_ATTR { return dy - ExpOfNonPositive(d, y) * dy_sum; });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(ReluKernel);
HWY_EXPORT(ReluGradientKernel);
Tensor Relu(const Tensor& x) {
  static constexpr std::string_view kOp = "aten::relu";
  const DType dtype = ops::CommonType(kOp, {x});
  if (dtype == DType::kBool) ops::RejectDType(kOp, dtype);
  const Tensor y = ops::Map(kOp, HWY_DYNAMIC_DISPATCH(ReluKernel), {x}, dtype);
  const auto wrt_x = [](const Tensor& dy, const Tensor& y) {
    return ops::Map(kOp, HWY_DYNAMIC_DISPATCH(ReluGradientKernel), {dy, y}, y.dtype());
  };
  return ops::History(kOp, y).Wrt(x, wrt_x, y).Finish();
}
WEFT_OP(relu, "aten::relu(Tensor self) -> Tensor", Relu);

HWY_EXPORT(LogSoftmaxKernel);
HWY_EXPORT(LogSoftmaxGradientKernel);
Tensor LogSoftmax(const Tensor& x, int64_t dim, std::optional<DType> dtype) {
  static constexpr std::string_view kOp = "aten::log_softmax";
  ops::ExpectDefined(kOp, x);
  dim = ops::WrapDim(kOp, dim, x);
  if (dtype) return LogSoftmax(To(x, *dtype), dim);
  if (!IsFloating(x.dtype())) ops::RejectDType(kOp, x.dtype());
  const DType compute = ops::ComputeType(x.dtype());
  if (x.dtype() != compute) return To(LogSoftmax(x, dim, compute), x.dtype());
  if (dim < x.rank() - 1) {
    const Tensor swapped = LogSoftmax(Transpose(x, dim, -1), -1);
    return Clone(Transpose(swapped, dim, -1), MemoryFormat::kContiguous);
  }
  const Tensor y = Tensor::Empty(x.shape(), compute);
  const int64_t columns = ops::Axis(x.shape(), dim, dim).extent;
  HWY_DYNAMIC_DISPATCH(LogSoftmaxKernel)(ops::DenseAs(x, compute), y, columns);
  const auto wrt_x = [](const Tensor& dy, const Tensor& y) {
    return ops::Map(kOp, HWY_DYNAMIC_DISPATCH(LogSoftmaxGradientKernel),
                    {dy, y, Sum(dy, {-1}, /*keepdim=*/true)}, y.dtype());
  };
  return ops::History(kOp, y).Wrt(x, wrt_x, y).Finish();
}
WEFT_OP(log_softmax_int,
        "aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
        LogSoftmax);

}  // namespace weft
#endif
