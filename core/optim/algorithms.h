#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/optim/optimizer.h"

namespace weft::optim {

// One step of one parameter. All the tensors are dense, and alike in dtype and shape.
struct Update {
  const Tensor& parameter;
  const Tensor& gradient;
  absl::Span<const Tensor> state;
  // 1 the first time that this parameter has a gradient.
  int64_t step;
  // Whether the tensors are the rows that a sparse gradient names.
  bool sparse = false;
  // The elements that one thread takes.
  int64_t first = 0;
  int64_t count = 0;
};

// An algorithm with its options settled.
struct Rule {
  // What each of a parameter's state tensors is filled with at first.
  std::vector<double> initial_state;
  std::function<void(const Update&)> apply;
  // Goes before the algorithm's name where that does not tell what the state means.
  const char* variant = "";
};

// Throws INVALID_ARGUMENT for an unknown algorithm, or an option that is unknown or out of range.
Rule MakeRule(const OptimizerSpec& spec);

}  // namespace weft::optim
