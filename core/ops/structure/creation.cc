// Operators that make a tensor from nothing.

#include <cstring>

#include "core/ops/definition.h"

namespace weft {
namespace {

Tensor Allocate(std::string_view op, ShapeView shape, DType dtype) {
  ops::ExpectValidShape(op, shape, dtype);
  return Tensor::Empty(shape, dtype);
}

// The last arguments of every factory's schema. Only their defaults exist in this build.
using Layout = std::optional<int64_t>;
using Device = std::optional<std::string_view>;
using PinMemory = std::optional<bool>;

void CheckPlacement(std::string_view op, Layout layout, Device device, PinMemory pin_memory) {
  constexpr int64_t kStrided = 0;
  if (layout.value_or(kStrided) != kStrided) {
    Throw(Failure(Code::kUnimplemented, "%s: not implemented for layout %d", op,
                  layout.value_or(kStrided)));
  }
  if (device && *device != "cpu" && *device != "cpu:0") {
    Throw(Failure(Code::kUnimplemented, "%s: not implemented for device \"%s\"", op, *device));
  }
  if (pin_memory.value_or(false)) {
    Throw(Failure(Code::kUnimplemented, "%s: pinned memory needs an accelerator", op));
  }
}

}  // namespace

Tensor Zeros(ShapeView shape, DType dtype) {
  Tensor zeros = Allocate("aten::zeros", shape, dtype);
  if (zeros.numel() > 0) std::memset(zeros.raw_data(), 0, zeros.nbytes());
  return zeros;
}
WEFT_OP(zeros,
        "aten::zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
        "Device? device=None, bool? pin_memory=None) -> Tensor",
        [](const Shape& shape, std::optional<DType> dtype, Layout layout, Device device,
           PinMemory pin_memory) {
          CheckPlacement("aten::zeros", layout, device, pin_memory);
          return Zeros(shape, dtype.value_or(DType::kFloat32));
        });

Tensor Ones(ShapeView shape, DType dtype) {
  Tensor ones = Allocate("aten::ones", shape, dtype);
  ops::CopyInto(ones, 1);
  return ones;
}
WEFT_OP(ones,
        "aten::ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
        "Device? device=None, bool? pin_memory=None) -> Tensor",
        [](const Shape& shape, std::optional<DType> dtype, Layout layout, Device device,
           PinMemory pin_memory) {
          CheckPlacement("aten::ones", layout, device, pin_memory);
          return Ones(shape, dtype.value_or(DType::kFloat32));
        });

Tensor Full(ShapeView shape, Scalar value, DType dtype) {
  constexpr std::string_view kOp = "aten::full";
  Tensor full = Allocate(kOp, shape, dtype);
  ops::CopyInto(full, ops::Fitted(kOp, value, dtype));
  return full;
}
WEFT_OP(full,
        "aten::full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, "
        "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
        [](const Shape& shape, Scalar value, std::optional<DType> dtype, Layout layout,
           Device device, PinMemory pin_memory) {
          CheckPlacement("aten::full", layout, device, pin_memory);
          return Full(shape, value, dtype.value_or(ops::DefaultType(value)));
        });

}  // namespace weft
