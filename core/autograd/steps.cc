#include "core/autograd/steps.h"

#include <algorithm>

#include "core/autograd/arithmetic.h"
#include "core/autograd/slot.h"
#include "core/base/error.h"
#include "core/base/span.h"
#include "core/tensor/device/stream.h"

namespace weft::autograd {
namespace {

using Moment = HookList::Moment;

// A hook sees only copies and what it returns is copied. So whatever it keeps, no later sum alters
// that, and whether a gradient is adopted does not depend on it.
void RunGradientHooks(const HookList& hooks, uint32_t output, Tensor& gradient) {
  if (!gradient.defined()) return;
  for (const HookList::Hook& hook : hooks.At(Moment::kGradient, output)) {
    const Tensor replacement = hook(PrivateCopy(gradient));
    if (!replacement.defined()) continue;
    if (!AreAlike(replacement, gradient)) {
      Throw(InvalidArgument("a hook replaced a gradient of %s with %s", Describe(gradient),
                            Describe(replacement)));
    }
    gradient = PrivateCopy(replacement);
  }
}

void Notify(const HookList* hooks, Moment moment, const Tensor& leaf) {
  if (hooks == nullptr) return;
  for (const HookList::Hook& hook : hooks->At(moment)) hook(leaf);
}

}  // namespace

void RunOutputHooks(Node& node, absl::Span<Tensor> gradients) {
  const HookList* hooks = node.hooks().get();
  if (hooks == nullptr) return;
  for (uint32_t i = 0; i < gradients.size(); ++i) RunGradientHooks(*hooks, i, gradients[i]);
}

TensorList RunNode(Node& node, TensorList output_gradients, bool retain_graph) {
  TensorList input_gradients(node.inputs().size());
  if (std::ranges::any_of(output_gradients, &Tensor::defined)) {
    const StreamScope stream(node.stream());
    profile::Span span;
    if (profile::MayRecord()) span.Begin(profile::Kind::kBackward, node.name());
    node.Apply(absl::MakeSpan(output_gradients), absl::MakeSpan(input_gradients));
  }
  if (!retain_graph) node.ReleaseSaved();
  return input_gradients;
}

void CheckGradient(const Tensor& tensor, const Tensor& gradient) {
  if (!AreAlike(gradient, tensor)) {
    Throw(InvalidArgument("%s got a gradient of %s", Describe(tensor), Describe(gradient)));
  }
}

void RunAccumulator(const Tensor& leaf, Tensor gradient, Engine::Sink& sink) {
  if (const Ref<HistorySlot> history = HistorySlotOf(leaf); history && gradient.defined()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "%s is no longer a leaf: %s gave it a history after the forward pass",
                  Describe(leaf), history->node->name()));
  }
  const Ref<LeafSlot> slot = LeafSlotOf(leaf);
  if (!slot || !sink.Wants(leaf)) return;
  const HookList* hooks = slot->hooks.get();
  if (gradient.defined() && leaf.requires_grad()) {
    CheckGradient(leaf, gradient);
    if (hooks != nullptr) RunGradientHooks(*hooks, 0, gradient);
    if (!sink.OnLeaf(leaf, std::move(gradient))) return;
    Notify(hooks, Moment::kAccumulated, leaf);
  }
  Notify(hooks, Moment::kAccumulatorRan, leaf);
}

void RefuseBoundary(const Node& boundary) {
  Throw(Failure(Code::kFailedPrecondition,
                "the graph continues on another worker (at %s); run the backward through the pass "
                "that made the call",
                boundary.name()));
}

Engine::Sink& StoreInLeaves() {
  class Sink final : public Engine::Sink {
    bool OnLeaf(const Tensor& leaf, Tensor gradient) override {
      const Ref<LeafSlot> slot = LeafSlotOf(leaf);
      if (!slot) return false;
      const std::lock_guard lock(slot->gradient_mutex);
      Deposit(slot->gradient, std::move(gradient));
      return true;
    }
    void OnBoundary(Node& boundary, Tensor) override { RefuseBoundary(boundary); }
  };
  static Sink sink;
  return sink;
}

}  // namespace weft::autograd
