#include "core/ops/structure/geometry.h"

#include "core/ops/rules.h"

namespace weft::ops {

int64_t ExistingDim(std::string_view op, int64_t dim, const Tensor& x) {
  ExpectDefined(op, x);
  if (x.rank() == 0) Reject(op, "%s has no dimensions", Describe(x));
  return WrapDim(op, dim, x);
}

int64_t NewDim(std::string_view op, int64_t dim, const Tensor& x) {
  ExpectDefined(op, x);
  if (dim < -x.rank() - 1 || dim > x.rank() || x.shape().size() == kMaxRank) {
    Reject(op, "cannot add dimension %d to %s", dim, Describe(x));
  }
  return dim < 0 ? dim + x.rank() + 1 : dim;
}

std::bitset<kMaxRank> DistinctDims(std::string_view op, ShapeView dims, const Tensor& x) {
  ExpectDefined(op, x);
  std::bitset<kMaxRank> chosen;
  for (const int64_t dim : dims) chosen.set(WrapDim(op, dim, x));
  if (chosen.count() != dims.size()) {
    Reject(op, "%s names a dimension of %s twice", ToString(dims), Describe(x));
  }
  return chosen;
}

void RejectIndex(std::string_view op, int64_t index, const Tensor& x, int64_t dim) {
  Throw(Failure(Code::kOutOfRange, "%s: index %d is outside dimension %d of %s", op, index, dim,
                Describe(x)));
}

int64_t WrapIndex(std::string_view op, int64_t index, const Tensor& x, int64_t dim) {
  const int64_t size = x.shape()[dim];
  if (index < -size || index >= size) RejectIndex(op, index, x, dim);
  return index < 0 ? index + size : index;
}

Shape Spliced(ShapeView sizes, int64_t first, int64_t end, ShapeView inserted) {
  Shape result;
  for (const ShapeView part : {sizes.first(first), inserted, sizes.subspan(end)}) {
    for (const int64_t size : part) result.push_back(size);
  }
  return result;
}

Tensor Restrided(const Tensor& x, ShapeView shape, ShapeView strides, int64_t skipped) {
  return Tensor::FromStorage(x.storage(), x.dtype(), shape, strides, x.offset() + skipped);
}

// An offset that reaches no element could overflow, or lie outside the storage.
Tensor Narrowed(const Tensor& x, int64_t dim, int64_t first, int64_t length) {
  const bool empty = length == 0 || x.numel() == 0;
  return Restrided(x, Spliced(x.shape(), dim, dim + 1, {length}), x.strides(),
                   empty ? 0 : first * x.strides()[dim]);
}

Tensor SliceAt(const Tensor& x, int64_t dim, int64_t index) {
  return Restrided(x, Spliced(x.shape(), dim, dim + 1), Spliced(x.strides(), dim, dim + 1),
                   x.numel() == 0 ? 0 : index * x.strides()[dim]);
}

}  // namespace weft::ops
