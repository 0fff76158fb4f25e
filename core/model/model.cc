#include "core/model/model.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "core/autograd/modes.h"
#include "core/base/optional.h"
#include "core/function/binder.h"
#include "core/model/archive/archive.h"
#include "core/model/archive/file_bytes.h"
#include "core/model/graph/method.h"
#include "core/model/graph/relocation.h"
#include "core/model/graph/row_lookups.h"
#include "core/model/inspection.h"
#include "core/model/safetensors.h"
#include "core/model/weights.h"
#include "core/ops/structure/structure.h"
#include "core/worker/caller.h"

namespace weft {
namespace {

using model::WeightSet;
using Programs = std::map<std::string, model::Program>;
using Tensors = std::map<std::string, Tensor>;

bool IsOnDevice(const Value& value) {
  return value.kind() == Value::Kind::kTensor && !value.ToTensor().device().is_cpu();
}

void MoveTensors(Value::Items& values, Device device) {
  for (Value& value : values) {
    if (value.kind() == Value::Kind::kTensor) value = To(value.ToTensor(), device);
  }
}

// `value` with all its tensors there.
Value Moved(const Value& value, Device device) {
  if (value.kind() == Value::Kind::kTensor) return value.ToTensor().On(device);
  if (value.kind() == Value::Kind::kDict) {
    Value::Entries entries = value.entries();
    for (auto& [key, item] : entries) item = Moved(item, device);
    return Value::Dict(std::move(entries));
  }
  if (!value.is_sequence()) return value;
  Value::Items items = value.items();
  for (Value& item : items) item = Moved(item, device);
  return value.kind() == Value::Kind::kList ? Value::List(std::move(items))
                                            : Value::Tuple(std::move(items));
}

Programs ReadPrograms(const model::Archive& archive, Device device) {
  Programs programs = archive.ReadPrograms();
  for (auto& [name, program] : programs) model::Relocate(program.graph, device);
  return programs;
}

// A model's programs with its weights. It never changes once calls can see it.
struct Version {
  struct Entry {
    std::shared_ptr<const model::Method> method;
    Value::Items weights;
  };

  static std::shared_ptr<Version> Read(const Ref<Storage>& bytes, const ModelOptions& options) {
    UseClass("Model");
    const model::Archive archive(bytes);
    ExpectDevice(options.device);
    const Programs programs = ReadPrograms(archive, options.device);
    ThrowIfError(model::CheckOperators(programs));
    auto version = std::make_shared<Version>(
        Version{archive, WeightSet(archive.zip(), programs, options.verify), options.device});
    version->weights.MoveTo(options.device);
    version->Compile(programs);
    return version;
  }

  void Compile(const Programs& programs) {
    for (const auto& program : programs) {
      methods[program.first].method = model::Within(program.first, [&] {
        return std::make_shared<model::Method>(program.first, program.second);
      });
    }
    BindWeights();
  }

  // The identities of the weights that some program uses as the table of a lookup, and none in any
  // other way.
  std::set<const void*> Embeddings(const Programs& programs) const {
    std::set<const void*> tables, others;
    for (const auto& [method, program] : programs) {
      for (const auto& [name, only_looked_up] : model::UsesOfWeights(program)) {
        const Value weight = weights.Of(method, name);
        if (weight.kind() != Value::Kind::kTensor) continue;
        (only_looked_up ? tables : others).insert(weight.ToTensor().identity());
      }
    }
    for (const void* identity : others) tables.erase(identity);
    return tables;
  }

  void UseRowsOf(const std::map<std::string, Ref<RowSource>>& sources) {
    Programs programs = ReadPrograms(archive, device);
    const std::set<const void*> tables = Embeddings(programs);
    weights.UseRowsOf(sources, tables);
    for (auto& [method, program] : programs) {
      for (const auto& [name, only_looked_up] : model::UsesOfWeights(program)) {
        if (weights.Of(method, name).kind() != Value::Kind::kTensor)
          model::FetchRowsOf(name, program);
      }
    }
    Compile(programs);
    fetches_rows = true;
  }

  // The weights of `entry`, with each source of rows bound to whoever is calling.
  static Value::Items WeightsFor(const Entry& entry, const CallContext& context,
                                 const Caller* caller) {
    if (caller == nullptr && context.host == nullptr) {
      Throw(
          absl::FailedPreconditionError("the model's embeddings are on other workers, so it must "
                                        "be called in a worker or a pass"));
    }
    const Caller fetcher = caller != nullptr ? *caller : Request(context);
    Value::Items bound = entry.weights;
    for (Value& weight : bound) {
      if (weight.kind() != Value::Kind::kTensor) weight = model::BindRows(weight, fetcher);
    }
    return bound;
  }

