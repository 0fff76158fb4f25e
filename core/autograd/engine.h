#pragma once

#include <memory>
#include <vector>

#include "core/autograd/graph.h"

namespace weft::autograd {

// One process's share of one backward pass. First Count() every edge that will get a gradient,
// then Deliver() exactly one gradient to each. A graph that spans processes does both in
// instalments. Thread-safe; nodes run outside the lock, on the thread that made them ready.
class Engine {
 public:
  // Receives each result once, when it is complete, on the thread that called Deliver.
  class Sink {
   public:
    // The sum of what reached `leaf`, checked against its shape and dtype. Not called if that is
    // undefined. The gradient may share storage with other tensors. Returns whether it was stored.
    virtual bool OnLeaf(const Tensor& leaf, Tensor gradient) = 0;
    // A leaf that is not wanted is passed over, hooks and all.
    virtual bool Wants(const Tensor& /*leaf*/) const { return true; }
    // So is a node, which then keeps what it saved.
    virtual bool Wants(const Node& /*node*/) const { return true; }
    // Sees the gradients of a wanted node's outputs. Returns whether the node is to run.
    virtual bool OnNode(const Node& /*node*/, absl::Span<const Tensor> /*gradients*/) {
      return true;
    }
    // Called for every boundary that was counted, even with an undefined gradient.
    virtual void OnBoundary(Node& boundary, Tensor gradient) = 0;

   protected:
    ~Sink() = default;
  };

  // `create_graph` records what the nodes do. `deterministic` keeps the gradients of a tensor until
  // all have come, so that their sum does not depend on the order in which they did.
  explicit Engine(bool retain_graph, bool create_graph = false, bool deterministic = false);
  ~Engine();

  // Expects one more gradient at `edge`, counts the dependencies of whatever that newly reaches,
  // and appends the newly reached boundaries to `boundaries`. Keeps what it reached alive.
  void Count(const Edge& edge, std::vector<Node*>& boundaries);

  // Supplies one expected gradient, possibly undefined, and runs all that becomes ready. Throws
  // Error, also for a gradient that was not expected; the pass must then be abandoned.
  void Deliver(const Edge& edge, Tensor gradient, Sink& sink);

  // Whether everything counted has been run and handed to a sink.
  bool finished() const;

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

// Where a backward starts: a root, and its gradient to begin with.
struct Seed {
  Edge edge;
  Tensor gradient;
};
using Seeds = std::vector<Seed>;

// Throws INVALID_ARGUMENT unless there are roots, and each is a scalar with a history or has a
// gradient given for it.
Seeds SeedsFor(absl::Span<const Tensor> roots, absl::Span<const Tensor> gradients = {});

// Adds `gradient` to `total`; either may be undefined. Works in place only where nothing else can
// see `total`'s elements. Sparse gradients stay sparse until they meet a dense one.
void Accumulate(Tensor& total, Tensor gradient);

// Adds `gradient` to what is kept for a leaf, which may be undefined. That shares storage with no
// other leaf's, and once dense it stays the same tensor unless the sum is recorded.
void Deposit(Tensor& kept, Tensor gradient);

}  // namespace weft::autograd
