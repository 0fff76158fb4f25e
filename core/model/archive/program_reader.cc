#include "core/model/archive/program_reader.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/model/archive/argument_reader.h"

namespace weft::model {
namespace {

using Role = Port::Role;
using WeightRole = StoredWeight::Role;

constexpr int64_t kSchemaMajor = 8;

void CheckVersion(const Json& document, const std::string& torch_version) {
  const int64_t major = document["schema_version"]["major"].Int();
  if (major == kSchemaMajor) return;
  Throw(Failure(Code::kUnimplemented,
                "it has schema version %d.%d, from PyTorch %s, and only version %d can be read; %s",
                major, document["schema_version"]["minor"].Int(), torch_version, kSchemaMajor,
                major < kSchemaMajor ? "export it again with PyTorch 2.14"
                                     : "export it with PyTorch 2.14, or use a later Tensorweft"));
}

// The names of a dict's or a record's children, from what Python's pytree calls its context.
Value::Items ReadKeys(const Json& spec, size_t count) {
  const std::optional<Json> context = spec.Find("context");
  if (!context) return {};
  Value keys = context->value();
  if (keys.kind() == Value::Kind::kDict) {
    keys = (*context)["dict_context"].value();
  } else if (keys.kind() == Value::Kind::kString && keys.ToString().starts_with('[')) {
    keys = Json::Parse(keys.ToString()).value();
  }
  if (keys.kind() != Value::Kind::kList) return {};
  // A dataclass lists the fields that it has, and then those that are None.
  if (keys.items().size() == 2 && keys.items()[0].kind() == Value::Kind::kList) {
    keys = Value(keys.items()[0]);
  }
  return keys.items().size() == count ? keys.items() : Value::Items();
}

Tree ReadTree(const Json& spec) {
  const std::optional<Json> type = spec.Find("type");
  if (!type) return {};
  Tree tree{.form = Tree::Form::kRecord};
  for (const Json& child : spec["children_spec"].Items()) tree.children.push_back(ReadTree(child));
  const std::string& name = type->String();
  if (name == "builtins.tuple") {
    tree.form = Tree::Form::kTuple;
  } else if (name.ends_with("list") || name == "collections.deque") {
    tree.form = Tree::Form::kList;
  } else {
    tree.keys = ReadKeys(spec, tree.children.size());
    const bool is_dict = name.ends_with("dict") || name == "collections.OrderedDict";
    if (is_dict && tree.keys.size() == tree.children.size()) tree.form = Tree::Form::kDict;
  }
  return tree;
}

Tree ReadTreeText(const Json& text) {
  const std::vector<Json> versioned = Json::Parse(text.String()).Items();
  if (versioned.size() != 2) Throw(InvalidArgument("%s is malformed", text.key()));
  return ReadTree(versioned[1]);
}

// Keyword arguments follow the positional ones.
void ReadNesting(const Json& module, Program& program) {
  const std::vector<Json> modules = module["module_call_graph"].Items();
  if (modules.empty()) Throw(InvalidArgument("module_call_graph is empty"));
  const Json signature = modules[0]["signature"];
  program.result = ReadTreeText(signature["out_spec"]);
  const Tree inputs = ReadTreeText(signature["in_spec"]);
  if (inputs.children.size() != 2 || inputs.children[1].form != Tree::Form::kDict) {
    Throw(InvalidArgument("in_spec is malformed"));
  }
  const Tree &positional = inputs.children[0], &keywords = inputs.children[1];
  const std::optional<Json> listed = signature.Find("forward_arg_names");
  const std::vector<Json> names = listed ? listed->Items() : std::vector<Json>();
  for (size_t i = 0; i < positional.children.size(); ++i) {
    program.parameter_names.push_back(i < names.size() ? names[i].String()
                                                       : absl::StrCat("arg", i));
    program.parameters.push_back(positional.children[i]);
  }
  for (size_t i = 0; i < keywords.children.size(); ++i) {
    program.parameter_names.push_back(keywords.keys[i].ToString());
    program.parameters.push_back(keywords.children[i]);
  }
}

Size ReadSize(const Json& size) {
  const Json choice = size.Choice();
  return choice.key() == "as_expr" ? Size{.expression = choice["expr_str"].String()}
                                   : Size{.fixed = choice.Int()};
}

// What the graph says of each of its values.
class Descriptions {
 public:
  explicit Descriptions(const Json& graph) {
    for (Json& tensor : graph["tensor_values"].Members()) {
      devices.insert(tensor["device"]["type"].String());
      tensors_.emplace(tensor.key(), std::move(tensor));
    }
    for (Json& number : graph["sym_int_values"].Members()) {
      ints_.emplace(number.key(), std::move(number));
    }
  }

  void Describe(const Argument& value, Port& port) const {
    if (value.form != Argument::Form::kNamed) return;
    if (const auto number = ints_.find(value.name); value.kind == Value::Kind::kInt) {
      if (number != ints_.end()) port.sizes = {ReadSize(number->second)};
    } else if (value.kind == Value::Kind::kTensor) {
      const auto tensor = tensors_.find(value.name);
      if (tensor == tensors_.end())
        Throw(InvalidArgument("tensor_values lacks \"%s\"", value.name));
      port.dtype = ReadDType(tensor->second["dtype"]);
      port.dtype_name = ReadDTypeName(tensor->second["dtype"]);
      for (const Json& size : tensor->second["sizes"].Items()) port.sizes.push_back(ReadSize(size));
    }
  }

  std::set<std::string> devices;

