// Operators that normalise exponentials along a dimension.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/nn/softmax.cc"
#include "core/ops/nn/softmax.h"

#include <hwy/foreach_target.h>

#include "core/ops/definition.h"
#include "core/ops/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

// `walk(body)` calls `body` with the windows of one dense line if kDense, and otherwise with those
// of a line in each lane.
template <bool kDense, class D, class Walk>
HWY_INLINE void SoftmaxLine(D d, const ops::SoftmaxLines& lines, Walk walk, int64_t offset) {
  using Element = hn::TFromD<D>;
  const auto* in = reinterpret_cast<const Element*>(lines.in) + offset;
  auto* out = reinterpret_cast<Element*>(lines.out) + offset;
  const bool log = lines.form == ops::SoftmaxForm::kLog;
  const auto zero = hn::Zero(d);
  const auto sum_of = [&](auto term) HWY_ATTR {
    auto sum = zero;
    walk([&](auto at) HWY_ATTR { sum = sum + at.Pad(term(at), zero); });
    return kDense ? hn::SumOfLanes(d, sum) : sum;
  };
  const auto store = [&](auto value)
                         HWY_ATTR { walk([&](auto at) HWY_ATTR { at.Store(value(at), out); }); };

  if (lines.dy != nullptr) {
    const auto* dy = reinterpret_cast<const Element*>(lines.dy) + offset;
    if (log) {
      const auto sum = sum_of([&](auto at) HWY_ATTR { return at.Load(dy); });
      return store([&](auto at) HWY_ATTR { return at.Load(dy) - math::Exp(d, at.Load(in)) * sum; });
    }
    const auto sum = sum_of([&](auto at) HWY_ATTR { return at.Load(dy) * at.Load(in); });
    return store([&](auto at) HWY_ATTR { return at.Load(in) * (at.Load(dy) - sum); });
  }

  const bool masked = lines.form == ops::SoftmaxForm::kMasked;
  using Limits = std::numeric_limits<Element>;
  auto peak = hn::Set(d, masked ? Limits::lowest() : -Limits::infinity());
  walk([&](auto at) HWY_ATTR { peak = hn::Max(peak, at.Pad(at.Load(in), peak)); });
  if (kDense) peak = hn::MaxOfLanes(d, peak);
  const auto sum = sum_of([&](auto at) HWY_ATTR {
    const auto power = math::Exp(d, at.Pad(at.Load(in), peak) - peak);
    if (!log) at.Store(power, out);
    return power;
  });
  if (log) {
    const auto log_sum = kDense ? hn::Set(d, std::log(hn::GetLane(sum))) : math::Log(d, sum);
    return store([&](auto at) HWY_ATTR { return at.Load(in) - peak - log_sum; });
  }
  const auto scale = hn::IfThenZeroElse(sum == zero, hn::Set(d, 1) / sum);
  store([&](auto at) HWY_ATTR { return at.Load(out) * scale; });
}

