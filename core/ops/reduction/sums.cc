// Operators that collapse dimensions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/reduction/sums.cc"
#include <hwy/foreach_target.h>

#include <bitset>
#include <cmath>

#include "core/ops/definition.h"
#include "core/ops/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

// The lanewise sum of one window of `count` rows that are `stride` apart. Halving keeps the
// rounding error of a long sum logarithmic, and four totals hide the latency of an addition.
template <class D, bool kWhole>
hn::Vec<D> SumRows(Window<D, kWhole> at, const hn::TFromD<D>* rows, int64_t count, int64_t stride) {
  constexpr int64_t kLongestPlainSum = 256;
  if (count > kLongestPlainSum) {
    const int64_t half = count / 2;
    return SumRows(at, rows, half, stride) +
           SumRows(at, rows + half * stride, count - half, stride);
  }
  auto a = hn::Zero(D()), b = a, c = a, d = a;
  int64_t row = 0;
  for (; row + 4 <= count; row += 4) {
    a = a + at.Load(rows + row * stride);
    b = b + at.Load(rows + (row + 1) * stride);
    c = c + at.Load(rows + (row + 2) * stride);
    d = d + at.Load(rows + (row + 3) * stride);
  }
  for (; row < count; ++row) a = a + at.Load(rows + row * stride);
  return (a + b) + (c + d);
}

template <class D>
HWY_INLINE hn::TFromD<D> SumArray(D d, const hn::TFromD<D>* array, int64_t count) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t rest = count % lanes;
  auto sum = Window<D, false>{count - rest, static_cast<size_t>(rest)}.Load(array);
  if (count >= lanes) sum = sum + SumRows(Window<D, true>{}, array, count / lanes, lanes);
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

void SumKernel(const Tensor& x, const Tensor& sums, const ops::Axis& axis) {
  WithTag(x.dtype(), [&](auto d) HWY_ATTR {
    const auto* in = x.data<hn::TFromD<decltype(d)>>();
    auto* out = sums.data<hn::TFromD<decltype(d)>>();
    for (int64_t i = 0; i < axis.outer; ++i, in += axis.extent * axis.inner, out += axis.inner) {
      if (axis.inner == 1) {
        *out = SumArray(d, in, axis.extent);
      } else {
        ForEachWindow(d, axis.inner, [&](auto at) HWY_ATTR {
          at.Store(SumRows(at, in, axis.extent, axis.inner), out);
        });
      }
    }
  });
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

HWY_EXPORT(SumKernel);

namespace {

// Which dimensions a reduction collapses, and the shapes that leaves.
struct Collapse {
  Collapse(std::string_view op, const Tensor& x, ShapeView dims, bool keepdim) {
    if (dims.empty()) reduced.set();
    for (const int64_t given : dims) {
      const int64_t dim = ops::WrapDim(op, given, x);
      if (reduced[dim]) ops::Reject(op, "dimension %d is repeated in %s", dim, ToString(dims));
      reduced.set(dim);
    }
    for (int64_t dim = 0; dim < x.rank(); ++dim) {
      if (reduced[dim]) count *= x.shape()[dim];
      kept_shape.push_back(reduced[dim] ? 1 : x.shape()[dim]);
      if (keepdim || !reduced[dim]) result_shape.push_back(kept_shape.back());
    }
  }

  std::bitset<kMaxRank> reduced;
  // How many elements make each result.
  int64_t count = 1;
  // With a 1 for each collapsed dimension.
  Shape kept_shape;
  Shape result_shape;
};

// `x` is dense and of a compute type. Each pass sums one group of adjacent dimensions.
Tensor SumDense(Tensor x, const Collapse& collapse) {
  Shape shape = ops::ShapeOf(x);
  for (int64_t last = std::ssize(shape) - 1;;) {
    while (last >= 0 && !collapse.reduced[last]) --last;
    int64_t first = last;
    while (first > 0 && collapse.reduced[first - 1]) --first;
    const ops::Axis axis(shape, first, last);
    for (; last >= std::max<int64_t>(first, 0); --last) shape[last] = 1;
    const bool done = shape == collapse.kept_shape;
    Tensor sums = Tensor::Empty(done ? collapse.result_shape : shape, x.dtype());
    if (sums.numel() > 0) HWY_DYNAMIC_DISPATCH(SumKernel)(x, sums, axis);
    if (done) return sums;
    x = std::move(sums);
  }
}

// The sums in the compute type, so that a narrow result is rounded only once.
Tensor WideSum(std::string_view op, const Tensor& x, const Collapse& collapse) {
  const auto wrt_x = [kept = collapse.kept_shape, shape = ops::ShapeOf(x)](const Tensor& dy) {
    return Expand(Reshape(dy, kept), shape);
  };
  return ops::History(op, SumDense(ops::DenseAs(x, ops::ComputeType(x.dtype())), collapse))
      .Wrt(x, wrt_x)
      .Finish();
}

template <class Element>
int64_t IndexOfMaximum(const Element* values, int64_t count, int64_t stride) {
  int64_t best = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (std::isnan(values[i * stride])) return i;
    if (values[i * stride] > values[best * stride]) best = i;
  }
  return best;
}

// A schema's `int[1]? dim`.
using OptionalDims = std::optional<Shape>;
ShapeView DimsOrAll(const OptionalDims& dims) { return dims ? *dims : ShapeView(); }

}  // namespace

