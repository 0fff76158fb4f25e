#include "core/autograd/autograd.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/autograd/arithmetic.h"
#include "core/autograd/slot.h"
#include "core/autograd/steps.h"
#include "core/base/error.h"

namespace weft {

constinit thread_local autograd::Mode autograd::mode = autograd::Mode::kRecording;

namespace {

using autograd::LeafSlot;
using autograd::LeafSlotOf;

using NodeSet = absl::flat_hash_set<const autograd::Node*>;

// The nodes that lie on a path from one of `seeds` to one of `ends`.
NodeSet NodesBetween(const autograd::Seeds& seeds, absl::Span<const autograd::Edge> ends) {
  absl::flat_hash_map<const void*, std::vector<const autograd::Node*>> users;
  std::vector<const autograd::Node*> unvisited;
  const auto users_of = [&](const autograd::Edge& edge) -> auto& {
    const auto [entry, is_new] = users.try_emplace(IdentityOf(edge));
    if (is_new && edge.node) unvisited.push_back(edge.node.get());
    return entry->second;
  };
  for (const autograd::Seed& seed : seeds) users_of(seed.edge);
  while (!unvisited.empty()) {
    const autograd::Node* node = unvisited.back();
    unvisited.pop_back();
    for (const autograd::Edge& input : node->inputs()) {
      if (input) users_of(input).push_back(node);
    }
  }

  NodeSet between;
  std::vector<const void*> reached;
  for (const autograd::Edge& end : ends) reached.push_back(IdentityOf(end));
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const autograd::Node* user : users[reached[i]]) {
      if (between.insert(user).second) reached.push_back(user);
    }
  }
  return between;
}

// Keeps the gradients that reach certain edges, and stores none. Only what they need is run.
class Capture final : public autograd::Engine::Sink {
 public:
  Capture(const autograd::Seeds& seeds, const std::vector<Tensor>& inputs)
      : gradients(inputs.size()) {
    for (const Tensor& input : inputs) {
      // Each use of such a view has an edge of its own, so there is no one place to look.
      if (input.defined() && input.history_is_stale()) {
        Throw(Failure(Code::kFailedPrecondition,
                      "there is no gradient for %s, a view whose base has since been changed in "
                      "place; take the view after the change",
                      Describe(input)));
      }
      if (!edges_.emplace_back(autograd::EdgeOf(input))) {
        Throw(InvalidArgument("there is no gradient for %s, which needs none", Describe(input)));
      }
    }
    needed_ = NodesBetween(seeds, edges_);
  }

  bool Wants(const Tensor& leaf) const override { return IsInput(leaf.identity()); }
  bool Wants(const autograd::Node& node) const override {
    return needed_.contains(&node) || IsInput(&node);
  }
  bool OnLeaf(const Tensor& leaf, Tensor gradient) override {
    for (size_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].leaf.identity() == leaf.identity()) gradients[i] = gradient;
    }
    return false;
  }
  bool OnNode(const autograd::Node& node, absl::Span<const Tensor> outputs) override {
    for (size_t i = 0; i < edges_.size(); ++i) {
      if (edges_[i].node.get() == &node) gradients[i] = outputs[edges_[i].output];
    }
    return needed_.contains(&node);
  }
  void OnBoundary(autograd::Node& boundary, Tensor) override { RefuseBoundary(boundary); }

  std::vector<Tensor> gradients;

 private:
  bool IsInput(const void* identity) const {
    return std::ranges::count(edges_, identity, autograd::IdentityOf) > 0;
  }

  std::vector<autograd::Edge> edges_;
  NodeSet needed_;
};

void Run(autograd::Seeds seeds, const BackwardOptions& options, autograd::Engine::Sink& sink) {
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
  Tensor freed_after_unlocking;
  if (autograd::LockedSlot slot(tensor); slot.leaf() == nullptr && slot.history() == nullptr) {
    // The base's history may come to hold this leaf.
    freed_after_unlocking = tensor.base();
    tensor.ForgetBase();
    slot.Replace(MakeRef<LeafSlot>());
  }
  tensor.set_requires_grad(true);
  return tensor;
}

void Freeze(const Tensor& leaf) {
  ExpectNoHistory(leaf, "cannot be frozen");
  if (leaf.defined()) leaf.set_requires_grad(false);
}

void Backward(const Tensor& root, bool retain_graph) {
  Run(autograd::SeedsFor({&root, 1}), {.retain_graph = retain_graph}, autograd::StoreInLeaves());
}

void Backward(const std::vector<Tensor>& roots, const BackwardOptions& options) {
  Run(autograd::SeedsFor(roots, options.root_gradients), options, autograd::StoreInLeaves());
}

std::vector<Tensor> Gradients(const std::vector<Tensor>& roots, const std::vector<Tensor>& inputs,
                              const BackwardOptions& options) {
  autograd::Seeds seeds = autograd::SeedsFor(roots, options.root_gradients);
  Capture capture(seeds, inputs);
  Run(std::move(seeds), options, capture);
  return std::move(capture.gradients);
}

Tensor Gradient(const Tensor& leaf) {
  const Ref<LeafSlot> slot = LeafSlotOf(leaf);
  if (!slot) return {};
  const std::lock_guard lock(slot->gradient_mutex);
  return slot->gradient;
}

void SetGradient(const Tensor& leaf, const Tensor& gradient) {
  const Ref<LeafSlot> slot = LeafSlotOf(leaf);
  if (!slot) Throw(InvalidArgument("%s is not a leaf", Describe(leaf)));
  Exchange(*slot, AccumulateGradient(leaf, {}, gradient));
}

void ClearGradient(const Tensor& leaf) {
  if (const Ref<LeafSlot> slot = LeafSlotOf(leaf)) Exchange(*slot, {});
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
