#pragma once

// The kernels of softmax, for operators that fuse it with others.

#include <cstdint>

#include "core/ops/rules.h"

namespace weft::ops {

enum class SoftmaxForm : uint8_t {
  kPlain,
  kLog,
  // A line of nothing but minus infinity gives zeros instead of NaN.
  kMasked,
};

// Lines along the middle of dense float32 or float64 arrays of [outer, extent, inner].
struct SoftmaxLines {
  SoftmaxForm form;
  DType dtype;
  int64_t outer;
  int64_t extent;
  int64_t inner = 1;
  // The forward pass's input, or for the gradient its result.
  const char* in;
  // Null in the forward pass.
  const char* dy = nullptr;
  // May be `in` or `dy`.
  char* out;
};
void RunSoftmax(const SoftmaxLines& lines);

// The differentiable operator, for a floating `x`.
Tensor SoftmaxOfForm(std::string_view op, SoftmaxForm form, const Tensor& x, int64_t dim);

}  // namespace weft::ops
