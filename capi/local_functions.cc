#include "capi/local_functions.h"

#include <map>

#include "core/model/safetensors.h"
#include "core/ops/builtin.h"
#include "core/ops/kernel_engine.h"

namespace weft::capi {
namespace {

void AddData(Registry& functions) {
  functions.Add(MakeFunction("weft::item(Tensor self) -> float",
                             [](const Tensor& self) { return self.Item(); }));
  functions.Add(MakeFunction("weft::type_name(Any value) -> str", TypeNameOf));
  functions.Add(
      MakeFunction("weft::load_safetensors(str path) -> Dict(str, Tensor)", LoadSafetensors));
  functions.Add(MakeFunction("weft::parse_safetensors(bytes contents) -> Dict(str, Tensor)",
                             ParseSafetensors));
  functions.Add(MakeFunction(
      "weft::save_safetensors(str path, Dict(str, Tensor) tensors, Dict(str, str) metadata) -> ()",
      SaveSafetensors));
  functions.Add(MakeFunction(
      "weft::serialize_safetensors(Dict(str, Tensor) tensors, Dict(str, str) metadata) -> bytes",
      [](const std::map<std::string, Tensor>& tensors,
         const std::map<std::string, std::string>& metadata) {
        return Value::Bytes(SerializeSafetensors(tensors, metadata));
      }));
}

void AddGenerators(Registry& functions) {
  functions.Add(MakeFunction("weft::generator(int seed) -> Generator", [](int64_t seed) {
    return MakeRef<GeneratorObject>(static_cast<uint64_t>(seed));
  }));
  functions.Add(
      MakeFunction("weft::generator_copy_state_from(Generator self, Generator other) -> ()",
                   [](GeneratorObject& self, const GeneratorObject& other) {
                     self.generator.CopyStateFrom(other.generator);
                   }));
}

void AddSchemas(Registry& functions) {
  functions.Add(MakeFunction(
      "weft::parse_schema(str schema) -> Dict(str, Any)", [](std::string_view declaration) {
        const Schema schema = ValueOrThrow(Schema::Parse(declaration));
        std::vector<std::string> names;
        for (const Parameter& parameter : schema.parameters()) names.push_back(parameter.name);
        return Value::Dict({{"parameters", ToValue(names)}, {"variadic", schema.is_variadic()}});
      }));
  functions.Add(MakeFunction("weft::schemas() -> str[]", [] {
    std::vector<std::string> declarations;
    for (const Schema* schema : LocalFunctions().Schemas()) {
      declarations.push_back(schema->declaration());
    }
    return declarations;
  }));
}

KernelEngine EngineNamed(std::string_view name) {
  for (const KernelEngine engine : {KernelEngine::kOneDnn, KernelEngine::kCompact}) {
    if (KernelEngineName(engine) == name) return engine;
  }
  Throw(InvalidArgument("the kernel engine must be onednn or compact, not \"%s\"",
                        std::string(name)));
}

void AddKernelEngines(Registry& functions) {
  functions.Add(MakeFunction("weft::kernel_engine() -> str",
                             [] { return std::string(KernelEngineName(CurrentKernelEngine())); }));
  functions.Add(
      MakeFunction("weft::set_kernel_engine(str engine) -> ()",
                   [](std::string_view engine) { SetKernelEngine(EngineNamed(engine)); }));
}

}  // namespace

std::vector<std::string> DeclarationsOf(const std::vector<Schema>& schemas) {
  std::vector<std::string> declarations;
  declarations.reserve(schemas.size());
  for (const Schema& schema : schemas) declarations.push_back(schema.declaration());
  return declarations;
}

const Registry& LocalFunctions() {
  static const Registry* const kFunctions = [] {
    auto* functions = new Registry(BuiltinOperators);
    AddTrainingFunctions(*functions);
    AddCallFunctions(*functions);
    AddStoreFunctions(*functions);
    AddModelFunctions(*functions);
    AddParallelFunctions(*functions);
    AddCollectiveFunctions(*functions);
    AddDeviceFunctions(*functions);
    AddScriptFunctions(*functions);
    AddInsightFunctions(*functions);
    AddTraceFunctions(*functions);
    AddKernelEngines(*functions);
    AddData(*functions);
    AddGenerators(*functions);
    AddSchemas(*functions);
    return functions;
  }();
  return *kFunctions;
}

}  // namespace weft::capi
