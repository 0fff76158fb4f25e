#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace weft::ops {

// `rows` runs of `count` elements. The steps are in elements.
struct Block {
  int64_t count;
  int64_t step;
  int64_t rows;
  int64_t row_step;
};

// These move elements between a block of any dtype and a dense run of a compute type. Integers
// wrap, and a float that no int64 holds becomes the lowest.
void Gather(const void* from, DType dtype, Block block, void* to, DType compute);
void Scatter(const void* from, DType compute, void* to, DType dtype, Block block);

// CopyStrided(), shared among threads. Strides may be negative, and the view empty.
void Pack(const char* from, ShapeView shape, ShapeView strides, DType dtype, char* to);

}  // namespace weft::ops