Tensor Sum(const Tensor& x, ShapeView dims, bool keepdim, std::optional<DType> dtype) {
  constexpr std::string_view kOp = "aten::sum";
  ops::ExpectDefined(kOp, x);
  const Tensor sums = WideSum(kOp, dtype ? To(x, *dtype) : x, Collapse(kOp, x, dims, keepdim));
  return To(sums, dtype.value_or(IsFloating(x.dtype()) ? x.dtype() : DType::kInt64));
}
WEFT_OP(sum, "aten::sum(Tensor self, *, ScalarType? dtype=None) -> Tensor",
        [](const Tensor& x, std::optional<DType> dtype) { return Sum(x, {}, false, dtype); });
WEFT_OP(sum_dim_IntList,
        "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, "
        "ScalarType? dtype=None) -> Tensor",
        [](const Tensor& x, const OptionalDims& dims, bool keepdim, std::optional<DType> dtype) {
          return Sum(x, DimsOrAll(dims), keepdim, dtype);
        });

Tensor Mean(const Tensor& x, ShapeView dims, bool keepdim, std::optional<DType> dtype) {
  constexpr std::string_view kOp = "aten::mean";
  ops::ExpectDefined(kOp, x);
  const DType result = dtype.value_or(x.dtype());
  if (!IsFloating(result)) ops::RejectDType(kOp, result);
  const Collapse collapse(kOp, x, dims, keepdim);
  return To(WideSum(kOp, To(x, ops::ComputeType(result)), collapse) / collapse.count, result);
}
WEFT_OP(mean, "aten::mean(Tensor self, *, ScalarType? dtype=None) -> Tensor",
        [](const Tensor& x, std::optional<DType> dtype) { return Mean(x, {}, false, dtype); });
WEFT_OP(mean_dim,
        "aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, "
        "ScalarType? dtype=None) -> Tensor",
        [](const Tensor& x, const OptionalDims& dims, bool keepdim, std::optional<DType> dtype) {
          return Mean(x, DimsOrAll(dims), keepdim, dtype);
        });

Tensor Argmax(const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  constexpr std::string_view kOp = "aten::argmax";
  ops::ExpectDefined(kOp, x);
  if (x.dtype() == DType::kBool) ops::RejectDType(kOp, x.dtype());
  const Collapse collapse(kOp, x, dim ? ShapeView(&*dim, 1) : ShapeView(), keepdim);
  if (collapse.count == 0) ops::Reject(kOp, "%s has no elements to choose from", Describe(x));
  const int64_t first = dim ? ops::WrapDim(kOp, *dim, x) : 0;
  const ops::Axis axis(x.shape(), first, dim ? first : x.rank() - 1);
  const Tensor dense = ops::DenseAs(x, ops::ComputeType(x.dtype()));
  Tensor indices = Tensor::Empty(collapse.result_shape, DType::kInt64);
  auto* out = indices.data<int64_t>();
  ops::WithComputeType(x.dtype(), [&]<class Element>(Element) {
    const Element* in = dense.data<Element>();
    for (int64_t i = 0; i < indices.numel(); ++i) {
      const int64_t start = i / axis.inner * axis.extent * axis.inner + i % axis.inner;
      out[i] = IndexOfMaximum(in + start, axis.extent, axis.inner);
    }
  });
  return indices;
}
WEFT_OP(argmax, "aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor", Argmax);

}  // namespace weft
#endif
