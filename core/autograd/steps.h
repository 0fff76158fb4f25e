#pragma once

#include "core/autograd/engine.h"

// What the eager engine and a replayed plan both do, so that they cannot come to differ.
namespace weft::autograd {

using TensorList = absl::InlinedVector<Tensor, 3>;

// The node or the leaf that `edge` leads to.
inline const void* IdentityOf(const Edge& edge) {
  return edge.node ? edge.node.get() : edge.leaf.identity();
}

// Runs the gradient hooks of a node's outputs.
void RunOutputHooks(Node& node, absl::Span<Tensor> gradients);

// The gradient of each input. Takes those of the outputs by value so that, once it returns, one
// that the node only passed on has a sole owner again and can be added to in place.
TensorList RunNode(Node& node, TensorList output_gradients, bool retain_graph);

// A leaf's accumulator: checks the gradient, and gives it to `sink` between the leaf's hooks.
void RunAccumulator(const Tensor& leaf, Tensor gradient, Engine::Sink& sink);

// Keeps each gradient in its leaf, and refuses a graph that leaves the process.
Engine::Sink& StoreInLeaves();

[[noreturn]] void RefuseBoundary(const Node& boundary);
void CheckGradient(const Tensor& tensor, const Tensor& gradient);

}  // namespace weft::autograd
