// Prints the operators' parsed schemas as JSON, for the generators of the typed wrappers.

#include <iostream>
#include <nlohmann/json.hpp>

#include "core/ops/builtin.h"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const Type& type) {
  // In the order of Type::Kind.
  static constexpr const char* kKinds[] = {
      "any",   "none",   "bool",     "int",  "dtype", "float", "scalar", "string",
      "bytes", "tensor", "optional", "list", "tuple", "dict",  "future", "object"};
  Json json = {{"kind", kKinds[static_cast<size_t>(type.kind)]}, {"text", type.text}};
  for (const Type& element : type.elements) json["elements"].push_back(ToJson(element));
  return json;
}

Json ToJson(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::kBool:
      return value.ToBool();
    case Value::Kind::kInt:
      return value.ToInt();
    case Value::Kind::kFloat:
      return value.ToFloat();
    case Value::Kind::kString:
      return value.ToString();
    case Value::Kind::kList: {
      Json items = Json::array();
      for (const Value& item : value.items()) items.push_back(ToJson(item));
      return items;
    }
    default:
      return nullptr;
  }
}

Json ToJson(const Schema& schema) {
  Json json = {{"name", schema.name()},
               {"overload", schema.overload()},
               {"declaration", schema.declaration()},
               {"parameters", Json::array()},
               {"returns", Json::array()}};
  for (const Parameter& parameter : schema.parameters()) {
    Json& entry = json["parameters"].emplace_back(Json{{"name", parameter.name},
                                                       {"type", ToJson(parameter.type)},
                                                       {"keyword_only", parameter.keyword_only}});
    if (parameter.default_value) entry["default"] = ToJson(*parameter.default_value);
  }
  for (const Type& type : schema.returns()) json["returns"].push_back(ToJson(type));
  return json;
}

}  // namespace
}  // namespace weft

int main() {  // NOLINT(bugprone-exception-escape): a failure should end the build.
  weft::Json operators;
  for (const weft::Schema* schema : weft::BuiltinOperators().Schemas()) {
    operators.push_back(weft::ToJson(*schema));
  }
  std::cout << operators.dump(1) << '\n';
}
