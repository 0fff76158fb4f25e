// Copies, which may change the dtype or the order of the elements in memory.

#include <algorithm>
#include <numeric>

#include "core/ops/definition.h"

namespace weft {
namespace {

// The dimensions of `x`, from the one that `format` lays out outermost.
Shape DimOrder(std::string_view op, const Tensor& x, MemoryFormat format) {
  Shape order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  if (format == MemoryFormat::kPreserve) {
    // A broadcast dimension has no place in memory to preserve.
    if (x.is_contiguous() || std::ranges::count(x.strides(), 0) > 0) return order;
    std::ranges::stable_sort(order,
                             [&](int64_t a, int64_t b) { return x.strides()[a] > x.strides()[b]; });
  } else if (format != MemoryFormat::kContiguous) {
    const int64_t rank = format == MemoryFormat::kChannelsLast ? 4 : 5;
    if (x.rank() != rank) {
      ops::Reject(op, "that channels-last format needs %d dimensions, not %s", rank, Describe(x));
    }
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return order;
}

// The named format that the strides of `x` are closest to.
MemoryFormat NearestFormat(std::string_view op, const Tensor& x) {
  if (x.rank() != 4 && x.rank() != 5) return MemoryFormat::kContiguous;
  const auto format = x.rank() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d;
  const bool matches = DimOrder(op, x, format) == DimOrder(op, x, MemoryFormat::kPreserve);
  return matches ? format : MemoryFormat::kContiguous;
}

Tensor Copy(std::string_view op, const Tensor& x, DType dtype, MemoryFormat format) {
  const Shape order = DimOrder(op, x, format);
  Tensor copy = Tensor::Empty(x.shape(), dtype);
  if (!std::ranges::is_sorted(order)) {
    Shape strides(order.size());
    int64_t stride = 1;
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
      strides[*dim] = stride;
      stride *= x.shape()[*dim];
    }
    copy = Tensor::FromStorage(copy.storage(), dtype, x.shape(), strides, 0);
  }
  ops::CopyInto(copy, x);
  return ops::History(op, std::move(copy)).Wrt(x, ops::Unchanged).Finish();
}

Tensor Convert(const Tensor& x, DType dtype, bool /*non_blocking*/, bool always_copy,
               std::optional<MemoryFormat> wanted) {
  constexpr std::string_view kOp = "aten::to";
  ops::ExpectDefined(kOp, x);
  const MemoryFormat format = wanted.value_or(MemoryFormat::kPreserve);
  const bool keeps_format = format == MemoryFormat::kPreserve || format == NearestFormat(kOp, x);
  return x.dtype() == dtype && keeps_format && !always_copy ? x : Copy(kOp, x, dtype, format);
}

}  // namespace

Tensor Clone(const Tensor& x, MemoryFormat format) {
  constexpr std::string_view kOp = "aten::clone";
  ops::ExpectDefined(kOp, x);
  return Copy(kOp, x, x.dtype(), format);
}
WEFT_OP(clone, "aten::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor",
        [](const Tensor& x, std::optional<MemoryFormat> format) {
          return Clone(x, format.value_or(MemoryFormat::kPreserve));
        });

Tensor To(const Tensor& x, DType dtype) { return Convert(x, dtype, false, false, std::nullopt); }
WEFT_OP(to_dtype,
        "aten::to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, "
        "bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)",
        Convert);

}  // namespace weft
