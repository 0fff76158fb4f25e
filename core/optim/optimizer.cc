#include "core/optim/optimizer.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/autograd.h"
#include "core/autograd/graph.h"
#include "core/ops/elementwise.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"
#include "core/optim/algorithms.h"

namespace weft {
namespace {

constexpr std::string_view kName = "optimizer";

void CheckParameter(const Tensor& parameter, size_t index) {
  if (!parameter.defined()) ops::Reject(kName, "parameter %d is undefined", index);
  if (parameter.dtype() != DType::kFloat32 && parameter.dtype() != DType::kFloat64) {
    Throw(Failure(Code::kUnimplemented, "%s: parameter %d is %s, not float32 or float64", kName,
                  index, Describe(parameter)));
  }
  if (const autograd::Edge edge = autograd::EdgeOf(parameter); edge.node) {
    ops::Reject(kName, "parameter %d is not a leaf: it is the result of %s", index,
                edge.node->name());
  }
  for (int64_t dim = 0; dim < parameter.rank(); ++dim) {
    if (parameter.strides()[dim] == 0 && parameter.shape()[dim] > 1) {
      ops::Reject(kName, "parameter %d repeats its elements along dimension %d", index, dim);
    }
  }
}

}  // namespace

struct Optimizer::State {
  struct OfParameter {
    int64_t steps = 0;
    // Made when the parameter first has a gradient.
    std::vector<Tensor> tensors;
  };

  optim::Rule rule;
  std::vector<OfParameter> of_parameters;
};

Optimizer::Optimizer(const OptimizerSpec& spec, std::vector<Tensor> parameters)
    : parameters_(std::move(parameters)), state_(std::make_unique<State>()) {
  state_->rule = optim::MakeRule(spec);
  state_->of_parameters.resize(parameters_.size());
  absl::flat_hash_map<const void*, size_t> seen;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    CheckParameter(parameters_[i], i);
    if (const auto [first, is_new] = seen.emplace(parameters_[i].identity(), i); !is_new) {
      ops::Reject(kName, "parameters %d and %d are the same tensor", first->second, i);
    }
  }
}

Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

void Optimizer::Step(absl::Span<const Tensor> gradients) {
  if (gradients.size() != parameters_.size()) {
    ops::Reject(kName, "got %d gradients for %d parameters", gradients.size(), parameters_.size());
  }
  // Whatever can fail, allocation included, comes before the first write.
  struct Pending {
    size_t index;
    Tensor dense_parameter;
    Tensor dense_gradient;
  };
  std::vector<Pending> pending;
  pending.reserve(gradients.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    const Tensor& gradient = gradients[i];
    if (!gradient.defined()) continue;
    const DType dtype = parameter.dtype();
    if (gradient.dtype() != dtype || gradient.shape() != parameter.shape()) {
      ops::Reject(kName, "parameter %d is %s, but its gradient is %s", i, Describe(parameter),
                  Describe(gradient));
    }
    std::vector<Tensor>& tensors = state_->of_parameters[i].tensors;
    while (tensors.size() < state_->rule.initial_state.size()) {
      tensors.push_back(Full(parameter.shape(), state_->rule.initial_state[tensors.size()], dtype));
    }
    pending.push_back({i, ops::DenseAs(parameter, dtype), ops::DenseAs(gradient, dtype)});
  }
  for (const auto& [index, dense_parameter, dense_gradient] : pending) {
    const Tensor& parameter = parameters_[index];
    State::OfParameter& state = state_->of_parameters[index];
    state_->rule.apply({dense_parameter, dense_gradient, state.tensors, ++state.steps});
    if (!parameter.is_contiguous()) ops::CopyInto(parameter, dense_parameter);
    parameter.storage()->BumpVersion();
  }
}

void Optimizer::Step() {
  std::vector<Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const Tensor& parameter : parameters_) gradients.push_back(Grad(parameter));
  Step(gradients);
  for (const Tensor& parameter : parameters_) ClearGrad(parameter);
}

}  // namespace weft
