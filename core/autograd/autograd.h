#pragma once

#include <vector>

#include "core/tensor/tensor.h"

namespace weft {

// Makes a floating-point tensor with no history a leaf that needs gradients, and returns it.
Tensor RequireGrad(Tensor tensor);

// Adds the gradient of the scalar `root` to every leaf that it reaches in this process. A graph
// that crosses workers needs Pass::Backward instead, and is refused here.
void Backward(const Tensor& root, bool retain_graph = false);
void Backward(const std::vector<Tensor>& roots, bool retain_graph = false);

// What Backward() has accumulated for `leaf`; undefined if nothing. Later passes add to this
// same tensor, until ClearGrad().
Tensor Grad(const Tensor& leaf);
void ClearGrad(const Tensor& leaf);

// While one exists, operations on this thread record no history.
class NoGrad {
 public:
  NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_recording_;
};

}  // namespace weft
