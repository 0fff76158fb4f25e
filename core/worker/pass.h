#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/optim/optimizer.h"
#include "core/worker/caller.h"

namespace weft {

// One forward and backward across workers, from BeginPass(). A tensor that needs gradients stays
// linked to its history when it crosses in a call made through the pass, or in any call that this
// leads to. Destroying the pass ends it on every worker that it reached. Thread-safe.
class Pass : public Caller {
 public:
  // The pass ends with the new object.
  // NOLINTNEXTLINE(performance-move-constructor-init): the old one can still make calls.
  Pass(Pass&& other) noexcept : Caller(other), open_(std::exchange(other.open_, false)) {}
  Pass& operator=(Pass&&) = delete;
  ~Pass();

  // Unique in the group.
  uint64_t id() const { return pass_; }

 private:
  friend class Caller;
  explicit Pass(const Caller& parent);

  bool open_ = true;
};

// Updates parameters wherever they live. Each owner keeps the state for its own. Thread-safe.
class DistOptimizer {
 public:
  // Each parameter is an RRef to a leaf tensor; see Caller::Share for local ones. Waits for every
  // owner, and throws Error if one refuses.
  DistOptimizer(const Caller& worker, const OptimizerSpec& spec,
                const std::vector<RRef>& parameters);
  // Returns at once. Created() gives the outcome.
  static DistOptimizer CreateAsync(const Caller& worker, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters);
  Future<Done> Created() const;

  // Changes the option "lr" for later steps. It travels with them, so this sends nothing.
  void SetLearningRate(double lr) const;

  // As weft::ClipGradNorm, over the gradients of `pass` on all owners. Throws Error.
  double ClipGradNorm(const Caller& pass, double max_norm) const {
    return ClipGradNormAsync(pass, max_norm).Get().ToFloat();
  }
  Future<Value> ClipGradNormAsync(const Caller& pass, double max_norm) const;

  // Applies the gradients of `pass` on all owners at once, and waits for them all. Throws Error.
  // Each owner applies them once, however often this is called, until this worker has started
  // or taken part in another backward of the pass. So after any failure, calling it again completes
  // the step.
  void Step(const Caller& pass) const { StepAsync(pass).Get(); }
  // Updates this worker's parameters before it returns.
  Future<Done> StepAsync(const Caller& pass) const;
  // The owners that are known to have applied that step.
  std::vector<WorkerInfo> AppliedBy(const Caller& pass) const;

 private:
  friend class Plumbing;

  explicit DistOptimizer(std::vector<RRef> optimizers) : optimizers_(std::move(optimizers)) {}
  // On the owner of one of `optimizers_`. Steps use it too, except during a Revision of its
  // parameters.
  static Optimizer& OptimizerOf(const RRef& part);

  // One for each owner, which keeps that owner's optimizer alive.
  std::vector<RRef> optimizers_;
  // Negative until it is set. Copies share it.
  std::shared_ptr<std::atomic<double>> lr_ = std::make_shared<std::atomic<double>>(-1);
};

}  // namespace weft