 private:
  std::map<std::string, Json> tensors_;
  std::map<std::string, Json> ints_;
};

Port ReadInput(const Json& spec, Program& program) {
  const auto state = [&](const char* key, WeightRole role) {
    program.weights[spec[key].String()].role = role;
    return Port{Role::kState, spec[key].String()};
  };
  if (spec.key() == "user_input") return {Role::kUser};
  if (spec.key() == "constant_input") return {Role::kFixed};
  if (spec.key() == "parameter") return state("parameter_name", WeightRole::kParameter);
  if (spec.key() == "tensor_constant") return state("tensor_constant_name", WeightRole::kConstant);
  if (spec.key() == "buffer") {
    return state("buffer_name",
                 spec["persistent"].Bool() ? WeightRole::kBuffer : WeightRole::kUnsavedBuffer);
  }
  return {Role::kUnsupported, "an input of the kind " + spec.key()};
}

Port ReadOutput(const Json& spec) {
  if (spec.key() == "user_output" || spec.key() == "loss_output") return {Role::kUser};
  if (spec.key() == "buffer_mutation") return {Role::kState, spec["buffer_name"].String()};
  if (spec.key() == "parameter_mutation") return {Role::kState, spec["parameter_name"].String()};
  if (spec.key() == "user_input_mutation") return {Role::kUpdate, spec["user_input_name"].String()};
  return {Role::kUnsupported, "an output of the kind " + spec.key()};
}

void ReadPorts(const Json& module, Program& program) {
  const Descriptions descriptions(module["graph"]);
  program.devices.assign(descriptions.devices.begin(), descriptions.devices.end());
  const std::vector<Json> inputs = module["signature"]["input_specs"].Items();
  const std::vector<Json> outputs = module["signature"]["output_specs"].Items();
  if (inputs.size() != program.graph.inputs.size() ||
      outputs.size() != program.graph.outputs.size()) {
    Throw(InvalidArgument("the signature does not match the graph"));
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    program.parameters[i].NameLeaves(program.parameter_names[i], names);
  }
  size_t given = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Port& port = program.inputs.emplace_back(ReadInput(inputs[i].Choice(), program));
    const Argument& input = program.graph.inputs[i];
    if (input.form == Argument::Form::kUnsupported) port = {Role::kUnsupported, input.name};
    descriptions.Describe(input, port);
    if (port.role != Role::kUser && port.role != Role::kFixed) continue;
    port.role = input.form == Argument::Form::kLiteral ? Role::kFixed : Role::kUser;
    if (given++ < names.size()) port.name = names[given - 1];
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    descriptions.Describe(program.graph.outputs[i],
                          program.outputs.emplace_back(ReadOutput(outputs[i].Choice())));
  }
  const size_t results = std::ranges::count(program.outputs, Role::kUser, &Port::role);
  if (given != names.size() || results != program.result.CountLeaves()) {
    Throw(InvalidArgument("in_spec or out_spec does not match the graph"));
  }
}

Shape ReadFixedSizes(const Json& sizes) {
  Shape shape;
  for (const Json& size : sizes.Items()) shape.push_back(size["as_int"].Int());
  return shape;
}

}  // namespace

Program ReadProgram(const Json& document) {
  Program program;
  const std::optional<Json> torch_version = document.Find("torch_version");
  program.torch_version = torch_version ? torch_version->String() : "of an unknown version";
  CheckVersion(document, program.torch_version);
  const Json module = document["graph_module"];
  program.graph = ReadGraph(module["graph"]);
  ReadNesting(module, program);
  ReadPorts(module, program);
  for (const Json& range : document["range_constraints"].Members()) {
    const auto bound = [&](const char* key) {
      const std::optional<Json> number = range.Find(key);
      return number ? std::optional(number->Int()) : std::nullopt;
    };
    program.ranges[range.key()] = {bound("min_val"), bound("max_val")};
  }
  if (const std::optional<Json> guards = document.Find("guards_code")) {
    for (const Json& guard : guards->Items()) program.guards.push_back(guard.String());
  }
  return program;
}

void ReadWeightsConfig(const Json& document, const std::string& folder, bool in_state_dict,
                       Program& program) {
  for (const Json& entry : document["config"].Members()) {
    StoredWeight& weight = program.weights[entry.key()];
    weight.member = folder + entry["path_name"].String();
    if (in_state_dict) {
      weight.role = entry["is_param"].Bool() ? WeightRole::kParameter : WeightRole::kBuffer;
    }
    const std::optional<Json> meta = entry.Find("tensor_meta");
    if (!meta || entry["use_pickle"].Bool()) {
      weight.obstacle =
          "it is a pickled object, such as a quantized tensor, and nothing in a file is executed; "
          "export the model with plain tensors";
      continue;
    }
    const std::optional<DType> dtype = ReadDType((*meta)["dtype"]);
    weight.dtype = dtype.value_or(weight.dtype);
    weight.dtype_name = ReadDTypeName((*meta)["dtype"]);
    weight.shape = ReadFixedSizes((*meta)["sizes"]);
    weight.strides = ReadFixedSizes((*meta)["strides"]);
    weight.offset = (*meta)["storage_offset"]["as_int"].Int();
    weight.requires_grad = (*meta)["requires_grad"].Bool();
    if (!dtype) {
      weight.obstacle = "tensors cannot be " + weight.dtype_name + "; convert it before exporting";
    } else if ((*meta)["layout"].Int() != kStridedLayout) {
      weight.obstacle = "it is sparse; make it dense before exporting";
    } else if ((*meta)["device"]["type"].String() == "meta") {
      weight.obstacle = "it has no data; give the model its weights before exporting";
    }
  }
}

}  // namespace weft::model