// Takes only the first `width` of each slice's `inner` lines.
void SoftmaxKernel(const ops::SoftmaxLines& lines, int64_t width) {
  const int64_t extent = lines.extent, inner = lines.inner;
  WithFloatTag(lines.dtype, [&](auto d) HWY_ATTR {
    for (int64_t slice = 0; slice < lines.outer; ++slice) {
      const int64_t offset = slice * extent * inner;
      if (inner == 1) {
        SoftmaxLine<true>(
            d, lines, [=](auto body) HWY_ATTR { ForEachWindow(d, extent, body); }, offset);
        continue;
      }
      ForEachWindow(d, width, [&](auto top) HWY_ATTR {
        const auto walk = [=](auto body) HWY_ATTR {
          auto at = top;
          for (int64_t i = 0; i < extent; ++i, at.first += inner) body(at);
        };
        SoftmaxLine<false>(d, lines, walk, offset);
      });
    }
  });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(SoftmaxKernel);

namespace {

using ops::SoftmaxForm;

// The forward pass of `in`, or if `dy` is defined the gradient at the result `in`.
Tensor OverLines(SoftmaxForm form, const Tensor& in, const Tensor& dy, int64_t dim) {
  constexpr int64_t kThreadElements = 1 << 15, kBand = 256;
  const DType compute = ops::ComputeType(in.dtype());
  if (in.numel() == 0) return Tensor::Empty(in.shape(), in.dtype());
  const Tensor out = Tensor::Empty(in.shape(), compute);
  const Tensor dense = ops::DenseAs(in, compute);
  const Tensor dense_dy = dy.defined() ? ops::DenseAs(dy, compute) : dy;
  const ops::Axis axis(in.shape(), dim, dim);
  const int64_t bands = (axis.inner + kBand - 1) / kBand;
  const auto run = [&](int64_t slice, int64_t slices, int64_t column) {
    const auto bytes = (slice * axis.extent * axis.inner + column) * ElementSize(compute);
    const ops::SoftmaxLines lines{.form = form,
                                  .dtype = compute,
                                  .outer = slices,
                                  .extent = axis.extent,
                                  .inner = axis.inner,
                                  .in = dense.raw_data() + bytes,
                                  .dy = dy.defined() ? dense_dy.raw_data() + bytes : nullptr,
                                  .out = out.raw_data() + bytes};
    HWY_DYNAMIC_DISPATCH(SoftmaxKernel)(lines, std::min(kBand, axis.inner - column));
  };
  const int64_t grain = 1 + kThreadElements / (axis.extent * std::min(kBand, axis.inner));
  ParallelFor(axis.outer * bands, grain, [&](int64_t first, int64_t end) {
    if (bands == 1) return run(first, end - first, 0);
    for (int64_t i = first; i < end; ++i) run(i / bands, 1, i % bands * kBand);
  });
  return ops::DenseAs(out, in.dtype());
}

Tensor InDType(std::string_view op, SoftmaxForm form, const Tensor& x, int64_t dim,
               std::optional<DType> dtype) {
  ops::ExpectDefined(op, x);
  return ops::SoftmaxOfForm(op, form, dtype ? To(x, *dtype) : x, dim);
}

auto WithoutWidening(std::string_view op, SoftmaxForm form) {
  return [=](const Tensor& x, int64_t dim, bool half_to_float) {
    if (half_to_float) ops::Reject(op, "half_to_float must be false on the CPU");
    return InDType(op, form, x, dim, {});
  };
}

}  // namespace

void ops::RunSoftmax(const SoftmaxLines& lines) {
  HWY_DYNAMIC_DISPATCH(SoftmaxKernel)(lines, lines.inner);
}

Tensor ops::SoftmaxOfForm(std::string_view op, SoftmaxForm form, const Tensor& x, int64_t dim) {
  dim = WrapDim(op, dim, x);
  if (!IsFloating(x.dtype()) && x.numel() != 0) RejectDType(op, x.dtype());
  const auto wrt_x = [form, dim](const Tensor& dy, const Tensor& y) {
    if (!autograd::IsRecording()) return OverLines(form, y, dy, dim);
    if (form == SoftmaxForm::kLog) return dy - Exp(y) * Sum(dy, {dim}, /*keepdim=*/true);
    return y * (dy - Sum(dy * y, {dim}, /*keepdim=*/true));
  };
  const Tensor y = OverLines(form, x, {}, dim);
  return History(op, y).Wrt(x, wrt_x, y).Finish();
}

Tensor Softmax(const Tensor& x, int64_t dim, std::optional<DType> dtype) {
  return InDType("aten::softmax", SoftmaxForm::kPlain, x, dim, dtype);
}
WEFT_OP(softmax_int, "aten::softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
        Softmax);
WEFT_OP(_softmax, "aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
        WithoutWidening("aten::_softmax", SoftmaxForm::kPlain));

Tensor LogSoftmax(const Tensor& x, int64_t dim, std::optional<DType> dtype) {
  return InDType("aten::log_softmax", SoftmaxForm::kLog, x, dim, dtype);
}
WEFT_OP(log_softmax_int,
        "aten::log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
        LogSoftmax);
WEFT_OP(_log_softmax, "aten::_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
        WithoutWidening("aten::_log_softmax", SoftmaxForm::kLog));

}  // namespace weft
#endif
