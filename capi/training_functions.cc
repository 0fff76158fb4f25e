#include <mutex>

#include "capi/dist_optimizer_object.h"
#include "capi/local_functions.h"
#include "core/worker/plumbing.h"
#include "tensorweft.h"

namespace weft::capi {
namespace {

using Tensors = std::vector<Tensor>;

class OptimizerObject final : public Object {
 public:
  static constexpr std::string_view kClassName = "Optimizer";
  std::string_view class_name() const override { return kClassName; }

  explicit OptimizerObject(Optimizer optimizer) : optimizer_(std::move(optimizer)) {}

  void Step() {
    const std::lock_guard lock(mutex_);
    optimizer_.Step();
  }
  void SetLearningRate(double lr) {
    const std::lock_guard lock(mutex_);
    optimizer_.SetLearningRate(lr);
  }
  // Both copy, so that the host never holds a tensor that a step is changing.
  OptimizerState StateOf(size_t parameter) {
    const std::lock_guard lock(mutex_);
    return CopyOf(optimizer_.StateOf(parameter));
  }
  void SetState(size_t parameter, const OptimizerState& state) {
    const std::lock_guard lock(mutex_);
    optimizer_.SetState(parameter, CopyOf(state));
  }

 private:
  static OptimizerState CopyOf(OptimizerState state) {
    for (Tensor& tensor : state.tensors) tensor = tensor.DenseCopy();
    return state;
  }

  std::mutex mutex_;
  Optimizer optimizer_;
};

struct CompiledObject final : Object {
  static constexpr std::string_view kClassName = "CompiledBackward";
  std::string_view class_name() const override { return kClassName; }

  CompiledBackward backward;
};

// Freeing it leaves the hook, or a garbage collection would change the gradients.
struct HookObject final : Object {
  static constexpr std::string_view kClassName = "Hook";
  std::string_view class_name() const override { return kClassName; }

  explicit HookObject(Hook handle) : handle(std::move(handle)) {}

