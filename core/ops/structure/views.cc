// Operators whose result shares the storage of their input.

#include <algorithm>
#include <utility>

#include "core/ops/definition.h"

namespace weft {
namespace {

Tensor Restrided(const Tensor& x, ShapeView shape, ShapeView strides, int64_t skipped = 0) {
  return Tensor::FromStorage(x.storage(), x.dtype(), shape, strides, x.offset() + skipped);
}

int64_t ClampBound(int64_t bound, int64_t size) {
  return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
}

// `wanted` with its -1 worked out.
Shape InferShape(std::string_view op, const Tensor& x, ShapeView wanted) {
  Shape shape(wanted.begin(), wanted.end());
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  int64_t known = 1;
  bool fits = true;
  for (const int64_t size : shape) {
    fits = fits && size >= 0 && !__builtin_mul_overflow(known, size, &known);
  }
  if (unknown == shape.end()) {
    fits = fits && known == x.numel();
  } else {
    fits = fits && known != 0 && x.numel() % known == 0;
    if (fits) *unknown = x.numel() / known;
  }
  if (!fits) ops::Reject(op, "cannot give %s the shape %s", Describe(x), ToString(wanted));
  return shape;
}

// Strides that lay `shape` over the elements of `x`, if there are any. From the last dimension
// on, each new one must divide what is left of a stretch of evenly spaced elements.
std::optional<Shape> StridesForShape(const Tensor& x, ShapeView shape) {
  if (x.is_contiguous() || x.numel() == 0) return DenseStrides(shape);
  Shape strides(shape.size());
  int64_t old_dim = x.rank() - 1;
  int64_t left = 1;
  int64_t step = 1;
  for (int64_t dim = std::ssize(shape) - 1; dim >= 0; --dim) {
    for (; old_dim >= 0 && left % shape[dim] != 0; --old_dim) {
      if (x.shape()[old_dim] == 1) continue;
      if (left == 1) step = x.strides()[old_dim];
      if (x.strides()[old_dim] != left * step) return std::nullopt;
      left *= x.shape()[old_dim];
    }
    strides[dim] = step;
    step *= shape[dim];
    left /= shape[dim];
  }
  return strides;
}

}  // namespace

Tensor Transpose(const Tensor& x, int64_t dim0, int64_t dim1) {
  constexpr std::string_view kOp = "aten::transpose";
  ops::ExpectDefined(kOp, x);
  dim0 = ops::WrapDim(kOp, dim0, x);
  dim1 = ops::WrapDim(kOp, dim1, x);
  Shape shape = ops::ShapeOf(x);
  Shape strides = ops::StridesOf(x);
  if (dim0 != dim1) {
    std::swap(shape[dim0], shape[dim1]);
    std::swap(strides[dim0], strides[dim1]);
  }
  return ops::History(kOp, Restrided(x, shape, strides))
      .ViewOf(x)
      .Wrt(x, [=](const Tensor& dy) { return Transpose(dy, dim0, dim1); })
      .Finish();
}
WEFT_OP(transpose_int, "aten::transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)",
        Transpose);

Tensor T(const Tensor& x) {
  constexpr std::string_view kOp = "aten::t";
  ops::ExpectDefined(kOp, x);
  if (x.rank() > 2) ops::Reject(kOp, "%s has more than 2 dimensions", Describe(x));
  return Transpose(x, 0, -1);
}
WEFT_OP(t, "aten::t(Tensor(a) self) -> Tensor(a)", T);

Tensor Slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step) {
  constexpr std::string_view kOp = "aten::slice";
  ops::ExpectDefined(kOp, x);
  if (x.rank() == 0) ops::Reject(kOp, "%s has no dimensions", Describe(x));
  if (step <= 0) ops::Reject(kOp, "step must be positive, not %d", step);
  dim = ops::WrapDim(kOp, dim, x);
  Shape shape = ops::ShapeOf(x);
  Shape strides = ops::StridesOf(x);
  const int64_t first = ClampBound(start.value_or(0), shape[dim]);
  const int64_t limit = ClampBound(end.value_or(shape[dim]), shape[dim]);
  shape[dim] = limit > first ? (limit - first - 1) / step + 1 : 0;
  // An offset or a stride that reaches no element could overflow, or lie outside the storage.
  const bool empty = shape[dim] == 0 || x.numel() == 0;
  const int64_t skipped = empty ? 0 : first * strides[dim];
  if (!empty && shape[dim] > 1) strides[dim] *= step;
  const auto wrt_x = [=, whole = ops::ShapeOf(x)](const Tensor& dy) {
    const Tensor dx = Zeros(whole, dy.dtype());
    AddInPlace(Slice(dx, dim, first, limit, step), dy);
    return dx;
  };
  return ops::History(kOp, Restrided(x, shape, strides, skipped)).ViewOf(x).Wrt(x, wrt_x).Finish();
}
WEFT_OP(slice_Tensor,
        "aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, "
        "SymInt step=1) -> Tensor(a)",
        Slice);

Tensor Reshape(const Tensor& x, ShapeView shape) {
  constexpr std::string_view kOp = "aten::reshape";
  ops::ExpectDefined(kOp, x);
  const Shape inferred = InferShape(kOp, x, shape);
  ops::ExpectValidShape(kOp, inferred, x.dtype());
  const std::optional<Shape> strides = StridesForShape(x, inferred);
  if (!strides) return Reshape(Clone(x, MemoryFormat::kContiguous), inferred);
  return ops::History(kOp, Restrided(x, inferred, *strides))
      .ViewOf(x)
      .Wrt(x, [original = ops::ShapeOf(x)](const Tensor& dy) { return Reshape(dy, original); })
      .Finish();
}
WEFT_OP(reshape, "aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)",
        [](const Tensor& x, const Shape& shape) { return Reshape(x, shape); });

Tensor Expand(const Tensor& x, ShapeView shape) {
  constexpr std::string_view kOp = "aten::expand";
  ops::ExpectDefined(kOp, x);
  Shape sizes(shape.begin(), shape.end());
  Shape strides(shape.size(), 0);
  const int64_t added = std::ssize(shape) - x.rank();
  for (int64_t dim = 0; added >= 0 && dim < x.rank(); ++dim) {
    int64_t& size = sizes[added + dim];
    if (size == -1) size = x.shape()[dim];
    if (size == x.shape()[dim]) strides[added + dim] = x.strides()[dim];
  }
  if (!ops::BroadcastsTo(x.shape(), sizes)) {
    ops::Reject(kOp, "cannot expand %s to %s", Describe(x), ToString(shape));
  }
  ops::ExpectValidShape(kOp, sizes, x.dtype());
  return ops::History(kOp, Restrided(x, sizes, strides)).ViewOf(x).Wrt(x, ops::Unchanged).Finish();
}
WEFT_OP(expand, "aten::expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)",
        [](const Tensor& x, const Shape& shape, bool /*implicit*/) { return Expand(x, shape); });

Tensor Detach(const Tensor& x) {
  ops::ExpectDefined("aten::detach", x);
  return x.Alias();
}
WEFT_OP(detach, "aten::detach(Tensor(a) self) -> Tensor(a)", Detach);

}  // namespace weft
