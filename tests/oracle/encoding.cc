#include "tests/oracle/encoding.h"

#include <cmath>
#include <map>
#include <sstream>
#include <stdexcept>

#include "core/ops/elementwise.h"
#include "tensorweft.h"

namespace weft::oracle {
namespace {

double FloatOf(const Json& json) {
  return json.is_string() ? std::stod(json.get<std::string>()) : json.get<double>();
}

Tensor DecodeTensor(const Json& json) {
  const DType dtype = DTypeNamed(json.at("dtype"));
  const auto shape = json.at("shape").get<std::vector<int64_t>>();
  std::vector<double> floats;
  std::vector<int64_t> ints;
  for (const Json& element : json.at("data")) {
    if (IsFloating(dtype)) {
      floats.push_back(FloatOf(element));
    } else {
      ints.push_back(element.is_boolean() ? element.get<bool>() : element.get<int64_t>());
    }
  }
  Tensor dense = ops::DenseAs(IsFloating(dtype) ? Tensor::FromData<double>(floats, shape)
                                                : Tensor::FromData<int64_t>(ints, shape),
                              dtype);
  if (!json.contains("strides")) return dense;
  const auto strides = json.at("strides").get<std::vector<int64_t>>();
  int64_t span = 1;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    span += std::max<int64_t>(shape[dim] - 1, 0) * strides.at(dim);
  }
  Tensor strided = Tensor::FromStorage(Zeros({span}, dtype).storage(), dtype, shape, strides, 0);
  ops::CopyInto(strided, dense);
  return strided;
}

Value::Items DecodeAll(const Json& array) {
  Value::Items items;
  for (const Json& item : array) items.push_back(Decode(item));
  return items;
}

bool IsClose(double got, double want, Tolerance tolerance) {
  if (!std::isfinite(want)) return std::isnan(want) ? std::isnan(got) : got == want;
  return std::abs(got - want) <= tolerance.absolute + tolerance.relative * std::abs(want);
}

[[noreturn]] void Differs(const std::string& where, const auto& got, const auto& want) {
  std::ostringstream text;
  text.precision(10);
  text << where << " is " << got << ", not " << want;
  throw std::runtime_error(text.str());
}

template <class T, class Equal>
void ExpectElements(const std::string& where, const Tensor& got, const Tensor& want, Equal equal) {
  const std::vector<T> ours = ops::DenseAs(got, kDTypeOf<T>).template ToVector<T>();
  const std::vector<T> theirs = ops::DenseAs(want, kDTypeOf<T>).template ToVector<T>();
  for (size_t i = 0; i < ours.size(); ++i) {
    if (!equal(ours[i], theirs[i]))
      Differs(where + " element " + std::to_string(i), ours[i], theirs[i]);
  }
}

void ExpectTensor(const std::string& where, const Tensor& got, const Json& want,
                  Tolerance tolerance) {
  const std::string form =
      want.at("dtype").get<std::string>() + ToString(want.at("shape").get<std::vector<int64_t>>());
  if (Describe(got) != form) Differs(where, Describe(got), form);
  if (!want.contains("data")) return;
  if (!IsFloating(got.dtype())) {
    return ExpectElements<int64_t>(where, got, DecodeTensor(want), std::equal_to());
  }
  ExpectElements<double>(where, got, DecodeTensor(want),
                         [&](double a, double b) { return IsClose(a, b, tolerance); });
}

}  // namespace

Value Decode(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) return Value::List(DecodeAll(json));
  if (!json.is_object() || json.size() != 1) throw std::runtime_error("no value: " + json.dump());
  const std::string& key = json.begin().key();
  const Json& inner = json.begin().value();
  if (key == "float") return FloatOf(inner);
  if (key == "tensor") return DecodeTensor(inner);
  if (key == "tuple") return Value::Tuple(DecodeAll(inner));
  if (key == "dtype") return ToValue(DTypeNamed(inner));
  if (key == "device") return inner.get<std::string>();
  if (key == "dict") {
    Value::Entries entries;
    for (const Json& entry : inner) entries.emplace_back(Decode(entry.at(0)), Decode(entry.at(1)));
    return Value::Dict(std::move(entries));
  }
  static const std::map<std::string, int> kNumbers = {{"layout strided", 0},
                                                      {"layout sparse_coo", 1},
                                                      {"memory_format contiguous_format", 0},
                                                      {"memory_format preserve_format", 1},
                                                      {"memory_format channels_last", 2},
                                                      {"memory_format channels_last_3d", 3}};
  const auto number = kNumbers.find(key + " " + inner.get<std::string>());
  if (number == kNumbers.end()) throw std::runtime_error("no value: " + json.dump());
  return number->second;
}

Tolerance Tolerance::For(const Json& json) {
  static const std::map<std::string, Tolerance> kByDType = {
      {"float32", {1e-4, 1e-5}}, {"float16", {4e-3, 4e-3}}, {"bfloat16", {3e-2, 3e-2}}};
  Tolerance loosest{1e-7, 1e-9};
  if (!json.is_structured()) return loosest;
  // An argument, too, may be named "tensor".
  if (json.contains("tensor") && json.at("tensor").contains("shape")) {
    const auto known = kByDType.find(json.at("tensor").at("dtype"));
    return known != kByDType.end() ? known->second : loosest;
  }
  for (const Json& part : json) {
    if (const Tolerance own = For(part); own.relative > loosest.relative) loosest = own;
  }
  return loosest;
}

void ExpectMatch(const std::string& where, const Value& got, const Json& want,
                 Tolerance tolerance) {
  using Kind = Value::Kind;
  if (want.is_null()) return;
  if (want.is_array() && (got.is_sequence())) {
    if (got.items().size() != want.size())
      Differs("the length of " + where, got.items().size(), want.size());
    for (size_t i = 0; i < want.size(); ++i) {
      ExpectMatch(where + "[" + std::to_string(i) + "]", got.items()[i], want[i], tolerance);
    }
  } else if (want.contains("tensor") && got.kind() == Kind::kTensor) {
    ExpectTensor(where, ToDense(got.ToTensor()).On(Device()), want.at("tensor"), tolerance);
  } else if (want.contains("float") && got.kind() == Kind::kFloat) {
    if (!IsClose(got.ToFloat(), FloatOf(want.at("float")), tolerance)) Differs(where, got, want);
  } else if (!(got == Decode(want))) {
    Differs(where, got, Decode(want));
  }
}

}  // namespace weft::oracle
