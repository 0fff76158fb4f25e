#include "core/model/serving.h"

#include "core/function/registry.h"
#include "core/model/archive/archive.h"
#include "core/model/archive/file_bytes.h"
#include "core/worker/hosted.h"
#include "core/worker/plumbing.h"

namespace weft {
namespace {

using Tensors = std::map<std::string, Tensor>;

void AddCalls(Worker& worker) {
  worker.Register("Model.forward(Model self, ...) -> Any",
                  [](CallContext& context, const Model& self, absl::Span<Value> given) {
                    return self.Run("forward", {{given.begin(), given.end()}}, context);
                  });
  worker.Register(
      "Model.call(Model self, str method, Any[] arguments, Dict(str, Any)? keywords=None) -> Any",
      [](CallContext& context, const Model& self, const std::string& method,
         const Value::Items& given, const std::optional<std::map<std::string, Value>>& keywords) {
        Arguments arguments{{given.begin(), given.end()}};
        if (keywords) arguments.keywords.assign(keywords->begin(), keywords->end());
        return self.Run(method, std::move(arguments), context);
      });
}

void AddWeights(Worker& worker) {
  worker.Register("Model.parameters(Model self) -> Dict(str, RRef)",
                  [](const Request& request, const Model& self) {
                    std::map<std::string, RRef> references;
                    for (const auto& [name, tensor] : self.parameters()) {
                      references.emplace(name, request.Share(tensor));
                    }
                    return references;
                  });
  worker.Register("Model.trainable(Model self) -> RRef[]",
                  [](const Request& request, const Model& self) {
                    std::vector<RRef> references;
                    for (const Tensor& leaf : self.trainable())
                      references.push_back(request.Share(leaf));
                    return references;
                  });
  worker.Register("Model.weights(Model self) -> Dict(str, Tensor)",
                  [](const Model& self) { return self.Weights(); });
  worker.Register(
      "Model.set_weights(Model self, Dict(str, Tensor) weights, bool strict=True) -> ()",
      [](const Model& self, const Tensors& weights, bool strict) {
        self.SetWeights(weights, strict);
      });
  worker.Register("Model.share_weights_of(Model self, RRef other) -> ()",
                  [](const Model& self, const RRef& other) {
                    self.ShareWeightsOf(other.LocalValue().As<Model>());
                  });
  worker.Register(
      "Model.replace(Model self, RRef next) -> ()",
      [](const Model& self, const RRef& next) { self.Replace(next.LocalValue().As<Model>()); });
}

}  // namespace

std::vector<Schema> ServeModel(Worker& worker, const std::string& name, const Model& model) {
  std::vector<Function> functions;
  std::vector<Schema> schemas;
  for (const std::string& method : model.methods()) {
    const Schema& schema = schemas.emplace_back(
        functions.emplace_back(model.FunctionOf(method, absl::StrFormat("%s.%s", name, method)))
            .schema);
    if (Plumbing::FunctionsOf(worker)->Contains(schema.full_name())) {
      Throw(Failure(Code::kAlreadyExists, "the worker already has a function named \"%s\"",
                    schema.full_name()));
    }
  }
  for (Function& function : functions) worker.Register(std::move(function));
  return schemas;
}

void HostModels(Worker& worker) {
  if (Plumbing::FunctionsOf(worker)->Contains(hosted::kLoadModel)) return;
  worker.Register(
      std::string(hosted::kLoadModel) + "(Tensor archive, Device device=\"cpu\") -> Model",
      [](Tensor archive, Device device) {
        // A device map may have sent the file's bytes to a device.
        if (!archive.device().is_cpu()) archive = archive.On(Device());
        return Model::FromTensor(std::move(archive), {.device = device});
      });
  AddCalls(worker);
  AddWeights(worker);
}

RRef LoadRemoteModel(const Caller& caller, const Target& worker, const std::string& path,
                     const std::string& device) {
  const Ref<Storage> bytes = model::Within(path, [&] {
    Ref<Storage> read = model::FileBytes(path, /*may_map=*/true);
    // A wrong file is better refused here, where its path is known.
    std::ignore = model::Archive(read);
    return read;
  });
  const auto size = static_cast<int64_t>(bytes->size());
  return caller.Remote(worker, hosted::kLoadModel,
                       Tensor::FromStorage(bytes, DType::kUInt8, {size}, {1}, 0), device);
}

}  // namespace weft
