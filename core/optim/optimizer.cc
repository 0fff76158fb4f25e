#include "core/optim/optimizer.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/autograd.h"
#include "core/autograd/graph.h"
#include "core/base/optional.h"
#include "core/ops/ops.h"
#include "core/ops/rules.h"
#include "core/optim/algorithms.h"
#include "core/optim/workspace.h"

namespace weft {
namespace {

constexpr std::string_view kName = "optimizer";

void CheckParameter(const Tensor& parameter, size_t index) {
  if (!parameter.defined()) ops::Reject(kName, "parameter %d is undefined", index);
  if (!IsFloating(parameter.dtype()) || parameter.is_sparse()) {
    Throw(Failure(Code::kUnimplemented, "%s: parameter %d is %s, not dense floats", kName, index,
                  Describe(parameter)));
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
  OptimizerSpec spec;
  // One of the two.
  optim::Rule rule;
  UpdateRule own_rule;
  std::vector<OptimizerState> of_parameters;
};

Optimizer::Optimizer(const OptimizerSpec& spec, std::vector<Tensor> parameters, UpdateRule rule)
    : parameters_(std::move(parameters)), state_(std::make_unique<State>()) {
  UseClass("Optimizer");
  state_->spec = spec;
  if (!rule) state_->rule = optim::MakeRule(spec);
  state_->own_rule = std::move(rule);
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

void Optimizer::SetLearningRate(double lr) {
  UseClass("Optimizer");
  OptimizerSpec spec = state_->spec;
  spec.options["lr"] = lr;
  if (!state_->own_rule) state_->rule = optim::MakeRule(spec);
  state_->spec = std::move(spec);
}

bool Optimizer::has_own_rule() const { return static_cast<bool>(state_->own_rule); }

const OptimizerSpec& Optimizer::spec() const { return state_->spec; }

const OptimizerState& Optimizer::StateOf(size_t parameter) const {
  if (parameter >= parameters_.size()) ops::Reject(kName, "there is no parameter %d", parameter);
  return state_->of_parameters[parameter];
}

std::optional<size_t> Optimizer::state_tensors() const {
  return has_own_rule() ? std::nullopt : std::optional(state_->rule.initial_state.size());
}

std::string Optimizer::state_name() const { return state_->rule.variant + spec().algorithm; }

void Optimizer::SetState(size_t parameter, OptimizerState state) {
  StateOf(parameter);
  const Tensor& whole = parameters_[parameter];
  const size_t count = state.tensors.size();
  const bool is_fresh = state.steps == 0 && count == 0;
  if (state.steps < 0 || (!is_fresh && count != state_tensors().value_or(count))) {
    ops::Reject(kName, "%d steps and %d tensors are no state of this %s", state.steps, count,
                state_->spec.algorithm);
  }
  for (Tensor& tensor : state.tensors) {
    if (!tensor.defined() ||
        (!has_own_rule() &&
         (tensor.shape() != whole.shape() || tensor.dtype() != ops::ComputeType(whole.dtype())))) {
      ops::Reject(kName, "parameter %d is %s, so %s is no state of it", parameter, Describe(whole),
                  Describe(tensor));
    }
    tensor = tensor.On(whole.device()).Dense();
  }
  state_->of_parameters[parameter] = std::move(state);
}

void Optimizer::Step(absl::Span<const Tensor> gradients) { StepOn(parameters_, gradients); }

void Optimizer::StepOn(absl::Span<const Tensor> targets, absl::Span<const Tensor> gradients) {
  if (gradients.size() != parameters_.size()) {
    ops::Reject(kName, "got %d gradients for %d parameters", gradients.size(), parameters_.size());
  }
  const NoGrad no_grad;
  // Whatever can fail, allocation included, comes before the first write.
  std::vector<std::pair<size_t, optim::Workspace>> pending;
  pending.reserve(gradients.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    const Tensor& parameter = targets[i];
    const Tensor& gradient = gradients[i];
    if (!gradient.defined()) continue;
    if (gradient.dtype() != parameter.dtype() || gradient.shape() != parameter.shape() ||
        gradient.device() != parameter.device()) {
      ops::Reject(kName, "parameter %d is %s, but its gradient is %s", i, Describe(parameter),
                  Describe(gradient));
    }
    if (state_->own_rule) continue;
    std::vector<Tensor>& tensors = state_->of_parameters[i].tensors;
    while (tensors.size() < state_->rule.initial_state.size()) {
      tensors.push_back(Full(parameter.shape(), state_->rule.initial_state[tensors.size()],
                             ops::ComputeType(parameter.dtype()), parameter.device()));
    }
    pending.emplace_back(i, optim::Workspace(parameter, gradient, tensors));
  }
  for (const auto& [index, workspace] : pending) {
    workspace.Apply(state_->rule, ++state_->of_parameters[index].steps);
  }
  if (!state_->own_rule) return;
  std::vector<OptimizerState> next = state_->of_parameters;
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!gradients[i].defined()) continue;
    next[i].tensors = state_->own_rule(targets[i].Alias(), gradients[i].Alias(), next[i].tensors,
                                       state_->spec.options, ++next[i].steps);
    targets[i].storage()->BumpVersion();
  }
  state_->of_parameters = std::move(next);
}

void Optimizer::Step() {
  std::vector<Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const Tensor& parameter : parameters_) gradients.push_back(Gradient(parameter));
  Step(gradients);
  for (const Tensor& parameter : parameters_) ClearGradient(parameter);
}

}  // namespace weft
