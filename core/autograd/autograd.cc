#include "core/autograd/autograd.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/autograd/arithmetic.h"
#include "core/autograd/slot.h"
#include "core/autograd/steps.h"
#include "core/base/error.h"

namespace weft {

constinit thread_local autograd::Mode autograd::mode = autograd::Mode::kRecording;

namespace {

using autograd::LeafSlot;
using autograd::LeafSlotOf;

// Keeps the gradients that reach certain edges, and stores none.
class Capture final : public autograd::Engine::Sink {
 public:
  explicit Capture(const std::vector<Tensor>& inputs) : gradients(inputs.size()) {
    for (const Tensor& input : inputs) {
      if (!edges_.emplace_back(autograd::EdgeOf(input))) {
        Throw(InvalidArgument("there is no gradient for %s, which needs none", Describe(input)));
      }
    }
  }

  bool Wants(const Tensor& leaf) const override {
    return std::ranges::any_of(edges_, [&](const autograd::Edge& edge) {
      return edge.leaf.identity() == leaf.identity();
    });
  }
  bool OnLeaf(const Tensor& leaf, Tensor gradient) override {
    for (size_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].leaf.identity() == leaf.identity()) gradients[i] = gradient;
    }
    return false;
  }
  void OnNode(const autograd::Node& node, absl::Span<const Tensor> outputs) override {
    for (size_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].node.get() == &node) gradients[i] = outputs[edges_[i].output];
    }
  }
  void OnBoundary(autograd::Node& boundary, Tensor) override { RefuseBoundary(boundary); }

  std::vector<Tensor> gradients;

 private:
  std::vector<autograd::Edge> edges_;
};

void Run(absl::Span<const Tensor> roots, const BackwardOptions& options,
         autograd::Engine::Sink& sink) {
  autograd::Seeds seeds = autograd::SeedsFor(roots, options.gradients);
  autograd::Engine engine(options.retain_graph, options.create_graph);
  std::vector<autograd::Node*> boundaries;
  for (const autograd::Seed& seed : seeds) engine.Count(seed.edge, boundaries);
  // Before anything runs, so that the graph is intact for a distributed backward.
  if (!boundaries.empty()) RefuseBoundary(*boundaries.front());
  for (autograd::Seed& seed : seeds) engine.Deliver(seed.edge, std::move(seed.gradient), sink);
}

void ExpectNoHistory(const Tensor& tensor, const char* refusal) {
  if (const autograd::Edge edge = autograd::EdgeOf(tensor); edge.node) {
    Throw(InvalidArgument("%s %s: it has a history, from %s", Describe(tensor), refusal,
                          edge.node->name()));
  }
}

void Exchange(LeafSlot& slot, Tensor gradient) {
  const std::lock_guard lock(slot.gradient_mutex);
  std::swap(slot.gradient, gradient);
}

}  // namespace

Tensor RequireGrad(Tensor tensor) {
  if (!tensor.defined() || !IsFloating(tensor.dtype()) || tensor.is_sparse()) {
    Throw(InvalidArgument("only a dense floating-point tensor can need gradients, not %s",
                          Describe(tensor)));
  }
  ExpectNoHistory(tensor, "cannot become a leaf");
  if (LeafSlotOf(tensor) == nullptr) {
    tensor.StopFollowing();
    tensor.autograd_slot() = MakeRef<LeafSlot>();
  }
  tensor.set_requires_grad(true);
  return tensor;
}

void Freeze(const Tensor& leaf) {
  ExpectNoHistory(leaf, "cannot be frozen");
  if (leaf.defined()) leaf.set_requires_grad(false);
}

void Backward(const Tensor& root, bool retain_graph) {
  Run({&root, 1}, {.retain_graph = retain_graph}, autograd::StoreInLeaves());
}

void Backward(const std::vector<Tensor>& roots, const BackwardOptions& options) {
  Run(roots, options, autograd::StoreInLeaves());
}

std::vector<Tensor> Gradients(const std::vector<Tensor>& roots, const std::vector<Tensor>& inputs,
                              const BackwardOptions& options) {
  Capture capture(inputs);
  Run(roots, options, capture);
  return std::move(capture.gradients);
}

Tensor Grad(const Tensor& leaf) {
  LeafSlot* slot = LeafSlotOf(leaf);
  if (slot == nullptr) return {};
  const std::lock_guard lock(slot->gradient_mutex);
  return slot->gradient;
}

void SetGrad(const Tensor& leaf, const Tensor& gradient) {
  LeafSlot* slot = LeafSlotOf(leaf);
  if (slot == nullptr) Throw(InvalidArgument("%s is not a leaf", Describe(leaf)));
  Exchange(*slot, AccumulateGradient(leaf, {}, gradient));
}

void ClearGrad(const Tensor& leaf) {
  if (LeafSlot* slot = LeafSlotOf(leaf)) Exchange(*slot, {});
}

Tensor AccumulateGradient(const Tensor& leaf, Tensor current, Tensor incoming) {
  if (!leaf.defined()) Throw(InvalidArgument("the leaf is undefined"));
  if (current.defined()) autograd::CheckGradient(leaf, current);
  if (!incoming.defined()) return current;
  autograd::CheckGradient(leaf, incoming);
  // Here it is the gradients that say whether the sum is recorded.
  const bool in_place = !autograd::IsRecorded(current) && !autograd::IsRecorded(incoming);
  if (current.defined() && !(in_place && current.is_contiguous())) {
    return autograd::NewSum(current, incoming);
  }
  const autograd::ModeScope mode(in_place ? autograd::Mode::kNotRecording : autograd::mode);
  autograd::Deposit(current, std::move(incoming));
  return current;
}

}  // namespace weft
