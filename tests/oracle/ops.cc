#include <zlib.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "core/ops/builtin.h"
#include "tensorweft.h"
#include "tests/oracle/encoding.h"
#include "tests/oracle/section.h"

namespace weft::oracle {
namespace {

using Tensors = std::vector<Tensor>;

// Also takes a file that is not compressed.
std::string Gunzip(const std::string& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error("cannot open " + path);
  std::string text;
  char block[1 << 16];
  for (int size = 0; (size = gzread(file.get(), block, sizeof block)) > 0;)
    text.append(block, size);
  int error = Z_OK;
  const char* reason = gzerror(file.get(), &error);
  if (error != Z_OK) throw std::runtime_error(reason);
  return text;
}

const Schema& SchemaNamed(const std::string& name) {
  static const std::vector<const Schema*> kSchemas = BuiltinOperators().Schemas();
  const auto found = std::ranges::find(kSchemas, name, &Schema::full_name);
  if (found == kSchemas.end()) throw std::runtime_error("unknown operator " + name);
  return **found;
}

// The tensor that `value` is, or those that it lists.
Tensors TensorsIn(const Value& value) {
  return value.kind() == Value::Kind::kTensor ? Tensors{value.ToTensor()} : value.As<Tensors>();
}

// Each tensor keeps its strides, and each device that is named becomes this one.
Value Moved(const Value& value, Device device) {
  if (device.is_cpu()) return value;
  if (value.kind() == Value::Kind::kString && value.ToString() == "cpu") return device.name();
  if (value.kind() == Value::Kind::kList) {
    Value::Items items = value.items();
    for (Value& item : items) item = Moved(item, device);
    return Value::List(std::move(items));
  }
  if (value.kind() != Value::Kind::kTensor) return value;
  const Tensor& x = value.ToTensor();
  const auto size = static_cast<int64_t>(x.storage()->size());
  return x.AliasOn(
      Tensor::FromStorage(x.storage(), DType::kUInt8, {size}, {1}, 0).On(device).storage());
}

class Case {
 public:
  Case(const Json& json, Device device)
      : json_(json),
        device_(device),
        schema_(SchemaNamed(json.at("op"))),
        tolerance_(Tolerance::For(Json::array({json.at("args"), json.value("out", Json())}))) {
    for (const auto& [name, value] : json.at("args").items())
      arguments_[name] = Moved(Decode(value), device);
    const std::vector<Parameter>& parameters = schema_.parameters();
    if (!device.is_cpu() && std::ranges::count(parameters, "device", &Parameter::name) > 0) {
      arguments_["device"] = device.name();
    }
  }

  void Check() {
    if (json_.contains("error")) {
      if (Call(arguments_).ok()) throw std::runtime_error("the call did not fail");
      return;
    }
    // Without history first, since operators take other paths then.
    const int64_t trips = TripsThroughHost();
    const Value result = CheckCall(arguments_);
    if (json_.contains("view")) CheckView(result);
    if (json_.contains("grads")) Case(json_, device_).CheckGradients();
    if (TripsThroughHost() != trips && !MayRunThroughHost(schema_.full_name())) {
      throw std::runtime_error("it runs through the host, but is not listed as doing so");
    }
  }

 private:
  using Named = std::map<std::string, Value>;

  absl::StatusOr<Value> Call(const Named& named) const {
    CallContext context;
    return BuiltinOperators().Call(schema_.full_name(), context,
                                   {.keywords = {named.begin(), named.end()}});
  }

  // Returns the first result.
  Value CheckCall(const Named& named) const {
    const Value result = ValueOrThrow(Call(named));
    const size_t count = schema_.returns().size();
    const Value results = count == 0   ? Value::List({})
                          : count == 1 ? Value::List({result})
                                       : result;
    for (const Value& each : results.items()) {
      if (each.kind() == Value::Kind::kTensor && each.ToTensor().device() != ExpectedDevice()) {
        throw std::runtime_error("a result is on " + each.ToTensor().device().name());
      }
    }
    ExpectMatch("out", results, json_.at("out"), tolerance_);
    // A number that stands for `self` cannot change.
    if (IsInPlace() && named.at("self").kind() == Value::Kind::kTensor) {
      ExpectMatch("self", named.at("self"), json_.at("out").at(0), tolerance_);
    }
    const Json after = json_.value("after", Json::object());
    for (const auto& [name, want] : after.items())
      ExpectMatch(name, named.at(name), want, tolerance_);
    return count == 0 ? Value() : results.items().front();
  }

  // Numbers alone give a tensor on the CPU.
  Device ExpectedDevice() const {
    const bool is_placed = arguments_.contains("device") ||
                           json_.at("args").dump().find("\"shape\"") != std::string::npos;
    return is_placed ? device_ : Device();
  }

  bool IsInPlace() const {
    const std::string_view name = schema_.name();
    return name.ends_with("__") ? name.starts_with("aten::__i") : name.ends_with('_');
  }

  void CheckView(const Value& result) const {
    const Tensor self = arguments_.at(schema_.parameters().front().name).ToTensor();
    for (const Tensor& tensor : TensorsIn(result)) {
      if ((tensor.storage() == self.storage()) != json_.at("view").get<bool>()) {
        throw std::runtime_error(json_.at("view") ? "the result is no view"
                                                  : "the result is a view");
      }
    }
  }

  void CheckGradients() {
    for (const auto& [name, want] : json_.at("grads").items()) {
      for (const Tensor& leaf : TensorsIn(arguments_.at(name))) RequireGrad(leaf);
    }
    Named named = arguments_;
    if (IsInPlace()) named.at("self") = Clone(named.at("self").ToTensor());
    Backward(TensorsIn(CheckCall(named)),
             {.root_gradients = TensorsIn(Moved(Decode(json_.at("grad_out")), device_))});
    for (const auto& [name, want] : json_.at("grads").items()) {
      Value::Items gradients;
      for (const Tensor& leaf : TensorsIn(arguments_.at(name)))
        gradients.emplace_back(Gradient(leaf));
      ExpectMatch("the gradient of " + name,
                  want.is_array() ? Value::List(gradients) : gradients.at(0), want, tolerance_);
    }
  }

  const Json& json_;
  const Device device_;
  const Schema& schema_;
  const Tolerance tolerance_;
  Named arguments_;
};

}  // namespace

void CheckOperators(const std::filesystem::path& folder, Device device, const RunCase& run) {
  std::istringstream lines(Gunzip(folder / "cases.jsonl.gz"));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    const bool has_id = json.contains("id") && json.at("id").is_string();
    run(has_id ? json.at("id").get<std::string>() : "line " + std::to_string(number), [&] {
      if (!has_id) throw std::runtime_error("it is not a JSON object with an id");
      Case(json, device).Check();
    });
  }
}

}  // namespace weft::oracle
