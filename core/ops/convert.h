#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace weft::ops {

// These move `count` elements between a strided run of any dtype and a dense run of a compute
// type. `step` is in elements. Integers wrap, and a float that no int64 holds becomes the lowest.
void Gather(const void* from, DType dtype, int64_t step, void* to, DType compute, int64_t count);
void Scatter(const void* from, DType compute, void* to, DType dtype, int64_t step, int64_t count);

// CopyStrided(), shared among threads. Strides may be negative, and the view empty.
void Pack(const char* from, ShapeView shape, ShapeView strides, DType dtype, char* to);

}  // namespace weft::ops
