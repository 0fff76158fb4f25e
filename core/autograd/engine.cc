#include "core/autograd/engine.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/arithmetic.h"
#include "core/autograd/autograd.h"
#include "core/autograd/slot.h"
#include "core/base/error.h"

namespace weft::autograd {
namespace {

using Gradients = absl::InlinedVector<Tensor, 3>;

// A node or a leaf that the pass reaches.
struct Target {
  Edge edge;
  // For each output: how many gradients are still to come, and the sum of those that came.
  absl::InlinedVector<int64_t, 1> awaited;
  Gradients sums;
  // The total of `awaited`.
  int64_t remaining = 0;
};

// A target that has all its gradients. The engine keeps `node` alive.
struct Complete {
  Node* node;
  Tensor leaf;
  Gradients gradients;
};

// What one Deliver call has yet to do. Results go first, since others may be waiting for them.
struct Agenda {
  absl::InlinedVector<Complete, 4> results;
  absl::InlinedVector<Complete, 4> nodes;
};

const void* KeyOf(const Edge& edge) { return edge.node ? edge.node.get() : edge.leaf.identity(); }
uint32_t OutputCountOf(const Edge& edge) { return edge.node ? edge.node->output_count() : 1; }

std::string NameOf(const Edge& edge) {
  if (edge.node) return absl::StrFormat("output %d of %s", edge.output, edge.node->name());
  return edge ? "the leaf " + Describe(edge.leaf) : "a tensor that needs no gradient";
}

void HandOverLeaf(const Tensor& leaf, Tensor gradient, Engine::Sink& sink) {
  const Slot* slot = SlotOf(leaf);
  if (!gradient.defined() || slot == nullptr) return;
  if (slot->node) {
    Throw(Failure(Code::kFailedPrecondition,
                  "%s is no longer a leaf: %s gave it a history after the forward pass",
                  Describe(leaf), slot->node->name()));
  }
  if (gradient.dtype() != leaf.dtype() || gradient.shape() != leaf.shape()) {
    Throw(InvalidArgument("the leaf %s got a gradient of %s", Describe(leaf), Describe(gradient)));
  }
  sink.OnLeaf(leaf, std::move(gradient));
}

// Takes the gradients by value so that, once it returns, one that the node only passed on has a
// sole owner again and can be added to in place.
Gradients InputGradients(Node& node, Gradients output_gradients) {
  Gradients input_gradients(node.inputs().size());
  if (std::any_of(output_gradients.begin(), output_gradients.end(),
                  [](const Tensor& gradient) { return gradient.defined(); })) {
    const NoGrad no_grad;
    node.Apply(absl::MakeSpan(output_gradients), absl::MakeSpan(input_gradients));
  }
  return input_gradients;
}

Tensor SeedGradient(const Tensor& root) {
  const Slot* slot = SlotOf(root);
  const char* flaw = nullptr;
  if (slot == nullptr) {
    flaw = "it needs no gradient";
  } else if (root.numel() != 1) {
    flaw = "it is not a scalar";
  } else if (!slot->node) {
    flaw = "it is a leaf, with no history";
  }
  if (flaw != nullptr) {
    Throw(InvalidArgument("backward cannot start from %s: %s", Describe(root), flaw));
  }
  return OnesLike(root);
}

}  // namespace

struct Engine::State {
  // Returns whether this is the first edge into its target. Needs the lock.
  bool Expect(const Edge& edge) {
    if (!edge || edge.output >= OutputCountOf(edge)) {
      Throw(InvalidArgument("backward cannot send a gradient to %s", NameOf(edge)));
    }
    const auto [entry, is_new] = targets.try_emplace(KeyOf(edge));
    Target& target = entry->second;
    if (is_new) {
      target.edge = edge;
      target.awaited.resize(OutputCountOf(edge));
      target.sums.resize(OutputCountOf(edge));
      ++unfinished;
    } else if (target.remaining == 0) {
      Throw(
          Failure(Code::kFailedPrecondition, "backward counted %s after it had run", NameOf(edge)));
    }
    ++target.awaited[edge.output];
    ++target.remaining;
    return is_new;
  }

