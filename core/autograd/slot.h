#pragma once

#include <cstdint>
#include <mutex>

#include "core/autograd/graph.h"
#include "core/autograd/hook_list.h"

namespace weft::autograd {

// What is in Tensor::autograd_slot().
struct Slot : RefCounted {
  explicit Slot(bool is_leaf) : is_leaf(is_leaf) {}

  const bool is_leaf;
};

struct HistorySlot final : Slot {
  HistorySlot(Ref<Node> node, uint32_t output)
      : Slot(false), output(output), node(std::move(node)) {}

  const uint32_t output;
  const Ref<Node> node;
  // Set for a base that has been rewritten.
  ViewEdgeFunction view_edge = nullptr;
};

struct LeafSlot final : Slot {
  LeafSlot() : Slot(true) {}

  // What local backward passes have accumulated. It shares storage with no other leaf's.
  std::mutex gradient_mutex;
  Tensor gradient;
  LazyHooks hooks;
};

// Each is null for a tensor of the other kind, or of neither.
inline LeafSlot* LeafSlotOf(const Tensor& tensor) {
  auto* slot = tensor.defined() ? static_cast<Slot*>(tensor.autograd_slot().get()) : nullptr;
  return slot != nullptr && slot->is_leaf ? static_cast<LeafSlot*>(slot) : nullptr;
}
inline HistorySlot* HistorySlotOf(const Tensor& tensor) {
  auto* slot = tensor.defined() ? static_cast<Slot*>(tensor.autograd_slot().get()) : nullptr;
  return slot != nullptr && !slot->is_leaf ? static_cast<HistorySlot*>(slot) : nullptr;
}

}  // namespace weft::autograd
