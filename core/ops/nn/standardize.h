#pragma once

// What batch and group normalisation share. `x` is [samples, groups, members, positions] and of a
// compute type, and the other tensors broadcast to it along the positions at least.

#include "core/ops/rules.h"

namespace weft::ops {

struct Moments {
  // Over `dims`, which are kept, and without history. No elements have moments of zero.
  static Moments Of(const Tensor& x, ShapeView dims);

  Tensor mean;
  Tensor variance;
};

// (x - mean) / sqrt(variance + eps) * weight + bias, with gradients. The `moments` are those of `x`
// over `dims`, or constants if there are no `dims`. The weight and the bias may be undefined.
Tensor Standardize(std::string_view op, const Tensor& x, const Moments& moments, ShapeView dims,
                   double eps, const Tensor& weight, const Tensor& bias);

}  // namespace weft::ops
