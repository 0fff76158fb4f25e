#include "core/autograd/engine.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/autograd/arithmetic.h"
#include "core/autograd/steps.h"
#include "core/base/error.h"
#include "core/tensor/sparse.h"

namespace weft::autograd {
namespace {

// A node or a leaf that the pass reaches.
struct Target {
  Edge edge;
  // For each output: how many gradients are still to come, and the sum of those that came.
  absl::InlinedVector<int64_t, 1> awaited;
  TensorList sums;
  // In deterministic mode, what came and for which output.
  std::vector<std::pair<uint32_t, Tensor>> terms;
  // The total of `awaited`.
  int64_t remaining = 0;
};

// A target that has all its gradients. The engine keeps `node` alive.
struct Complete {
  Node* node;
  Tensor leaf;
  TensorList gradients;
};

// What one Deliver call has yet to do. Results go first, since others may be waiting for them.
struct Agenda {
  absl::InlinedVector<Complete, 4> results;
  absl::InlinedVector<Complete, 4> nodes;
};

uint32_t OutputCountOf(const Edge& edge) { return edge.node ? edge.node->output_count() : 1; }

std::string NameOf(const Edge& edge) {
  if (edge.node) return absl::StrFormat("output %d of %s", edge.output, edge.node->name());
  return edge ? "the leaf " + Describe(edge.leaf) : "a tensor that needs no gradient";
}

Seed SeedFor(const Tensor& root, const Tensor& gradient) {
  Edge edge = EdgeOf(root);
  const char* flaw = nullptr;
  if (!edge) {
    flaw =
        "it needs no gradient; call RequireGrad on the parameters, and make remote calls through a "
        "pass, not the worker";
  } else if (gradient.defined()) {
    CheckGradient(root, gradient);
    return {std::move(edge), gradient};
  } else if (root.numel() != 1) {
    flaw = "it is not a scalar";
  } else if (!edge.node) {
    flaw = "it is a leaf, with no history";
  }
  if (flaw != nullptr) {
    Throw(InvalidArgument("backward cannot start from %s: %s", Describe(root), flaw));
  }
  return {std::move(edge), OnesLike(root)};
}

// Orders gradients by their bytes, which are all that is the same from one run to the next.
bool Precedes(const Tensor& a, const Tensor& b) {
  if (a.is_sparse() != b.is_sparse()) return b.is_sparse();
  if (!a.device().is_cpu() || !b.device().is_cpu()) return Precedes(a.On({}), b.On({}));
  if (!a.is_sparse()) {
    return std::string_view(a.raw_data(), a.nbytes()) < std::string_view(b.raw_data(), b.nbytes());
  }
  const SparseParts& first = a.sparse_parts();
  const SparseParts& second = b.sparse_parts();
  return Precedes(first.values, second.values) ||
         (!Precedes(second.values, first.values) && Precedes(first.indices, second.indices));
}

void SumInOrder(Target& target) {
  std::ranges::sort(target.terms, Precedes, &std::pair<uint32_t, Tensor>::second);
  for (const auto& [output, term] : std::exchange(target.terms, {})) {
    Tensor& sum = target.sums[output];
    sum = sum.defined() ? NewSum(sum, term) : term;
  }
}

}  // namespace

struct Engine::State {
  // Returns whether this is the first edge into its target. Needs the lock.
  bool Expect(const Edge& edge) {
    if (!edge || edge.output >= OutputCountOf(edge)) {
      Throw(InvalidArgument("backward cannot send a gradient to %s", NameOf(edge)));
    }
    const auto [entry, is_new] = targets.try_emplace(IdentityOf(edge));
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
    const auto entry = targets.find(IdentityOf(edge));
    if (entry == targets.end() || edge.output >= OutputCountOf(edge) ||
        entry->second.awaited[edge.output] == 0) {
      Throw(Failure(Code::kFailedPrecondition, "backward got an unexpected gradient for %s",
                    NameOf(edge)));
    }
    Target& target = entry->second;
    if (!deterministic) {
      Accumulate(target.sums[edge.output], std::move(gradient));
    } else if (gradient.defined()) {
      target.terms.emplace_back(edge.output, gradient.is_sparse() ? gradient : gradient.Dense());
    }
    --target.awaited[edge.output];
    if (--target.remaining > 0) return;
    if (deterministic) SumInOrder(target);
    auto& queue = edge.node && !edge.node->is_boundary() ? agenda.nodes : agenda.results;
    queue.push_back({edge.node.get(), edge.leaf, std::move(target.sums)});
  }

  void Run(Complete complete, Agenda& agenda, Sink& sink) {
    Node* node = complete.node;
    if (node == nullptr) {
      return RunAccumulator(complete.leaf, std::move(complete.gradients[0]), sink);
    }
    const bool wanted = sink.Wants(*node);
    if (wanted) RunOutputHooks(*node, absl::MakeSpan(complete.gradients));
    if (node->is_boundary()) {
      sink.OnBoundary(*node, std::move(complete.gradients[0]));
    } else {
      TensorList gradients = wanted && sink.OnNode(*node, complete.gradients)
                                 ? RunNode(*node, std::move(complete.gradients), retain_graph)
                                 : TensorList(node->inputs().size());
      for (size_t i = 0; i < gradients.size(); ++i) {
        if (const Edge& input = node->inputs()[i]) Receive(input, std::move(gradients[i]), agenda);
      }
    }
  }

  bool retain_graph = false;
  bool deterministic = false;
  Mode mode = Mode::kNotRecording;
  // Targets that were counted and have not been run to the end.
  std::atomic<int64_t> unfinished{0};
  std::mutex mutex;
  absl::flat_hash_map<const void*, Target> targets;
};

Engine::Engine(bool retain_graph, bool create_graph, bool deterministic)
    : state_(std::make_unique<State>()) {
  state_->deterministic = deterministic;
  state_->retain_graph = retain_graph || create_graph;
  if (create_graph) state_->mode = Mode::kRecording;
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
  const ModeScope mode(state_->mode);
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

Seeds SeedsFor(absl::Span<const Tensor> roots, absl::Span<const Tensor> gradients) {
  if (roots.empty()) Throw(InvalidArgument("backward needs at least one root"));
  if (!gradients.empty() && gradients.size() != roots.size()) {
    Throw(
        InvalidArgument("backward got %d gradients for %d roots", gradients.size(), roots.size()));
  }
  Seeds seeds;
  for (size_t i = 0; i < roots.size(); ++i) {
    seeds.push_back(SeedFor(roots[i], gradients.empty() ? Tensor() : gradients[i]));
  }
  return seeds;
}

void Accumulate(Tensor& total, Tensor gradient) {
  if (!gradient.defined()) return;
  if (!total.defined()) {
    total = std::move(gradient);
    return;
  }
  if (!IsPrivate(total) && IsPrivate(gradient)) std::swap(total, gradient);
  if (IsPrivate(total) && !IsRecorded(gradient)) {
    AddInPlace(total, gradient);
  } else {
    total = NewSum(total, gradient);
  }
}

void Deposit(Tensor& kept, Tensor gradient) {
  if (!kept.defined()) {
    kept = IsPrivate(gradient) ? std::move(gradient) : PrivateCopy(gradient);
  } else if (kept.is_sparse() || kept.requires_grad() || IsRecording()) {
    kept = NewSum(kept, gradient);
  } else {
    AddInPlace(kept, gradient);
  }
}

}  // namespace weft::autograd
