#include "core/worker/pass.h"

#include "core/dist/backward.h"
#include "core/dist/optimizer.h"
#include "core/worker/runtime.h"

namespace weft {

Pass::Pass(Runtime& runtime) : Caller(runtime.shared_from_this(), runtime.passes.Begin()) {}

Pass::~Pass() {
  if (scope_) runtime_->passes.Release(static_cast<dist::PassState&>(*scope_).id());
}

dist::PassState& Pass::state() const {
  if (!scope_) Throw(absl::FailedPreconditionError("the pass has been moved from"));
  return static_cast<dist::PassState&>(*scope_);
}

uint64_t Pass::id() const { return state().id(); }

void Pass::Backward(const Tensor& root, bool retain_graph) const {
  dist::Backward(state(), {&root, 1}, retain_graph, timeout());
}

void Pass::Backward(const std::vector<Tensor>& roots, bool retain_graph) const {
  dist::Backward(state(), roots, retain_graph, timeout());
}

Tensor Pass::Gradient(const Tensor& leaf) const { return state().Gradient(leaf); }

DistOptimizer::DistOptimizer(const Caller& worker, const OptimizerSpec& spec,
                             const std::vector<RRef>& parameters)
    : runtime_(worker.runtime_),
      timeout_(worker.timeout()),
      optimizers_(dist::CreateOptimizers(*worker.runtime().rrefs, spec, parameters, timeout_)) {}

void DistOptimizer::Step(const Pass& pass) const {
  dist::StepOptimizers(*runtime_->rrefs, optimizers_, pass.state(), timeout_);
}

}  // namespace weft
