#pragma once

// Where a new tensor lies, and how its elements are ordered in memory.

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ops/structure/structure.h"

namespace weft::ops {

// The last arguments of every factory's schema. Only their defaults exist in this build.
using Layout = std::optional<int64_t>;
using Device = std::optional<std::string_view>;
using PinMemory = std::optional<bool>;

void CheckPlacement(std::string_view op, Layout layout, Device device, PinMemory pin_memory);

// The function behind the schema of a factory that takes only a size. `make` gets that and a dtype.
template <class Make>
auto AsFactory(std::string_view op, Make make) {
  return [=](const Shape& shape, std::optional<DType> dtype, Layout layout, Device device,
             PinMemory pin_memory) {
    CheckPlacement(op, layout, device, pin_memory);
    return make(shape, dtype.value_or(DType::kFloat32));
  };
}

// The dimensions of `x`, from the one that `format` lays out outermost.
Shape DimOrder(std::string_view op, const Tensor& x, MemoryFormat format);

// Uninitialised tensors. The first checks `shape`.
Tensor Allocate(std::string_view op, ShapeView shape, DType dtype);
Tensor AllocateLike(std::string_view op, const Tensor& x, DType dtype, MemoryFormat format);

}  // namespace weft::ops
