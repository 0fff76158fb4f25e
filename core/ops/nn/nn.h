#pragma once

// The layers and losses of neural networks.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ops/operand.h"

namespace weft {

// The numbers are those of an ATen schema.
enum class Reduction : uint8_t { kNone = 0, kMean = 1, kSum = 2 };

// Matrix products.

Tensor Mm(const Tensor& a, const Tensor& b);
// beta * addend + alpha * Mm(a, b).
Tensor Addmm(const Tensor& addend, const Tensor& a, const Tensor& b, Scalar beta = 1,
             Scalar alpha = 1);
// `x` is [..., in], `weight` [out, in] and `bias` [out].
Tensor Linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

// Activations.

Tensor LogSoftmax(const Tensor& x, int64_t dim, std::optional<DType> dtype = {});

// Losses. `weight` has one element for each class.

// `log_probabilities` is [batch, classes] or [classes], and `target` holds class indices.
Tensor NllLoss(const Tensor& log_probabilities, const Tensor& target, const Tensor& weight = {},
               Reduction reduction = Reduction::kMean, int64_t ignore_index = -100);
// `logits` is [batch, classes, ...] or [classes]. `target` holds class indices or, if it has the
// shape of `logits`, probabilities.
Tensor CrossEntropy(const Tensor& logits, const Tensor& target, const Tensor& weight = {},
                    Reduction reduction = Reduction::kMean, int64_t ignore_index = -100,
                    double label_smoothing = 0);

}  // namespace weft
