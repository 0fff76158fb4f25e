#pragma once

#include <cstdint>
#include <mutex>

#include "core/autograd/graph.h"

namespace weft::autograd {

// What is in Tensor::autograd_slot().
struct Slot final : RefCounted {
  // The node that made the tensor. A leaf has none.
  Ref<Node> node;
  uint32_t output = 0;

  // What local backward passes have accumulated for a leaf: dense, and shared with no other leaf.
  std::mutex gradient_mutex;
  Tensor gradient;
};

// Null for a tensor that needs no gradient.
inline Slot* SlotOf(const Tensor& tensor) {
  return tensor.defined() ? static_cast<Slot*>(tensor.autograd_slot().get()) : nullptr;
}

}  // namespace weft::autograd
