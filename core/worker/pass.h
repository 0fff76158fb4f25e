#pragma once

#include <vector>

#include "absl/types/span.h"
#include "core/optim/optimizer.h"
#include "core/worker/caller.h"

namespace weft {
namespace dist {
class PassState;
}

// One forward and backward across workers, from Worker::BeginPass(). A tensor that needs gradients
// stays linked to its history when it crosses in a call made through the pass, or in any call that
// this leads to. Destroying the pass frees it on every worker that it reached. Thread-safe.
class Pass : public Caller {
 public:
  Pass(Pass&& other) noexcept = default;
  Pass& operator=(Pass&&) = delete;
  ~Pass();

  // Unique in the group.
  uint64_t id() const;

  // Adds the gradient of the scalar roots to every leaf that they reach, on any worker, and waits
  // for all of them. The gradients are kept in the pass, not in the leaves. Throws Error.
  void Backward(const Tensor& root, bool retain_graph = false) const;
  void Backward(const std::vector<Tensor>& roots, bool retain_graph = false) const;

  // Of a leaf of this worker; undefined if no backward has reached it.
  Tensor Gradient(const Tensor& leaf) const;

 private:
  friend class DistOptimizer;
  friend class Worker;
  explicit Pass(Runtime& runtime);

  dist::PassState& state() const;
};

// Updates parameters wherever they live. Each owner keeps the state for its own. Thread-safe.
class DistOptimizer {
 public:
  // Each parameter is an RRef to a leaf tensor; see Caller::Share for local ones. Throws Error.
  DistOptimizer(const Caller& worker, const OptimizerSpec& spec,
                const std::vector<RRef>& parameters);

  // Applies the gradients of `pass` on all owners at once, and waits for them all. Throws Error.
  void Step(const Pass& pass) const;

 private:
  std::shared_ptr<Runtime> runtime_;
  Duration timeout_;
  std::vector<RRef> optimizers_;
};

}  // namespace weft