  void BindWeights() {
    for (auto& [name, entry] : methods) {
      entry.weights.clear();
      for (const std::string& weight : entry.method->weight_names()) {
        entry.weights.emplace_back(weights.Of(name, weight));
      }
    }
  }

  std::vector<std::string> MethodNames() const {
    std::vector<std::string> names;
    names.reserve(methods.size());
    for (const auto& [name, entry] : methods) names.push_back(name);
    return names;
  }

  const Entry& Find(const std::string& method) const {
    const auto found = methods.find(method);
    if (found != methods.end()) return found->second;
    Throw(Failure(Code::kNotFound, "the model has no method \"%s\", only %s", method,
                  absl::StrJoin(MethodNames(), ", ")));
  }

  Value::Items Run(const Entry& entry, CallContext& context, Value::Items leaves,
                   const Caller* caller = nullptr) const {
    // Outside a pass no gradient could come back, so a record would only hold memory.
    const autograd::ModeScope mode(context.call && !context.scope ? autograd::Mode::kInference
                                                                  : autograd::mode);
    const WeightSet::Access access(weights, entry.method->writes_weights());
    // A peer that has no device map still gets its answer, on the CPU.
    const bool visits =
        !device.is_cpu() && context.call && std::ranges::none_of(leaves, IsOnDevice);
    if (visits) MoveTensors(leaves, device);
    const Value::Items bound = fetches_rows ? WeightsFor(entry, context, caller) : Value::Items();
    Value::Items results =
        entry.method->Run(context, std::move(leaves), fetches_rows ? bound : entry.weights);
    if (visits) MoveTensors(results, Device());
    return results;
  }

  Value Call(const Entry& entry, CallContext& context, absl::Span<Value> bound,
             const Caller* caller = nullptr) const {
    return entry.method->Nest(Run(entry, context, entry.method->Flatten(bound), caller));
  }

  Value BindAndCall(const std::string& method, Arguments arguments, CallContext context,
                    const Caller* caller) const {
    const Entry& entry = Find(method);
    ThrowIfError(Bind(entry.method->schema(), arguments));
    return Call(entry, context, absl::MakeSpan(arguments.positional), caller);
  }

  model::Archive archive;
  WeightSet weights;
  Device device;
  std::map<std::string, Entry> methods;
  bool fetches_rows = false;
};

}  // namespace

class Model::State final : public Object {
 public:
  static constexpr std::string_view kClassName = "Model";
  std::string_view class_name() const override { return kClassName; }

  explicit State(std::shared_ptr<const Version> version) : version_(std::move(version)) {}