  void Receive(const Edge& edge, Tensor gradient, Agenda& agenda) {
    const std::lock_guard lock(mutex);
    const auto entry = targets.find(KeyOf(edge));
    if (entry == targets.end() || edge.output >= OutputCountOf(edge) ||
        entry->second.awaited[edge.output] == 0) {
      Throw(Failure(Code::kFailedPrecondition, "backward got an unexpected gradient for %s",
                    NameOf(edge)));
    }
    Target& target = entry->second;
    Accumulate(target.sums[edge.output], std::move(gradient));
    --target.awaited[edge.output];
    if (--target.remaining > 0) return;
    auto& queue = edge.node && !edge.node->is_boundary() ? agenda.nodes : agenda.results;
    queue.push_back({edge.node.get(), edge.leaf, std::move(target.sums)});
  }

  void Run(Complete complete, Agenda& agenda, Sink& sink) {
    Node* node = complete.node;
    if (node == nullptr) {
      HandOverLeaf(complete.leaf, std::move(complete.gradients[0]), sink);
    } else if (node->is_boundary()) {
      sink.OnBoundary(*node, std::move(complete.gradients[0]));
    } else {
      Gradients gradients = InputGradients(*node, std::move(complete.gradients));
      if (!retain_graph) node->ReleaseSaved();
      for (size_t i = 0; i < gradients.size(); ++i) {
        if (const Edge& input = node->inputs()[i]) Receive(input, std::move(gradients[i]), agenda);
      }
    }
  }

  bool retain_graph = false;
  // Targets that were counted and have not been run to the end.
  std::atomic<int64_t> unfinished{0};
  std::mutex mutex;
  absl::flat_hash_map<const void*, Target> targets;
};

Engine::Engine(bool retain_graph) : state_(std::make_unique<State>()) {
  state_->retain_graph = retain_graph;
}

Engine::~Engine() = default;

void Engine::Count(const Edge& edge, std::vector<Node*>& boundaries) {
  const std::lock_guard lock(state_->mutex);
  absl::InlinedVector<const Edge*, 16> uncounted = {&edge};
  while (!uncounted.empty()) {
    const Edge& next = *uncounted.back();
    uncounted.pop_back();
    if (!state_->Expect(next) || !next.node) continue;
    if (next.node->is_boundary()) boundaries.push_back(next.node.get());
    for (const Edge& input : next.node->inputs()) {
      if (input) uncounted.push_back(&input);
    }
  }
}

void Engine::Deliver(const Edge& edge, Tensor gradient, Sink& sink) {
  Agenda agenda;
  state_->Receive(edge, std::move(gradient), agenda);
  while (!agenda.results.empty() || !agenda.nodes.empty()) {
    auto& queue = agenda.results.empty() ? agenda.nodes : agenda.results;
    Complete next = std::move(queue.back());
    queue.pop_back();
    state_->Run(std::move(next), agenda, sink);
    --state_->unfinished;
  }
}

bool Engine::finished() const { return state_->unfinished == 0; }

Seeds SeedsFor(absl::Span<const Tensor> roots) {
  if (roots.empty()) Throw(InvalidArgument("backward needs at least one root"));
  Seeds seeds;
  for (const Tensor& root : roots) seeds.push_back({EdgeOf(root), SeedGradient(root)});
  return seeds;
}

void Accumulate(Tensor& total, Tensor gradient) {
  if (!gradient.defined()) return;
  if (!total.defined()) {
    total = std::move(gradient);
  } else if (IsPrivate(total)) {
    AddInPlace(total, gradient);
  } else {
    Tensor sum = IsPrivate(gradient) ? std::move(gradient) : gradient.DenseCopy();
    AddInPlace(sum, total);
    total = std::move(sum);
  }
}

void Deposit(Tensor& kept, Tensor gradient) {
  if (kept.defined()) {
    AddInPlace(kept, gradient);
  } else {
    kept = IsPrivate(gradient) ? std::move(gradient) : gradient.DenseCopy();
  }
}

}  // namespace weft::autograd
