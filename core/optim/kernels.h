#pragma once

#include "core/optim/algorithms.h"

// Each makes one pass over a parameter, its gradient and its state.
namespace weft::optim {

// The state is the velocity, or nothing without momentum.
void ApplySgd(const Sgd& options, const Update& update);
// The state is the sum of squared gradients.
void ApplyAdagrad(const Adagrad& options, const Update& update);
// The state is the two moments and, for AMSGrad, the peak of the second. The parameter is first
// multiplied by `shrink`.
void ApplyAdam(const Adam& options, double shrink, const Update& update);

}  // namespace weft::optim
