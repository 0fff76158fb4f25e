#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/autograd/autograd.h"

namespace weft {

// A Backward() that remembers the graphs that it has run. When a graph has the structure of an
// earlier one, it replays that plan on the new graph's nodes and saved tensors, with no counting,
// table or lock. Gradients and hook calls are exactly those of Backward(). Thread-safe.
//
// A plan is not reused if create_graph differs, or if a leaf has started or stopped needing
// gradients or having one.
class CompiledBackward {
 public:
  struct Counts {
    int64_t compiled = 0;
    int64_t replayed = 0;
  };

  void Run(const Tensor& root) { RunFrom({&root, 1}, {}); }
  void Run(const std::vector<Tensor>& roots, const BackwardOptions& options = {}) {
    RunFrom(roots, options);
  }

  Counts counts() const;

 private:
  class Plan;

  void RunFrom(absl::Span<const Tensor> roots, const BackwardOptions& options);

  mutable std::mutex mutex_;
  // The most recently used first.
  std::vector<std::shared_ptr<const Plan>> plans_;
  Counts counts_;
};

}  // namespace weft
