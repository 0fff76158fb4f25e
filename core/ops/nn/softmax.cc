// Operators that normalise exponentials along a dimension.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/nn/softmax.cc"
#include <hwy/foreach_target.h>

#include "core/ops/definition.h"
#include "core/ops/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

template <class D, class Element>
HWY_INLINE void LogSoftmaxRow(D d, const Element* x, Element* y, int64_t count) {
  auto peak = hn::Set(d, -std::numeric_limits<Element>::infinity());
  ForEachWindow(d, count,
                [&](auto at) HWY_ATTR { peak = hn::Max(peak, at.Pad(at.Load(x), peak)); });
  peak = hn::MaxOfLanes(d, peak);
  auto sum = hn::Zero(d);
  ForEachWindow(d, count, [&](auto at) HWY_ATTR {
    sum = sum + at.Pad(math::Exp(d, at.Pad(at.Load(x), peak) - peak), hn::Zero(d));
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
                        HWY_ATTR { return dy - math::Exp(d, y) * dy_sum; });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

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
    const Tensor total = Sum(dy, {-1}, /*keepdim=*/true);
    if (autograd::IsRecording()) return dy - Exp(y) * total;
    return ops::Map(kOp, HWY_DYNAMIC_DISPATCH(LogSoftmaxGradientKernel), {dy, y, total}, y.dtype());
  };
  return ops::History(kOp, y).Wrt(x, wrt_x, y).Finish();
}
WEFT_OP(log_softmax_int,
        "aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
        LogSoftmax);

}  // namespace weft
#endif
