#include "core/autograd/graph.h"

#include <utility>

#include "core/autograd/slot.h"
#include "core/base/error.h"

namespace weft::autograd {

Node::Node(Edges inputs, uint32_t output_count)
    : inputs_(std::move(inputs)), output_count_(output_count) {}

Node::~Node() {
  // A node that is about to die loses its inputs first, so its own destructor finds nothing to do.
  absl::InlinedVector<Ref<Node>, 8> detached;
  const auto detach_inputs = [&](Node& node) {
    for (Edge& input : node.inputs_) {
      if (input.node) detached.push_back(std::move(input.node));
    }
  };
  detach_inputs(*this);
  while (!detached.empty()) {
    const Ref<Node> node = std::move(detached.back());
    detached.pop_back();
    if (node->unique()) detach_inputs(*node);
  }
}

Edge EdgeOf(const Tensor& tensor) {
  const Slot* slot = SlotOf(tensor);
  if (slot == nullptr) return {};
  if (!slot->node) return {.leaf = tensor};
  return {.node = slot->node, .output = slot->output};
}

void SetHistory(const Tensor& tensor, Ref<Node> node, uint32_t output) {
  if (!tensor.defined() || output >= node->output_count()) {
    Throw(InvalidArgument("%s cannot be output %d of %s, which has %d", Describe(tensor), output,
                          node->name(), node->output_count()));
  }
  Ref<Slot> slot = MakeRef<Slot>();
  slot->node = std::move(node);
  slot->output = output;
  tensor.autograd_slot() = std::move(slot);
}

}  // namespace weft::autograd
