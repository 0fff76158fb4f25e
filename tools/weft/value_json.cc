#include "tools/weft/value_json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/ops/elementwise.h"
#include "core/ops/sparse/sparse.h"
#include "core/rpc/codec.h"
#include "core/rref/rref.h"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Value::Kind;

Json EncodeFloat(double number) {
  if (std::isfinite(number)) return number;
  return std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
}

Json EncodeTensor(const Tensor& tensor) {
  Json data = Json::array();
  if (IsFloating(tensor.dtype())) {
    for (const double x : ops::DenseAs(tensor, DType::kFloat64).ToVector<double>())
      data.push_back(EncodeFloat(x));
  } else {
    for (const int64_t x : ops::DenseAs(tensor, DType::kInt64).ToVector<int64_t>()) {
      data.push_back(tensor.dtype() == DType::kBool ? Json(x != 0) : Json(x));
    }
  }
  return {{"dtype", DTypeName(tensor.dtype())},
          {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
          {"data", data}};
}

Json Encode(const Value& value) {
  Json parts = Json::array();
  switch (value.kind()) {
    case Kind::kNone:
      return nullptr;
    case Kind::kBool:
      return value.ToBool();
    case Kind::kInt:
      return value.ToInt();
    case Kind::kFloat:
      return {{"float", EncodeFloat(value.ToFloat())}};
    case Kind::kString:
      return value.ToString();
    case Kind::kBytes:
      return {{"bytes", std::vector<uint8_t>(value.ToString().begin(), value.ToString().end())}};
    case Kind::kTensor:
      return {{"tensor", EncodeTensor(ToDense(value.ToTensor()))}};
    case Kind::kList:
    case Kind::kTuple:
      for (const Value& item : value.items()) parts.push_back(Encode(item));
      return value.kind() == Kind::kList ? parts : Json{{"tuple", parts}};
    case Kind::kDict:
      for (const auto& [key, item] : value.entries())
        parts.push_back(Json::array({Encode(key), Encode(item)}));
      return {{"dict", parts}};
    default:
      return {{"object", RRef::IsIn(value) ? Describe(RRef(value)) : TypeNameOf(value)}};
  }
}

double DecodeFloat(const Json& json) {
  if (json == "nan" || json == "inf" || json == "-inf") return std::stod(json.get<std::string>());
  return json.get<double>();
}

// The dtype is float32 and the shape a vector's, unless they are given.
Tensor DecodeTensor(const Json& json) {
  const DType dtype = DTypeNamed(json.is_array() ? "float32" : json.value("dtype", "float32"));
  const Json& data = json.is_array() ? json : json.at("data");
  std::vector<int64_t> shape = {static_cast<int64_t>(data.size())};
  if (json.contains("shape")) shape = json.at("shape").get<std::vector<int64_t>>();
  std::vector<double> floats;
  std::vector<int64_t> ints;
  for (const Json& element : data) {
    if (element.is_array()) {
      Throw(InvalidArgument(
          R"(a tensor's data is flat, as in {"tensor": {"shape": [2, 2], "data": [1, 2, 3, 4]}})"));
    } else if (IsFloating(dtype)) {
      floats.push_back(DecodeFloat(element));
    } else if (element.is_number_float()) {
      Throw(InvalidArgument("%s is not an element of %s", element.dump(), DTypeName(dtype)));
    } else {
      ints.push_back(element.is_boolean() ? element.get<bool>() : element.get<int64_t>());
    }
  }
  return ops::DenseAs(IsFloating(dtype) ? Tensor::FromData<double>(floats, shape)
                                        : Tensor::FromData<int64_t>(ints, shape),
                      dtype);
}

Value Decode(const Json& json, int depth) {
  if (depth > rpc::kMaxNesting)
    Throw(InvalidArgument("it is nested more than %d deep", rpc::kMaxNesting));
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return ToValue(json.get<uint64_t>());
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    Value::Items items;
    for (const Json& item : json) items.push_back(Decode(item, depth + 1));
    return Value::List(std::move(items));
  }
  const std::string tag = json.size() == 1 ? json.begin().key() : "";
  if (tag == "float") return DecodeFloat(json.front());
  if (tag == "tensor") return DecodeTensor(json.front());
  if (tag == "dtype") return ToValue(DTypeNamed(json.front()));
  if (tag == "tuple") return Value::Tuple(Decode(json.front(), depth + 1).items());
  Value::Entries entries;
  if (tag == "dict") {
    for (const Json& entry : json.front())
      entries.emplace_back(Decode(entry.at(0), depth + 1), Decode(entry.at(1), depth + 1));
  } else {
    for (const auto& entry : json.items())
      entries.emplace_back(entry.key(), Decode(entry.value(), depth + 1));
  }
  return Value::Dict(std::move(entries));
}

}  // namespace

std::string ToJsonObject(const std::string& key, const Value& value) {
  return Json{{key, Encode(value)}}.dump(-1, ' ', /*ensure_ascii=*/true,
                                         Json::error_handler_t::replace);
}

Value ValueOfWord(const std::string& word) {
  if (word == "True" || word == "False") return word == "True";
  if (word == "None") return {};
  if (word.find_first_of("[{\"") != 0 && !Json::accept(word)) return word;
  try {
    return Decode(Json::parse(word), 0);
  } catch (const std::exception& error) {
    Throw(InvalidArgument("cannot read the argument %s: %s", word, error.what()));
  }
}

}  // namespace weft
