// Each NAME.pt2 must give NAME.outputs from NAME.inputs, and NAME.grads and NAME.buffers where
// those exist. docs/contributing.md has the format.

#include <cmath>
#include <set>
#include <stdexcept>

#include "tensorweft.h"
#include "tests/oracle/section.h"

namespace weft::oracle {
namespace {

using Tensors = std::map<std::string, Tensor>;

void ExpectClose(const std::string& what, const Tensor& got, const Tensor& want) {
  if (!got.defined() || got.dtype() != want.dtype() || got.shape() != want.shape()) {
    throw std::runtime_error(what + " is " + Describe(got) + ", not " + Describe(want));
  }
  const bool is_half = ElementSize(want.dtype()) == 2;
  const double relative = !IsFloating(want.dtype()) ? 0 : is_half ? 3e-2 : 1e-3;
  const double absolute = !IsFloating(want.dtype()) ? 0 : is_half ? 3e-2 : 1e-5;
  const std::vector<double> a = To(Detach(got), DType::kFloat64).ToVector<double>();
  const std::vector<double> b = To(want, DType::kFloat64).ToVector<double>();
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    if (std::isfinite(b[i]) && std::abs(a[i] - b[i]) <= absolute + relative * std::abs(b[i]))
      continue;
    throw std::runtime_error(
        absl::StrFormat("element %d of %s is %g, not %g", i, what, a[i], b[i]));
  }
}

std::vector<Tensor> CheckOutputs(const Model& model, const Tensors& given, const Tensors& wanted) {
  std::vector<Value> inputs;
  inputs.reserve(given.size());
  for (size_t i = 0; i < given.size(); ++i)
    inputs.emplace_back(given.at(std::to_string(i)).DenseCopy().On(model.device()));
  std::vector<Tensor> outputs;
  for (const Value& output : model.RunFlat("forward", inputs)) {
    if (output.kind() == Value::Kind::kTensor) outputs.push_back(output.ToTensor());
  }
  if (outputs.size() != wanted.size()) {
    throw std::runtime_error(
        absl::StrFormat("it gives %d tensors, not %d", outputs.size(), wanted.size()));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    ExpectClose("output " + std::to_string(i), outputs[i], wanted.at(std::to_string(i)));
  }
  return outputs;
}

// A model that `weft inspect` finds nothing in must keep to its device.
void CheckStays(const std::filesystem::path& path, const std::function<void()>& run) {
  const int64_t trips = TripsThroughHost();
  run();
  if (TripsThroughHost() != trips && InspectModel(path).at("forward").through_host.empty()) {
    throw std::runtime_error("it runs through the host, but is not said to");
  }
}

void CheckModel(const std::filesystem::path& path, Device device) {
  const auto part = [&](const std::string& name) {
    const std::string file = std::filesystem::path(path).replace_extension(name + ".safetensors");
    const bool is_optional = name == "grads" || name == "buffers";
    return is_optional && !std::filesystem::exists(file) ? Tensors() : LoadSafetensors(file);
  };
  {
    // Operators may take other ways when nothing is recorded.
    const NoGrad no_grad;
    CheckOutputs(Model::Load(path, {.device = device}), part("inputs"), part("outputs"));
  }
  const Model model = Model::Load(path, {.device = device});
  const std::vector<Tensor> outputs = CheckOutputs(model, part("inputs"), part("outputs"));
  const Tensors buffers = model.buffers(), parameters = model.parameters(),
                gradients = part("grads");
  for (const auto& [name, wanted] : part("buffers")) ExpectClose(name, buffers.at(name), wanted);
  if (gradients.empty()) return;
  std::vector<Tensor> losses;
  for (const Tensor& output : outputs) {
    if (output.requires_grad()) losses.push_back(Mean(output * output));
  }
  Backward(losses);
  for (const auto& [name, wanted] : gradients) {
    const Tensor got = Gradient(parameters.at(name));
    ExpectClose("the gradient of " + name, got.defined() ? ToDense(got) : ZerosLike(wanted),
                wanted);
  }
}

}  // namespace

void CheckModels(const std::filesystem::path& folder, Device device, const RunCase& run) {
  for (const std::filesystem::path& path :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (path.extension() == ".pt2")
      run(path.stem(), [&] { CheckStays(path, [&] { CheckModel(path, device); }); });
  }
}

}  // namespace weft::oracle
