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
    // undefined. The gradient may share storage with other tensors.
    virtual void OnLeaf(const Tensor& leaf, Tensor gradient) = 0;
    // Called for every boundary that was counted, even with an undefined gradient.
    virtual void OnBoundary(Node& boundary, Tensor gradient) = 0;

   protected:
    ~Sink() = default;
  };

  explicit Engine(bool retain_graph);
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

// Where a backward starts: a root, and its gradient with respect to itself.
struct Seed {
  Edge edge;
  Tensor gradient;
};
using Seeds = std::vector<Seed>;

// Throws INVALID_ARGUMENT unless there are roots, and each is a scalar with a history.
Seeds SeedsFor(absl::Span<const Tensor> roots);

// Adds `gradient` to `total`; either may be undefined. Works in place only where nothing else can
// see `total`'s elements.
void Accumulate(Tensor& total, Tensor gradient);

// Adds `gradient` to what is kept for a leaf, which may be undefined. That stays one dense tensor
// that shares storage with no other leaf's.
void Deposit(Tensor& kept, Tensor gradient);

}  // namespace weft::autograd
