#include "core/autograd/autograd.h"

#include <mutex>
#include <utility>
#include <vector>

#include "core/autograd/engine.h"
#include "core/autograd/slot.h"
#include "core/base/error.h"

namespace weft {
namespace {

using autograd::Slot;
using autograd::SlotOf;

thread_local bool recording = true;

[[noreturn]] void RefuseBoundary(const autograd::Node& boundary) {
  Throw(Failure(Code::kFailedPrecondition,
                "the graph continues on another worker (at %s); use Pass::Backward",
                boundary.name()));
}

// Keeps each gradient in its leaf.
class LeafSink final : public autograd::Engine::Sink {
 public:
  void OnLeaf(const Tensor& leaf, Tensor gradient) override {
    Slot& slot = *SlotOf(leaf);
    const std::lock_guard lock(slot.gradient_mutex);
    autograd::Deposit(slot.gradient, std::move(gradient));
  }
  void OnBoundary(autograd::Node& boundary, Tensor) override { RefuseBoundary(boundary); }
};

}  // namespace

Tensor RequireGrad(Tensor tensor) {
  if (!tensor.defined() || !IsFloating(tensor.dtype())) {
    Throw(InvalidArgument("only a floating-point tensor can need gradients, not %s",
                          Describe(tensor)));
  }
  if (const Slot* slot = SlotOf(tensor); slot == nullptr) {
    tensor.autograd_slot() = MakeRef<Slot>();
  } else if (slot->node) {
    Throw(InvalidArgument("%s cannot become a leaf: it has a history, from %s", Describe(tensor),
                          slot->node->name()));
  }
  return tensor;
}

void Backward(const Tensor& root, bool retain_graph) { Backward(std::vector{root}, retain_graph); }

void Backward(const std::vector<Tensor>& roots, bool retain_graph) {
  autograd::Seeds seeds = autograd::SeedsFor(roots);
  autograd::Engine engine(retain_graph);
  std::vector<autograd::Node*> boundaries;
  for (const autograd::Seed& seed : seeds) engine.Count(seed.edge, boundaries);
  // Before anything runs, so that the graph is intact for a distributed backward.
  if (!boundaries.empty()) RefuseBoundary(*boundaries.front());
  LeafSink sink;
  for (autograd::Seed& seed : seeds) engine.Deliver(seed.edge, std::move(seed.gradient), sink);
}

Tensor Grad(const Tensor& leaf) {
  Slot* slot = SlotOf(leaf);
  if (slot == nullptr) return {};
  const std::lock_guard lock(slot->gradient_mutex);
  return slot->gradient;
}

void ClearGrad(const Tensor& leaf) {
  Slot* slot = SlotOf(leaf);
  if (slot == nullptr) return;
  const std::lock_guard lock(slot->gradient_mutex);
  slot->gradient = {};
}

NoGrad::NoGrad() : was_recording_(std::exchange(recording, false)) {}
NoGrad::~NoGrad() { recording = was_recording_; }

bool autograd::IsRecording() { return recording; }

}  // namespace weft