  const Hook handle;
};

void AddTraining(Registry& functions) {
  functions.Add(MakeFunction("weft::require_grad(Tensor self) -> Tensor", RequireGrad));
  functions.Add(MakeFunction("weft::requires_grad(Tensor self) -> bool",
                             [](const Tensor& self) { return self.requires_grad(); }));
  functions.Add(MakeFunction(
      "weft::backward(Tensor[] roots, bool retain_graph=False, Tensor[] root_gradients=[], bool "
      "create_graph=False) -> ()",
      [](const Here& here, const Tensors& roots, bool retain_graph, Tensors root_gradients,
         bool create_graph) -> Value {
        if (here.in_pass()) {
          if (!root_gradients.empty() || create_graph) {
            Throw(InvalidArgument(
                "a backward in a pass takes neither root_gradients nor create_graph"));
          }
          return Giving({}, here.caller().BackwardAsync(roots, retain_graph, here.SpendPatience()));
        }
        Backward(roots, {std::move(root_gradients), retain_graph, create_graph});
        return {};
      }));
  functions.Add(MakeFunction("weft::backward_from(RRef root, bool retain_graph=False) -> ()",
                             [](const Here& here, const RRef& root, bool retain_graph) {
                               return Giving({},
                                             here.caller().BackwardFromAsync(root, retain_graph));
                             }));
  functions.Add(MakeFunction(
      "weft::gradient(Tensor leaf) -> Tensor?", [](const Here& here, const Tensor& leaf) {
        return here.in_pass() ? here.caller().Gradient(leaf) : Gradient(leaf);
      }));
  functions.Add(
      MakeFunction("weft::set_gradient(Tensor leaf, Tensor? gradient) -> ()",
                   [](const Here& here, const Tensor& leaf, const std::optional<Tensor>& gradient) {
                     if (here.in_pass())
                       return here.caller().SetGradient(leaf, gradient.value_or(Tensor()));
                     gradient ? SetGradient(leaf, *gradient) : ClearGradient(leaf);
                   }));
  functions.Add(MakeFunction("weft::clear_gradient(Tensor leaf) -> ()", ClearGradient));
  functions.Add(MakeFunction("weft::leaves_with_gradients() -> Tensor[]",
                             [](const Here& here) { return here.caller().LeavesWithGradients(); }));
  functions.Add(MakeFunction("weft::pass_id() -> int?",
                             [](const Here& here) { return here.caller().pass_id(); }));
}

void AddOptimizers(Registry& functions) {
  using Options = OptimizerOptions;
  functions.Add(MakeFunction(
      "weft::optimizer(str algorithm, Dict(str, float) options, Tensor[] parameters) -> Optimizer",
      [](const Here& here, const std::string& algorithm, Options options,
         std::vector<Tensor> parameters) {
        return MakeRef<OptimizerObject>(
            Optimizer({algorithm, std::move(options)}, std::move(parameters),
                      here.setting().worker ? here.caller().FindAlgorithm(algorithm) : nullptr));
      }));
  functions.Add(
      MakeFunction("weft::step(Optimizer self) -> ()", [](OptimizerObject& self) { self.Step(); }));
  functions.Add(MakeFunction(
      "weft::optimizer_state_of(Optimizer self, int parameter) -> (int steps, Tensor[] tensors)",
      [](OptimizerObject& self, uint32_t parameter) {
        const OptimizerState state = self.StateOf(parameter);
        return std::tuple(state.steps, state.tensors);
      }));
  functions.Add(MakeFunction(
      "weft::optimizer_set_state(Optimizer self, int parameter, int steps, Tensor[] tensors) -> ()",
      [](OptimizerObject& self, uint32_t parameter, int64_t steps, Tensors tensors) {
        self.SetState(parameter, {steps, std::move(tensors)});
      }));
  functions.Add(MakeFunction(
      "weft::dist_optimizer(str algorithm, Dict(str, float) options, RRef[] parameters) "
      "-> DistOptimizer",
      [](const Here& here, std::string algorithm, Options options,
         const std::vector<RRef>& parameters) {
        const auto object = MakeRef<DistOptimizerObject>(DistOptimizer::CreateAsync(
            here.caller(), {std::move(algorithm), std::move(options)}, parameters));
        return Giving(object, object->optimizer.Created());
      }));
  functions.Add(MakeFunction("weft::dist_step(DistOptimizer self) -> ()",
                             [](const Here& here, const DistOptimizerObject& self) {
                               return Giving({}, self.optimizer.StepAsync(here.caller()));
                             }));
  functions.Add(MakeFunction("weft::dist_applied_by(DistOptimizer self) -> (str, int)[]",
                             [](const Here& here, const DistOptimizerObject& self) {
                               return self.optimizer.AppliedBy(here.caller());
                             }));
  functions.Add(MakeFunction("weft::set_learning_rate(Optimizer self, float lr) -> ()",
                             [](OptimizerObject& self, double lr) { self.SetLearningRate(lr); }));
  functions.Add(MakeFunction(
      "weft::dist_set_learning_rate(DistOptimizer self, float lr) -> ()",
      [](const DistOptimizerObject& self, double lr) { self.optimizer.SetLearningRate(lr); }));
  functions.Add(MakeFunction("weft::clip_grad_norm(Tensor[] parameters, float max_norm) -> float",
                             ClipGradNorm));
  functions.Add(
      MakeFunction("weft::dist_clip_grad_norm(DistOptimizer self, float max_norm) -> float",
                   [](const Here& here, const DistOptimizerObject& self, double max_norm) {
                     return self.optimizer.ClipGradNormAsync(here.caller(), max_norm);
                   }));
}

void AddLocalBackward(Registry& functions) {
  functions.Add(MakeFunction("weft::freeze(Tensor leaf) -> ()", Freeze));
  functions.Add(MakeFunction(
      "weft::gradients(Tensor[] roots, Tensor[] inputs, bool retain_graph=False, "
      "Tensor[] root_gradients=[], bool create_graph=False) -> Tensor?[]",
      [](const Tensors& roots, const Tensors& inputs, bool retain_graph, Tensors root_gradients,
         bool create_graph) {
        return Gradients(roots, inputs, {std::move(root_gradients), retain_graph, create_graph});
      }));
  functions.Add(MakeFunction("weft::compiled_backward() -> CompiledBackward",
                             [] { return MakeRef<CompiledObject>(); }));
  functions.Add(MakeFunction(
      "weft::run_compiled_backward(CompiledBackward self, Tensor[] roots, bool "
      "retain_graph=False, Tensor[] root_gradients=[], bool create_graph=False) -> ()",
      [](CompiledObject& self, const Tensors& roots, bool retain_graph, Tensors root_gradients,
         bool create_graph) {
        self.backward.Run(roots, {std::move(root_gradients), retain_graph, create_graph});
      }));
}

// The library never calls the host, so a rule or a hook is a function that the worker serves.
std::function<Value(Arguments)> Callback(const Here& here, const std::string& name) {
  std::function<Value(Arguments)> function = Plumbing::FindFunction(here.caller(), name);
  if (!function) Throw(Failure(Code::kNotFound, "this worker has no function \"%s\"", name));
  return function;
}

Tensor TensorOrUndefined(const Value& value) {
  return value.is_none() ? Tensor() : value.ToTensor();
}

void AddCallbacks(Registry& functions) {
  functions.Add(MakeFunction(
      "weft::with_gradient(str rule, Tensor[] inputs, Tensor[] outputs, Tensor[] saved) -> "
      "Tensor[]",
      [](const Here& here, const std::string& rule, const Tensors& inputs, const Tensors& outputs,
         const Tensors& saved) {
        return WithGradient(
            rule, inputs, outputs, saved,
            [function = Callback(here, rule)](const Tensors& given, const Tensors& kept) {
              const Value results = function(MakeArguments(given, kept));
              Tensors gradients;
              for (const Value& result : results.items())
                gradients.push_back(TensorOrUndefined(result));
              return gradients;
            });
      }));
  const auto add_hook = [&](const char* declaration, auto add) {
    functions.Add(MakeFunction(
        declaration, [add](const Here& here, const Tensor& tensor, const std::string& name) {
          return MakeRef<HookObject>(
              add(tensor, [function = Callback(here, name)](const Tensor& given) {
                return TensorOrUndefined(function(MakeArguments(given)));
              }));
        }));
  };
  add_hook("weft::add_gradient_hook(Tensor self, str function) -> Hook", AddGradientHook);
  add_hook("weft::add_post_accumulation_hook(Tensor leaf, str function) -> Hook",
           AddPostAccumulationHook);
  add_hook("weft::add_post_hook(Tensor leaf, str function) -> Hook", AddPostHook);
  functions.Add(MakeFunction("weft::remove_hook(Hook self) -> ()",
                             [](const HookObject& self) { self.handle.Remove(); }));
}

}  // namespace

void AddTrainingFunctions(Registry& functions) {
  AddTraining(functions);
  AddOptimizers(functions);
  AddLocalBackward(functions);
  AddCallbacks(functions);
}

}  // namespace weft::capi
