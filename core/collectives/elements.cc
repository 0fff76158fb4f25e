#include "core/collectives/elements.h"

#include <cstring>

#include "core/tensor/half.h"

namespace weft::collectives {
namespace {

template <class T, class F>
void Apply(const Tensor& a, const Tensor& b, const Tensor& out, F function) {
  const T* const left = reinterpret_cast<const T*>(a.raw_data());
  const T* const right = reinterpret_cast<const T*>(b.raw_data());
  T* const result = reinterpret_cast<T*>(out.raw_data());
  const int64_t count = out.numel();
#pragma GCC ivdep
  for (int64_t i = 0; i < count; ++i) result[i] = function(left[i], right[i]);
}

template <class T>
void CombineAs(ReduceOp op, const Tensor& a, const Tensor& b, const Tensor& out, int divisor) {
  // Only a NaN differs from itself.
  // NOLINTBEGIN(misc-redundant-expression)
  if (op == ReduceOp::kMin) {
    Apply<T>(a, b, out, [](T x, T y) { return y < x || y != y ? y : x; });
  } else if (op == ReduceOp::kMax) {
    Apply<T>(a, b, out, [](T x, T y) { return y > x || y != y ? y : x; });
    // NOLINTEND(misc-redundant-expression)
  } else if constexpr (std::is_integral_v<T>) {
    using Wrapping = std::make_unsigned_t<T>;
    Apply<Wrapping>(a, b, out, [](Wrapping x, Wrapping y) -> Wrapping { return x + y; });
  } else if (divisor == 1) {
    Apply<T>(a, b, out, [](T x, T y) { return x + y; });
  } else {
    Apply<T>(a, b, out, [count = static_cast<T>(divisor)](T x, T y) { return (x + y) / count; });
  }
}

template <class From, class To>
void Convert(const Tensor& from, const Tensor& to) {
  const From* const source = from.data<From>();
  std::transform(source, source + from.numel(), to.data<To>(), [](From x) { return To(x); });
}

Tensor Widened(const Tensor& tensor) {
  if (tensor.dtype() == DType::kFloat32) return tensor;
  Tensor wide = Tensor::Empty({tensor.numel()});
  tensor.dtype() == DType::kFloat16 ? Convert<Float16, float>(tensor, wide)
                                    : Convert<BFloat16, float>(tensor, wide);
  return wide;
}

void CombineFloats(ReduceOp op, const Tensor& a, const Tensor& b, const Tensor& out, int divisor) {
  const Tensor wide = out.dtype() == DType::kFloat32 ? out : Tensor::Empty({out.numel()});
  CombineAs<float>(op, Widened(a), Widened(b), wide, divisor);
  if (out.dtype() == DType::kFloat16) Convert<float, Float16>(wide, out);
  if (out.dtype() == DType::kBFloat16) Convert<float, BFloat16>(wide, out);
}

}  // namespace

Tensor Part(const Tensor& dense, Span span) {
  return Tensor::FromStorage(dense.storage(), dense.dtype(), {span.count}, {1},
                             dense.offset() + span.offset);
}

void CopyElements(const Tensor& from, const Tensor& to) {
  if (to.numel() > 0) std::memcpy(to.raw_data(), from.raw_data(), to.nbytes());
}

DType PartialDType(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

void Combine(ReduceOp op, const Tensor& partial, const Tensor& own, const Tensor& out,
             int divisor) {
  switch (own.dtype()) {
    case DType::kBool:
      return CombineAs<uint8_t>(op == ReduceOp::kMin ? op : ReduceOp::kMax, partial, own, out, 1);
    case DType::kUInt8:
      return CombineAs<uint8_t>(op, partial, own, out, 1);
    case DType::kInt8:
      return CombineAs<int8_t>(op, partial, own, out, 1);
    case DType::kInt16:
      return CombineAs<int16_t>(op, partial, own, out, 1);
    case DType::kInt32:
      return CombineAs<int32_t>(op, partial, own, out, 1);
    case DType::kInt64:
      return CombineAs<int64_t>(op, partial, own, out, 1);
    case DType::kFloat64:
      return CombineAs<double>(op, partial, own, out, divisor);
    case DType::kFloat16:
    case DType::kBFloat16:
    case DType::kFloat32:
      return CombineFloats(op, partial, own, out, divisor);
  }
}

}  // namespace weft::collectives
