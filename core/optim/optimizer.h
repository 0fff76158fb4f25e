#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/tensor/tensor.h"

namespace weft {

using OptimizerOptions = std::map<std::string, double>;

// An algorithm and its options as plain data, which can travel in a call. The built-in algorithms
// are the structs below, named in lower case, and their options are the fields. An option that is
// left out takes its default, and a flag is 0 or 1.
struct OptimizerSpec {
  std::string algorithm;
  OptimizerOptions options;
};

// The meanings and defaults are those of torch.optim.
struct Sgd {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;

  operator OptimizerSpec() const;
};

struct Adagrad {
  double lr = 1e-2;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;

  operator OptimizerSpec() const;
};

struct Adam {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;
  bool amsgrad = false;

  operator OptimizerSpec() const;
};

// Adam whose weight decay shrinks the parameter instead of joining the gradient.
struct AdamW {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 1e-2;
  bool amsgrad = false;

  operator OptimizerSpec() const;
};

struct Adamax {
  double lr = 2e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;

  operator OptimizerSpec() const;
};

struct Adadelta {
  double lr = 1;
  double rho = 0.9;
  double eps = 1e-6;
  double weight_decay = 0;

  operator OptimizerSpec() const;
};

struct RmsProp {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;

  operator OptimizerSpec() const;
};

struct Rprop {
  double lr = 1e-2;
  double eta_minus = 0.5;
  double eta_plus = 1.2;
  double min_step = 1e-6;
  double max_step = 50;

  operator OptimizerSpec() const;
};

// An algorithm of your own. It changes `parameter`, which has no history, in place, and returns the
// state to be given next time. `state` is empty at first, and `step` counts from 1.
using UpdateRule = std::function<std::vector<Tensor>(
    const Tensor& parameter, const Tensor& gradient, const std::vector<Tensor>& state,
    const OptimizerOptions& options, int64_t step)>;

// What an optimizer remembers of one parameter. It is empty until that has had a gradient.
struct OptimizerState {
  int64_t steps = 0;
  std::vector<Tensor> tensors;
};

// Updates parameters of this process in place. The caller orders steps with each other and with
// whatever reads the parameters. Bad input throws Error.
//
// A sparse gradient updates only the rows that it has entries for: the others, their momentum and
// their weight decay stand still. For Adam that is torch.optim.SparseAdam.
class Optimizer {
 public:
  // The parameters are distinct floating-point tensors with no history. With a `rule`, the spec's
  // algorithm is only a name for errors.
  Optimizer(const OptimizerSpec& spec, std::vector<Tensor> parameters, UpdateRule rule = nullptr);
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  const std::vector<Tensor>& parameters() const { return parameters_; }

  const OptimizerSpec& spec() const;

  // The very tensors that steps change.
  const OptimizerState& StateOf(size_t parameter) const;
  // Takes over the tensors of `state`.
  void SetState(size_t parameter, OptimizerState state);

  // Changes the option "lr" for later steps.
  void SetLearningRate(double lr);

  // Takes one gradient for each parameter, in order. An undefined one leaves its parameter and
  // that parameter's state alone. If any gradient is unsuitable, nothing is updated.
  void Step(absl::Span<const Tensor> gradients);
  // Steps with what Backward() has accumulated, and clears that.
  void Step();

  // Internal, from here on.

  bool has_own_rule() const;
  // The algorithm, and whatever else tells what the tensors of its state mean.
  std::string state_name() const;
  // How many tensors a built-in algorithm keeps for a parameter, each of its shape.
  std::optional<size_t> state_tensors() const;
  // As Step(), but each parameter's elements are read from and written to the tensor of the same
  // index in `targets`. A step that fails leaves the step counts and the list of states as they
  // were.
  void StepOn(absl::Span<const Tensor> targets, absl::Span<const Tensor> gradients);

 private:
  struct State;
  std::vector<Tensor> parameters_;
  std::unique_ptr<State> state_;
};

}  // namespace weft
