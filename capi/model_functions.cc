#include <map>

#include "capi/local_functions.h"
#include "core/model/inspection.h"
#include "core/model/model.h"
#include "core/model/serving.h"

namespace weft::capi {
namespace {

using Tensors = std::map<std::string, Tensor>;

Value ListOf(const std::vector<MethodSummary::Item>& items) {
  Value::Items tuples;
  for (const auto& [name, type, fixed] : items) tuples.push_back(Value::Tuple({name, type, fixed}));
  return Value::List(std::move(tuples));
}

Value ListOf(const std::set<std::string>& names) {
  return Value::List({names.begin(), names.end()});
}

Value Inspect(const std::string& path) {
  Value::Entries methods;
  for (const auto& [name, method] : InspectModel(path)) {
    methods.emplace_back(name, Value::Dict({{"torch_version", method.torch_version},
                                            {"inputs", ListOf(method.inputs)},
                                            {"outputs", ListOf(method.outputs)},
                                            {"ranges", ToValue(method.ranges)},
                                            {"parameters", ListOf(method.parameters)},
                                            {"buffers", ListOf(method.buffers)},
                                            {"parameter_elements", method.parameter_elements},
                                            {"operators", ListOf(method.operators)},
                                            {"lacking", ListOf(method.lacking)},
                                            {"through_host", ListOf(method.through_host)},
                                            {"devices", ToValue(method.devices)}}));
  }
  return Value::Dict(std::move(methods));
}

Value Run(const Here& here, const Model& self, const std::string& method, Arguments arguments) {
  return here.setting().worker ? self.RunIn(here.caller(), method, std::move(arguments))
                               : self.Run(method, std::move(arguments));
}

Value Call(const Here& here, const Model& self, const std::string& method, const Value& given,
           const Value& keywords) {
  Arguments arguments{{given.items().begin(), given.items().end()}};
  if (!keywords.is_none()) {
    for (const auto& [name, value] : keywords.entries()) {
      arguments.keywords.emplace_back(name.ToString(), value);
    }
  }
  return Run(here, self, method, std::move(arguments));
}

Value SampleInputs(const Model& self, const std::string& method) {
  const std::optional<Arguments> sample = self.SampleInputs(method);
  if (!sample) return {};
  return Value::Tuple({Value::List({sample->positional.begin(), sample->positional.end()}),
                       Value::Dict({sample->keywords.begin(), sample->keywords.end()})});
}

void AddLoading(Registry& functions) {
  functions.Add(MakeFunction(
      "weft::load_model(str path, bool map=True, bool verify=True, Device device=\"cpu\") -> Model",
      [](const std::string& path, bool map, bool verify, Device device) {
        return Model::Load(path, {.map = map, .verify = verify, .device = device});
      }));
  functions.Add(MakeFunction(
      "weft::parse_model(bytes archive, bool verify=True, Device device=\"cpu\") -> Model",
      [](std::string_view archive, bool verify, Device device) {
        return Model::Parse(archive, {.verify = verify, .device = device});
      }));
  functions.Add(
      MakeFunction("weft::inspect_model(str path) -> Dict(str, Dict(str, Any))", Inspect));
  functions.Add(MakeFunction("weft::model_replace(Model self, Model next) -> ()",
                             [](const Model& self, const Model& next) { self.Replace(next); }));
}

// weft_invoke has put the context's gradient mode and parameters in force.
void AddCalls(Registry& functions) {
  functions.Add(MakeFunction("weft::model_device(Model self) -> str",
                             [](const Model& self) { return self.device().name(); }));
  functions.Add(MakeFunction("weft::model_methods(Model self) -> str[]",
                             [](const Model& self) { return self.methods(); }));
  functions.Add(MakeFunction("weft::model_forward(Model self, ...) -> Any",
                             [](const Here& here, const Model& self, absl::Span<Value> given) {
                               return Run(here, self, "forward", {{given.begin(), given.end()}});
                             }));
  functions.Add(
      MakeFunction("weft::model_call(Model self, str method, Any[] arguments, "
                   "Dict(str, Any)? keywords=None) -> Any",
                   Call));
  functions.Add(MakeFunction("weft::model_sample_inputs(Model self, str method=\"forward\") -> Any",
                             SampleInputs));
}

void AddWeights(Registry& functions) {
  functions.Add(MakeFunction("weft::model_parameters(Model self) -> Dict(str, Tensor)",
                             [](const Model& self) { return self.parameters(); }));
  functions.Add(MakeFunction("weft::model_buffers(Model self) -> Dict(str, Tensor)",
                             [](const Model& self) { return self.buffers(); }));
  functions.Add(MakeFunction("weft::model_trainable(Model self) -> Tensor[]",
                             [](const Model& self) { return self.trainable(); }));
  functions.Add(MakeFunction("weft::model_weights(Model self) -> Dict(str, Tensor)",
                             [](const Model& self) { return self.Weights(); }));
  functions.Add(MakeFunction(
      "weft::model_set_weights(Model self, Dict(str, Tensor) weights, bool strict=True) -> ()",
      [](const Model& self, const Tensors& weights, bool strict) {
        self.SetWeights(weights, strict);
      }));
  functions.Add(
      MakeFunction("weft::model_save_weights(Model self, str path) -> ()",
                   [](const Model& self, const std::string& path) { self.SaveWeights(path); }));
  functions.Add(
      MakeFunction("weft::model_load_weights(Model self, str path, bool strict=True) -> ()",
                   [](const Model& self, const std::string& path, bool strict) {
                     self.LoadWeights(path, strict);
                   }));
  functions.Add(
      MakeFunction("weft::model_share_weights_of(Model self, Model other) -> ()",
                   [](const Model& self, const Model& other) { self.ShareWeightsOf(other); }));
}

void AddServing(Registry& functions) {
  functions.Add(MakeFunction("weft::serve_model(str name, Model model) -> str[]",
                             [](const Here& here, const std::string& name, const Model& model) {
                               return DeclarationsOf(
                                   ServeModel(here.worker()->worker, name, model));
                             }));
  functions.Add(MakeFunction("weft::host_models() -> ()",
                             [](const Here& here) { HostModels(here.worker()->worker); }));
  functions.Add(
      MakeFunction("weft::load_remote_model(Any target, str path, Device device=\"cpu\") -> RRef",
                   [](const Here& here, const Value& target, const std::string& path,
                      const std::string& device) {
                     return LoadRemoteModel(here.caller(), target, path, device);
                   }));
}

}  // namespace

void AddModelFunctions(Registry& functions) {
  AddLoading(functions);
  AddCalls(functions);
  AddWeights(functions);
  AddServing(functions);
}

}  // namespace weft::capi
