// Scattering that combines the values which meet.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/definition.h"

namespace weft {
namespace {

constexpr std::string_view kOp = "aten::scatter_reduce";

template <class Element>
Element Combine(ScatterReduction reduction, Element a, Element b) {
  if (reduction == ScatterReduction::kProd) {
    // Integers wrap.
    using Wide = std::conditional_t<std::integral<Element>, uint64_t, Element>;
    return static_cast<Element>(static_cast<Wide>(a) * static_cast<Wide>(b));
  }
  if (std::isnan(b)) return b;
  return reduction == ScatterReduction::kMax ? std::max(a, b) : std::min(a, b);
}

// Products or extremes, with no history. All three are vectors, and `places` is within `x`.
Tensor Combined(ScatterReduction reduction, const Tensor& x, const Tensor& places,
                const Tensor& source) {
  const Tensor out = ops::OnHost("aten::scatter_reduce", x).DenseCopy();
  const Tensor values = source.On(Device()).Dense(), at = places.Dense();
  ops::WithComputeType(out.dtype(), [&]<class Element>(Element) {
    for (int64_t i = 0; i < at.numel(); ++i) {
      Element& total = out.data<Element>()[at.data<int64_t>()[i]];
      total = Combine(reduction, total, values.data<Element>()[i]);
    }
  });
  return To(out, x.device());
}

// Equal extremes share the gradient.
Tensor Extremes(ScatterReduction reduction, const Tensor& x, const Tensor& places,
                const Tensor& source) {
  const Tensor y = Combined(reduction, x, places, source);
  const auto gradients = [](const Tensor& dy, ops::History::Needed, const Tensor& x,
                            const Tensor& places, const Tensor& source, const Tensor& y) {
    const Tensor stayed = To(Eq(x, y), dy.dtype()),
                 won = To(Eq(source, Gather(y, 0, places)), dy.dtype());
    const Tensor shares = dy / ScatterAdd(stayed, 0, places, won);
    return std::array{stayed * shares, won * Gather(shares, 0, places)};
  };
  return ops::History(kOp, y).Jointly({&x, &source}, gradients, x, places, source, y).Finish();
}

// The gradient divides by the factors, so zeros are set apart. A lone one is multiplied in again.
Tensor Products(const Tensor& x, const Tensor& places, const Tensor& source) {
  if (!ops::IsRecorded(x, source)) return Combined(ScatterReduction::kProd, x, places, source);
  const Tensor x_is_zero = Eq(x, 0), source_is_zero = Eq(source, 0);
  const Tensor first = Where(x_is_zero, 1, x), rest = Where(source_is_zero, 1, source);
  const Tensor y = Combined(ScatterReduction::kProd, first, places, rest);
  const auto gradients = [](const Tensor& dy, ops::History::Needed, const Tensor& first,
                            const Tensor& places, const Tensor& rest, const Tensor& y) {
    return std::array{dy * y / first, Gather(dy * y, 0, places) / rest};
  };
  const Tensor count =
      ScatterAdd(To(x_is_zero, DType::kInt64), 0, places, To(source_is_zero, DType::kInt64));
  const Tensor zeros =
      ScatterAdd(Where(x_is_zero, x, 0), 0, places, Where(source_is_zero, source, 0));
  return ops::History(kOp, y).Jointly({&first, &rest}, gradients, first, places, rest, y).Finish() *
         Where(Eq(count, 1), zeros, Eq(count, 0));
}

// What leaves a value as it is.
Scalar NeutralFor(ScatterReduction reduction, DType compute) {
  if (reduction != ScatterReduction::kMax && reduction != ScatterReduction::kMin)
    return reduction == ScatterReduction::kProd ? 1 : 0;
  const bool lowest = reduction == ScatterReduction::kMax;
  if (IsFloating(compute)) return (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  return lowest ? std::numeric_limits<int64_t>::min() : std::numeric_limits<int64_t>::max();
}

Tensor ReduceByName(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                    std::string_view name, bool include_self) {
  // In the order of ScatterReduction.
  constexpr std::array<std::string_view, 5> kNames = {"sum", "mean", "prod", "amax", "amin"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    ops::Reject(kOp, "reduce must be sum, mean, prod, amax or amin, not \"%s\"", name);
  return ScatterReduce(x, dim, index, source, static_cast<ScatterReduction>(found - kNames.begin()),
                       include_self);
}

}  // namespace

Tensor ScatterReduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                     ScatterReduction reduction, bool include_self) {
  ops::ExpectDefined(kOp, x, index, source);
  ops::ExpectSameDType(kOp, x, source);
  if (index.numel() == 0) return ScatterAdd(x, dim, index, source);
  const DType compute = ops::ComputeType(x.dtype());
  // From here on everything is a vector.
  const Tensor places = Flatten(Gather(Reshape(Arange(0, x.numel()), x.shape()), dim, index));
  Tensor values = To(source, compute);
  if (values.rank() != index.rank() && values.numel() * index.numel() != 1) {
    ops::Reject(kOp, "the indices %s do not fit %s", Describe(index), Describe(source));
  }
  for (int64_t each = 0; each < std::min(values.rank(), index.rank()); ++each) {
    if (values.size(each) != index.size(each)) values = Narrow(values, each, 0, index.size(each));
  }
  values = Flatten(values);
  Tensor y = Flatten(To(x, compute));
  if (!include_self)
    y = Scatter(y, 0, places, Full(places.shape(), NeutralFor(reduction, compute), compute));
  if (reduction == ScatterReduction::kSum) {
    y = ScatterAdd(y, 0, places, values);
  } else if (reduction == ScatterReduction::kMean) {
    const Tensor counts =
        Maximum(ScatterAdd(FullLike(y, include_self), 0, places, OnesLike(values)), 1);
    const Tensor sums = ScatterAdd(y, 0, places, values);
    y = IsFloating(compute) ? sums / counts : FloorDivide(sums, counts);
  } else {
    y = reduction == ScatterReduction::kProd ? Products(y, places, values)
                                             : Extremes(reduction, y, places, values);
  }
  return To(Reshape(y, x.shape()), x.dtype());
}
WEFT_OP(scatter_reduce_two,
        "aten::scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, "
        "bool include_self=True) -> Tensor",
        ReduceByName);
WEFT_OP(scatter_reduce__two,
        "aten::scatter_reduce_.two(Tensor(a!) self, int dim, Tensor index, Tensor src, str reduce, "
        "*, bool include_self=True) -> Tensor(a!)",
        ops::AsInPlace("aten::scatter_reduce_", ReduceByName));

}  // namespace weft
