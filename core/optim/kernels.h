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
// The state is the mean gradient and the decaying peak of its size.
void ApplyAdamax(const Adamax& options, const Update& update);
// The state is the mean squares of the gradient and of the update.
void ApplyAdadelta(const Adadelta& options, const Update& update);
// The state is the mean square, then the mean if centred, then the velocity if there is momentum.
void ApplyRmsProp(const RmsProp& options, const Update& update);
// The state is the last gradient and the step size.
void ApplyRprop(const Rprop& options, const Update& update);

}  // namespace weft::optim
