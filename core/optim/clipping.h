#pragma once

#include <vector>

#include "core/tensor/tensor.h"

namespace weft {

// Scales the gradients that Backward() has accumulated for `parameters`, so that their joint
// Euclidean norm is at most `max_norm`. Returns the norm that they had. If that is not finite they
// stay as they are, and the step is best skipped.
double ClipGradNorm(const std::vector<Tensor>& parameters, double max_norm);

// Its parts, for gradients that lie on several workers. A gradient may be sparse or undefined.
namespace optim {

double SquaredNorm(absl::Span<const Tensor> gradients);
void CheckMaxNorm(double max_norm);
// 1 if there is nothing to do.
double ClippingFactor(double norm, double max_norm);
void Scale(absl::Span<const Tensor> gradients, double factor);

}  // namespace optim
}  // namespace weft
