#include "core/tracer/runs.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/autograd/autograd.h"
#include "core/base/log.h"
#include "core/model/inspection.h"
#include "core/model/model.h"
#include "core/ops/kernel_engine.h"
#include "core/ops/ops.h"
#include "core/script/run_main.h"
#include "core/tracer/operators.h"

namespace weft::tracer {
namespace {

// The runs of one file. The first must succeed, and a later one that fails gives a warning.
class Runs {
 public:
  Runs(const std::string& path, const TraceOptions& options) : path_(path), options_(options) {}

  // Calls `body` under each kernel engine.
  void UnderEachEngine(const std::string& what, const std::function<void()>& body,
                       bool first) const {
    const absl::Cleanup put_back = [before = CurrentKernelEngine()] { SetKernelEngine(before); };
    for (const KernelEngine engine : KernelEngines()) {
      SetKernelEngine(engine);
      const bool fatal = std::exchange(first, false);
      try {
        body();
      } catch (const Error& error) {
        if (fatal) Throw(Failure(error.code(), "%s: %s failed: %s", path_, what, error.what()));
        Warn(absl::StrFormat("%s: %s failed under the %s engine, so the trace may be short: %s",
                             path_, what, KernelEngineName(engine), error.what()));
      }
    }
  }

 private:
  void Warn(const std::string& warning) const {
    options_.warn ? options_.warn(warning) : Log(LogLevel::kWarning, warning);
  }

  const std::string& path_;
  const TraceOptions& options_;
};

// Adds a root for each tensor in `output` that needs gradients.
void AddRoots(const Value& output, std::vector<Tensor>& roots) {
  using Kind = Value::Kind;
  if (output.kind() == Kind::kTensor && output.ToTensor().requires_grad()) {
    roots.push_back(Sum(output.ToTensor()));
  } else if (output.is_sequence()) {
    for (const Value& item : output.items()) AddRoots(item, roots);
  } else if (output.kind() == Kind::kDict) {
    for (const auto& [key, item] : output.entries()) AddRoots(item, roots);
  }
}

// Returns whether the method trains.
bool RunMethod(const Model& model, const std::string& method, const Runs& runs) {
  const auto call = [&] { return model.Run(method, *model.SampleInputs(method)); };
  bool trains = false;
  const auto train = [&] {
    std::vector<Tensor> roots;
    AddRoots(call(), roots);
    trains = !roots.empty();
    if (trains) Backward(roots);
    // As an optimizer would.
    for (const Tensor& parameter : model.trainable()) {
      if (const Tensor dw = Gradient(parameter); dw.defined() && dw.is_sparse()) Coalesce(dw);
    }
  };
  const auto infer = [&] {
    const InferenceMode inference;
    call();
  };
  const EnableGrad recording;
  runs.UnderEachEngine(method, call, /*first=*/true);
  runs.UnderEachEngine("training " + method, train, /*first=*/false);
  runs.UnderEachEngine(method + " in inference mode", infer, /*first=*/false);
  return trains;
}

}  // namespace

Trace TraceModel(const std::string& path, const TraceOptions& options) {
  Trace named;
  for (const auto& [name, method] : InspectModel(path)) {
    named.root_operators.insert(method.operators.begin(), method.operators.end());
    for (const std::string& device : method.devices) {
      named.backends.insert(device.substr(0, device.find(':')));
    }
  }
  if (named.backends.size() > named.backends.count("cpu")) {
    named.traced_operators = HostOperators();
    named.traced_operators.merge(AcceleratorOperators());
    named.kernel_dtypes["Convert"] = {"float32"};
    AddClassesOfOperators(named);
    return named;
  }

  const Tracer tracer;
  const Model model = Model::Load(path);
  bool ran = false, trains = false;
  for (const std::string& method : model.methods()) {
    if (!model.SampleInputs(method)) continue;
    ran = true;
    trains |= RunMethod(model, method, Runs(path, options));
  }
  if (!ran) {
    Throw(InvalidArgument(
        "%s has no sample inputs to run on; export it with its example_inputs, or trace a program "
        "that calls it",
        path));
  }
  if (trains) {
    named.traced_operators = TrainingOperators(named.root_operators);
    named.custom_classes.insert("Optimizer");
  }
  AddClassesOfOperators(named);
  named.Merge(tracer.trace());
  return named;
}

Trace TraceScript(const std::string& path, const TraceOptions& options) {
  if (options.workers < 1)
    Throw(InvalidArgument("a script needs a worker, not %d", options.workers));
  const Tracer tracer;
  const auto run = [&] {
    RunMain(path, options.workers, Duration::zero(), {.print = [](std::string_view) {}});
  };
  Runs(path, options).UnderEachEngine("main", run, /*first=*/true);
  return tracer.trace();
}

}  // namespace weft::tracer
