#include "core/optim/clipping.h"

#include <algorithm>
#include <cmath>

#include "core/autograd/autograd.h"
#include "core/base/error.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"
#include "core/tensor/sparse.h"

namespace weft {
namespace optim {

double SquaredNorm(absl::Span<const Tensor> gradients) {
  const NoGrad no_grad;
  double total = 0;
  for (const Tensor& gradient : gradients) {
    if (!gradient.defined()) continue;
    const Tensor values =
        To(gradient.is_sparse() ? Coalesce(gradient).sparse_parts().values : gradient,
           ops::ComputeType(gradient.dtype()));
    total += Sum(values * values).Item();
  }
  return total;
}

void CheckMaxNorm(double max_norm) {
  if (!(max_norm >= 0))
    Throw(InvalidArgument("max_norm must not be negative, but is %g", max_norm));
}

double ClippingFactor(double norm, double max_norm) {
  return std::isfinite(norm) ? std::min(max_norm / (norm + 1e-6), 1.0) : 1;
}

void Scale(absl::Span<const Tensor> gradients, double factor) {
  const NoGrad no_grad;
  for (const Tensor& gradient : gradients) {
    if (!gradient.defined() || factor == 1) continue;
    MulInPlace(gradient.is_sparse() ? gradient.sparse_parts().values : gradient, factor);
  }
}

}  // namespace optim

double ClipGradNorm(const std::vector<Tensor>& parameters, double max_norm) {
  optim::CheckMaxNorm(max_norm);
  std::vector<Tensor> gradients;
  gradients.reserve(parameters.size());
  for (const Tensor& parameter : parameters) gradients.push_back(Gradient(parameter));
  const double norm = std::sqrt(optim::SquaredNorm(gradients));
  optim::Scale(gradients, optim::ClippingFactor(norm, max_norm));
  return norm;
}

}  // namespace weft
