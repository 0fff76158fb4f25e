#include "core/autograd/arithmetic.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/tensor/half.h"

namespace weft::autograd {
namespace {

// Calls `visit` with a value of the C++ type of `tensor`'s elements.
template <class Visit>
void WithFloatingType(const Tensor& tensor, Visit visit) {
  switch (tensor.dtype()) {
    case DType::kFloat16:
      return visit(Float16());
    case DType::kBFloat16:
      return visit(BFloat16());
    case DType::kFloat32:
      return visit(0.0F);
    case DType::kFloat64:
      return visit(0.0);
    default:
      Throw(InvalidArgument("a gradient must be floating-point, not %s", Describe(tensor)));
  }
}

}  // namespace

void AddInPlace(const Tensor& total, const Tensor& addend) {
  if (total.dtype() != addend.dtype() || total.shape() != addend.shape()) {
    Throw(InvalidArgument("gradients of one tensor differ: %s and %s", Describe(total),
                          Describe(addend)));
  }
  const Tensor dense = addend.is_contiguous() ? addend : addend.DenseCopy();
  WithFloatingType(total, [&]<class T>(T) {
    T* sums = total.data<T>();
    const T* terms = dense.data<T>();
    const int64_t count = total.numel();
    // The compiler vectorises this; the package is built with -O3 for it.
    for (int64_t i = 0; i < count; ++i) sums[i] = static_cast<T>(sums[i] + terms[i]);
  });
  total.storage()->BumpVersion();
}

Tensor OnesLike(const Tensor& tensor) {
  Tensor ones = Tensor::Empty(tensor.shape(), tensor.dtype());
  WithFloatingType(ones, [&]<class T>(T) { std::fill_n(ones.data<T>(), ones.numel(), T(1.0F)); });
  return ones;
}

}  // namespace weft::autograd
