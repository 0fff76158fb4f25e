#include "core/tensor/shape.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/error.h"

namespace weft {

std::string ToString(ShapeView shape) { return "[" + absl::StrJoin(shape, ", ") + "]"; }

size_t DenseBytes(ShapeView shape, DType dtype) {
  if (shape.size() > kMaxRank) {
    Throw(InvalidArgument("a tensor has at most %d dimensions, not %d", kMaxRank, shape.size()));
  }
  auto bytes = static_cast<int64_t>(ElementSize(dtype));
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) Throw(InvalidArgument("the shape %s has a negative size", ToString(shape)));
    // A zero does not excuse the other sizes, whose products are the strides.
    if (size == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(bytes, size, &bytes)) {
      Throw(InvalidArgument("the size of %s%s overflows", DTypeName(dtype), ToString(shape)));
    }
  }
  return empty ? 0 : bytes;
}

Shape DenseStrides(ShapeView shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

}  // namespace weft
