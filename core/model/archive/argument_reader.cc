#include "core/model/archive/argument_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/function/value_traits.h"

namespace weft::model {
namespace {

using Form = Argument::Form;
using Kind = Value::Kind;

Argument Literal(Value value) { return {.literal = std::move(value)}; }
Argument Unsupported(std::string what) {
  return {.form = Form::kUnsupported, .name = std::move(what)};
}

Argument ReadTensor(const Json& tensor) { return Argument::Named(tensor["name"].String()); }
Argument ReadInt(const Json& number) { return Literal(number.Int()); }
Argument ReadFloat(const Json& number) { return Literal(number.Float()); }
Argument ReadBool(const Json& flag) { return Literal(flag.Bool()); }
Argument ReadString(const Json& text) { return Literal(text.String()); }

template <Kind kKind>
Argument ReadSymbolic(const Json& either) {
  const Json choice = either.Choice();
  return choice.key() == "as_name" ? Argument::Named(choice.String(), kKind) : ReadArgument(either);
}

template <Argument (*kReadItem)(const Json&)>
Argument ReadList(const Json& items) {
  Argument list{.form = Form::kList};
  Value::Items literals;
  for (const Json& item : items.Items()) {
    const Argument& read = list.items.emplace_back(kReadItem(item));
    if (read.form == Form::kUnsupported) return read;
    if (read.form == Form::kGraph) return Unsupported("a list of graphs");
    if (read.form == Form::kLiteral) literals.push_back(read.literal);
  }
  return literals.size() == list.items.size() ? Literal(Value::List(std::move(literals))) : list;
}

Argument ReadScalarType(const Json& number) {
  const std::optional<DType> dtype = ReadDType(number);
  return dtype ? Literal(ToValue(*dtype)) : Unsupported("the dtype " + ReadDTypeName(number));
}

Argument ReadMemoryFormat(const Json& number) {
  constexpr int kAtenNumbers[] = {0, 2, 3, 1};
  const int64_t format = number.Int();
  return format >= 1 && format <= 4 ? Literal(kAtenNumbers[format - 1])
                                    : Unsupported("an unknown memory format");
}

Argument ReadLayout(const Json& number) {
  return number.Int() == kStridedLayout ? Literal(0) : Unsupported("a sparse layout");
}

using Reader = Argument (*)(const Json&);
constexpr std::pair<std::string_view, Reader> kReaders[] = {
    {"as_tensor", ReadTensor},
    {"as_int", ReadInt},
    {"as_ints", ReadList<ReadInt>},
    {"as_none", [](const Json&) { return Literal({}); }},
    {"as_bool", ReadBool},
    {"as_bools", ReadList<ReadBool>},
    {"as_float", ReadFloat},
    {"as_floats", ReadList<ReadFloat>},
    {"as_string", ReadString},
    {"as_strings", ReadList<ReadString>},
    {"as_tensors", ReadList<ReadTensor>},
    {"as_optional_tensor", ReadArgument},
    {"as_optional_tensors", ReadList<ReadArgument>},
    {"as_sym_int", ReadSymbolic<Kind::kInt>},
    {"as_sym_ints", ReadList<ReadSymbolic<Kind::kInt>>},
    {"as_sym_bool", ReadSymbolic<Kind::kBool>},
    {"as_sym_bools", ReadList<ReadSymbolic<Kind::kBool>>},
    {"as_sym_float", ReadSymbolic<Kind::kFloat>},
    {"as_sym_floats", ReadList<ReadSymbolic<Kind::kFloat>>},
    {"as_int_lists", ReadList<ReadList<ReadInt>>},
    {"as_float_lists", ReadList<ReadList<ReadFloat>>},
    {"as_nested_tensors", ReadList<ReadList<ReadTensor>>},
    {"as_scalar_type", ReadScalarType},
    {"as_memory_format", ReadMemoryFormat},
    {"as_layout", ReadLayout},
    // A model runs where it is loaded, wherever it was exported.
    {"as_device", [](const Json&) { return Literal("cpu"); }},
    {"as_graph",
     [](const Json& inner) -> Argument {
       return {.form = Form::kGraph, .graph = std::make_shared<Graph>(ReadGraph(inner["graph"]))};
     }},
};

// "torch.ops.aten.relu.default" is "aten::relu".
std::string TargetName(std::string name) {
  constexpr std::string_view kPrefix = "torch.ops.", kUnnamed = ".default";
  if (!name.starts_with(kPrefix)) return name;
  if (name.ends_with(kUnnamed)) name.resize(name.size() - kUnnamed.size());
  name.erase(0, kPrefix.size());
  if (const size_t dot = name.find('.'); dot != std::string::npos) name.replace(dot, 1, "::");
  // No tensor here changes its shape, but a graph goes on with the result, so a view does as well.
  for (const std::string_view in_place :
       {"aten::squeeze_", "aten::unsqueeze_", "aten::t_", "aten::transpose_"}) {
    if (std::string_view(name).substr(0, name.find('.')) == in_place)
      name.erase(in_place.size() - 1, 1);
  }
  if (name == "aten::transpose") name += ".int";
  return name;
}

std::vector<Argument> ReadArguments(const Json& list) {
  std::vector<Argument> arguments;
  for (const Json& item : list.Items()) arguments.push_back(ReadArgument(item));
  return arguments;
}

}  // namespace

Argument ReadArgument(const Json& argument) {
  const Json choice = argument.Choice();
  const auto* reader =
      std::ranges::find(kReaders, choice.key(), [](auto& each) { return each.first; });
  return reader != std::end(kReaders) ? reader->second(choice)
                                      : Unsupported("an argument of the kind " + choice.key());
}

Graph ReadGraph(const Json& graph) {
  Graph read{.inputs = ReadArguments(graph["inputs"]), .outputs = ReadArguments(graph["outputs"])};
  for (const Json& node : graph["nodes"].Items()) {
    Node& made = read.nodes.emplace_back(Node{.target = TargetName(node["target"].String()),
                                              .outputs = ReadArguments(node["outputs"])});
    for (const Json& input : node["inputs"].Items()) {
      made.inputs.emplace_back(input["name"].String(), ReadArgument(input["arg"]));
    }
  }
  return read;
}

std::optional<DType> ReadDType(const Json& number) {
  constexpr int64_t kBFloat16 = 13;
  const int64_t type = number.Int();
  if (type == kBFloat16) return DType::kBFloat16;
  return type >= 1 && type < kBFloat16 ? DTypeFromNumber(type - 1) : std::nullopt;
}

std::string ReadDTypeName(const Json& number) {
  if (const std::optional<DType> dtype = ReadDType(number)) return std::string(DTypeName(*dtype));
  const int64_t type = number.Int();
  if (type >= 9 && type <= 11) return absl::StrCat("complex", 32 << (type - 9));
  if (type >= 29 && type <= 33) return "float8";
  if (type == 28 || type == 34 || type == 35)
    return type == 28 ? "uint16" : type == 34 ? "uint32" : "uint64";
  return absl::StrCat("number ", type);
}

}  // namespace weft::model
