#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"

namespace weft::ops {

// These move `count` elements between a strided run of any dtype and a dense run of a compute
// type. `step` is in elements. Integers wrap, and a float that no int64 holds becomes the lowest.
void Gather(const void* from, DType dtype, int64_t step, void* to, DType compute, int64_t count);
void Scatter(const void* from, DType compute, void* to, DType dtype, int64_t step, int64_t count);

}  // namespace weft::ops
