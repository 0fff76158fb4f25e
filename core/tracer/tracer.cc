#include "core/tracer/tracer.h"

#include <algorithm>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/base/optional.h"
#include "core/ops/random/random.h"
#include "core/tracer/operators.h"
#include "core/tracer/runs.h"

namespace weft {
namespace {

// Inside another operator, one is known only by its name. That stands for its first overload,
// unless another is known to have run.
Trace::Names WithOverloads(const Trace::Names& heard) {
  const auto was_heard = [&](const Function* op) { return heard.contains(op->schema.full_name()); };
  Trace::Names operators;
  for (const std::string& name : heard) {
    const std::vector<const Function*> overloads = tracer::OperatorsNamed(name);
    if (overloads.empty()) continue;
    const auto found = std::ranges::find_if(overloads, was_heard);
    operators.insert((found != overloads.end() ? *found : overloads[0])->schema.full_name());
  }
  return operators;
}

Trace TraceFile(const std::string& path, const TraceOptions& options) {
  const auto has_suffix = [&](const char* suffix) {
    return absl::EndsWithIgnoreCase(path, suffix);
  };
  if (has_suffix(".yaml") || has_suffix(".yml")) return LoadTrace(path);
  return has_suffix(".py") ? tracer::TraceScript(path, options) : tracer::TraceModel(path, options);
}

}  // namespace

Tracer::Tracer() {
  ExpectFeature("tracer");
  recording_ = std::make_unique<usage::Recording>();
}

Tracer::~Tracer() = default;

Trace Tracer::trace() const {
  ExpectFeature("tracer");
  Trace trace{.backends = {"cpu"}};
  Trace::Names heard;
  for (const auto& [kind, name, dtype] : recording_->uses()) {
    if (kind == usage::Kind::kRootOperator) trace.root_operators.insert(name);
    if (kind == usage::Kind::kOperator) heard.insert(name);
    if (kind == usage::Kind::kKernel) trace.kernel_dtypes[name].insert(dtype);
    if (kind == usage::Kind::kClass) trace.custom_classes.insert(name);
    if (kind == usage::Kind::kFeature) trace.build_features.insert(name);
  }
  trace.traced_operators = WithOverloads(heard);
  trace.traced_operators.merge(tracer::HostOperators());
  tracer::AddClassesOfOperators(trace);
  return trace;
}

Trace TraceFiles(const std::vector<std::string>& paths, const TraceOptions& options) {
  ExpectFeature("tracer");
  if (paths.empty()) Throw(InvalidArgument("there is no model or script to trace"));
  // Two at once would hear each other, and put back each other's settings.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  // A script draws on other threads, so everything uses the process's.
  const GeneratorScope whole_process(ProcessGenerator());
  Generator random_state(0);
  random_state.CopyStateFrom(DefaultGenerator());
  const absl::Cleanup put_back = [&] { DefaultGenerator().CopyStateFrom(random_state); };
  Trace all;
  for (const std::string& path : paths) {
    // What a file runs may depend on what it draws, but not on the files before it.
    DefaultGenerator().Seed(0);
    all.Merge(TraceFile(path, options));
  }
  return all;
}

}  // namespace weft
