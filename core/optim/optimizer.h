#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/tensor/tensor.h"

namespace weft {

// An algorithm and its options as plain data, which can travel in a call. The algorithms are
// "sgd", "adagrad", "adam" and "adamw", and their options are the fields of the structs below. An
// option that is left out takes its default, and a flag is 0 or 1.
struct OptimizerSpec {
  std::string algorithm;
  std::map<std::string, double> options;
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

// Updates parameters of this process in place. The caller orders steps with each other and with
// whatever reads the parameters. Bad input throws Error.
class Optimizer {
 public:
  // The parameters are distinct float32 or float64 tensors with no history.
  Optimizer(const OptimizerSpec& spec, std::vector<Tensor> parameters);
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  const std::vector<Tensor>& parameters() const { return parameters_; }

  // Takes one gradient for each parameter, in order. An undefined one leaves its parameter and
  // that parameter's state alone. If any gradient is unsuitable, nothing is updated.
  void Step(absl::Span<const Tensor> gradients);
  // Steps with what Backward() has accumulated, and clears that.
  void Step();

 private:
  struct State;
  std::vector<Tensor> parameters_;
  std::unique_ptr<State> state_;
};

}  // namespace weft