  std::shared_ptr<const Version> version() const {
    const std::lock_guard lock(mutex_);
    return version_;
  }
  // `next` makes a version from the present one.
  template <class Next>
  void Change(Next next) {
    std::shared_ptr<const Version> freed_after_unlocking;
    const std::lock_guard lock(mutex_);
    freed_after_unlocking = std::exchange(version_, next(*version_));
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Version> version_;
};

Model ValueTraits<Model>::From(const Value& value) {
  return Model(Ref<Object>(&ObjectAs<Model::State>(value)));
}

Model::State& Model::state() const { return static_cast<State&>(*state_); }

Model Model::Load(const std::string& path, const ModelOptions& options) {
  return model::Within(path, [&] {
    return Model(MakeRef<State>(Version::Read(model::FileBytes(path, options.map), options)));
  });
}

Model Model::Parse(std::string_view archive, const ModelOptions& options) {
  Tensor copy = Tensor::Empty({static_cast<int64_t>(archive.size())}, DType::kUInt8);
  archive.copy(copy.raw_data(), archive.size());
  return FromTensor(std::move(copy), options);
}

Model Model::FromTensor(Tensor archive, const ModelOptions& options) {
  if (!archive.defined() || archive.dtype() != DType::kUInt8 || archive.rank() != 1) {
    Throw(InvalidArgument("an archive must be a flat uint8 tensor, not %s", Describe(archive)));
  }
  if (!archive.is_sole_owner() || !archive.is_contiguous() ||
      archive.nbytes() != archive.storage()->size()) {
    archive = archive.DenseCopy();
  }
  return Model(MakeRef<State>(Version::Read(archive.storage(), options)));
}

std::vector<std::string> Model::methods() const { return state().version()->MethodNames(); }

Device Model::device() const { return state().version()->device; }

Value Model::Run(const std::string& method, Arguments arguments, CallContext context) const {
  return state().version()->BindAndCall(method, std::move(arguments), std::move(context), nullptr);
}

Value Model::RunIn(const Caller& caller, const std::string& method, Arguments arguments) const {
  return state().version()->BindAndCall(method, std::move(arguments), {}, &caller);
}

std::vector<Value> Model::RunFlat(const std::string& method, std::vector<Value> inputs) const {
  const std::shared_ptr<const Version> version = state().version();
  const Version::Entry& entry = version->Find(method);
  CallContext context;
  return version->Run(entry, context, entry.method->WithFixed(std::move(inputs)));
}

Function Model::FunctionOf(const std::string& method, const std::string& name) const {
  const std::string declaration = state().version()->Find(method).method->schema().declaration();
  absl::StatusOr<Schema> schema = Schema::Parse(name + declaration.substr(method.size()));
  if (!schema.ok() || schema->full_name() != name) {
    Throw(InvalidArgument("\"%s\" cannot name a function; use letters, digits, _ and dots", name));
  }
  return {*std::move(schema),
          [self = *this, method](CallContext& context, absl::Span<Value> bound) {
            const std::shared_ptr<const Version> version = self.state().version();
            return version->Call(version->Find(method), context, bound);
          }};
}

std::optional<Arguments> Model::SampleInputs(const std::string& method) const {
  const std::shared_ptr<const Version> version = state().version();
  version->Find(method);
  std::optional<Arguments> inputs = version->archive.ReadSampleInputs(method);
  if (!inputs || version->device.is_cpu()) return inputs;
  for (Value& value : inputs->positional) value = Moved(value, version->device);
  for (auto& [name, value] : inputs->keywords) value = Moved(value, version->device);
  return inputs;
}

Tensors Model::parameters() const {
  return state().version()->weights.WithRoles({WeightSet::Role::kParameter});
}

Tensors Model::buffers() const {
  return state().version()->weights.WithRoles(
      {WeightSet::Role::kBuffer, WeightSet::Role::kUnsavedBuffer});
}

std::vector<Tensor> Model::trainable() const {
  std::vector<Tensor> leaves;
  std::set<const void*> seen;
  for (const auto& [name, tensor] : parameters()) {
    if (tensor.requires_grad() && seen.insert(tensor.identity()).second) leaves.push_back(tensor);
  }
  return leaves;
}

Tensors Model::Weights() const {
  const std::shared_ptr<const Version> version = state().version();
  const WeightSet::Access access(version->weights, /*writes=*/false);
  Tensors weights = version->weights.StateDict();
  for (auto& [name, tensor] : weights) tensor = tensor.DenseCopy();
  return weights;
}

void Model::SetWeights(const Tensors& weights, bool strict) const {
  state().version()->weights.CopyFrom(weights, strict);
}

void Model::SaveWeights(const std::string& path) const {
  const std::shared_ptr<const Version> version = state().version();
  const WeightSet::Access access(version->weights, /*writes=*/false);
  SaveSafetensors(path, version->weights.StateDict(), {{"format", "pt"}});
}

void Model::LoadWeights(const std::string& path, bool strict) const {
  const Tensors weights = LoadSafetensors(path);
  model::Within(path, [&] { SetWeights(weights, strict); });
}

void Model::ShareWeightsOf(const Model& other) const {
  const std::shared_ptr<const Version> theirs = other.state().version();
  state().Change([&](const Version& present) {
    auto next = std::make_shared<Version>(present);
    next->weights.Share(theirs->weights);
    next->BindWeights();
    return next;
  });
}

std::vector<std::string> Model::embeddings() const {
  UseFeature("parallel");
  const std::shared_ptr<const Version> version = state().version();
  const std::set<const void*> tables = version->Embeddings(version->archive.ReadPrograms());
  std::vector<std::string> names;
  for (const auto& [name, tensor] : version->weights.WithRoles({WeightSet::Role::kParameter})) {
    if (tables.contains(tensor.identity())) names.push_back(name);
  }
  return names;
}

void Model::UseRowsOf(const std::map<std::string, Ref<RowSource>>& sources) const {
  UseFeature("parallel");
  if (sources.empty()) return;
  state().Change([&](const Version& present) {
    auto next = std::make_shared<Version>(present);
    next->UseRowsOf(sources);
    return next;
  });
}

void Model::Replace(const Model& next) const {
  std::shared_ptr<const Version> theirs = next.state().version();
  state().Change([&](const Version& present) {
    if (theirs->device != present.device) {
      Throw(Failure(Code::kFailedPrecondition, "the new model is on %s, and the old one on %s",
                    theirs->device.name(), present.device.name()));
    }
    for (const auto& [name, entry] : present.methods) {
      const auto found = theirs->methods.find(name);
      const bool has_it = found != theirs->methods.end();
      if (has_it && found->second.method->contract() == entry.method->contract()) continue;
      Throw(Failure(Code::kFailedPrecondition,
                    "the new model has %s in place of %s, so its callers would fail; serve it "
                    "under another name",
                    has_it ? found->second.method->contract() : "nothing",
                    entry.method->contract()));
    }
    return theirs;
  });
}

}  // namespace weft
