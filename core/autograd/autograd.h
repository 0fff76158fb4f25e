#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/autograd/hooks.h"
#include "core/autograd/modes.h"
#include "core/tensor/tensor.h"

namespace weft {

// Makes a floating-point tensor with no history a leaf that needs gradients, and returns it.
Tensor RequireGrad(Tensor tensor);
// Makes a leaf stop needing gradients, even in graphs that exist. It keeps its gradient and hooks.
void Freeze(const Tensor& leaf);

struct BackwardOptions {
  // One for each root, of its shape and dtype. Without them the roots must be scalars.
  std::vector<Tensor> root_gradients;
  bool retain_graph = false;
  // Records the backward itself, so that its results can be differentiated. It retains the graph.
  // A leaf's gradient then refers to the leaf, and both live until ClearGradient().
  bool create_graph = false;
};

// Adds the gradient of the roots to every leaf that they reach in this process. A graph that
// crosses workers needs Pass::Backward instead, and is refused here.
void Backward(const Tensor& root, bool retain_graph = false);
void Backward(const std::vector<Tensor>& roots, const BackwardOptions& options = {});

// Returns the gradient of the roots for each of `inputs`, which need not be leaves, and stores
// nothing. One that the roots do not depend on is undefined.
std::vector<Tensor> Gradients(const std::vector<Tensor>& roots, const std::vector<Tensor>& inputs,
                              const BackwardOptions& options = {});

// What Backward() has accumulated for `leaf`; undefined if nothing. While that is dense, later
// passes add to this same tensor, unless they are recorded.
Tensor Gradient(const Tensor& leaf);
void SetGradient(const Tensor& leaf, const Tensor& gradient);
void ClearGradient(const Tensor& leaf);

// Internal: what a leaf's accumulator does, without its hooks or its lock: returns `current` with
// `incoming` added, in place where that is possible. Either may be undefined.
Tensor AccumulateGradient(const Tensor& leaf, Tensor current, Tensor incoming);

// Gives a gradient for each input, from those of the outputs (zeros where none came) and the
// tensors that were saved. An undefined one counts as zero.
using GradientRule = std::function<std::vector<Tensor>(const std::vector<Tensor>& output_gradients,
                                                       const std::vector<Tensor>& saved)>;

// Makes an operator of your own differentiable. Returns `outputs`, in place of whatever history
// they had, as results of `inputs` whose gradients come from `rule`. The rule should hold no
// tensors itself: those in `saved` are checked for changes, and freed after backward.
std::vector<Tensor> WithGradient(std::string name, const std::vector<Tensor>& inputs,
                                 const std::vector<Tensor>& outputs,
                                 const std::vector<Tensor>& saved, GradientRule rule);

}  // namespace weft
