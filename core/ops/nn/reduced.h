#pragma once

#include "core/ops/ops.h"

namespace weft::ops {

inline Tensor Reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::kNone) return losses;
  return reduction == Reduction::kMean ? Mean(losses) : Sum(losses);
}

}  // namespace weft::ops
