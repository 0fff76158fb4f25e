#include "examples/digits/model.h"

#include <cmath>
#include <span>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/digits/dataset.h"

namespace digits {
namespace {

constexpr int64_t kClasses = 10;

class Head final : public weft::Object {
 public:
  static constexpr std::string_view kClassName = "Head";
  std::string_view class_name() const override { return kClassName; }

  explicit Head(Weights weights)
      : fc2(Layer::Take(weights, "fc2")), fc3(Layer::Take(weights, "fc3")) {}

  const Layer fc2;
  const Layer fc3;
};

}  // namespace

Weights ReadWeights(const std::string& path) {
  Weights unread = weft::LoadSafetensors(path);
  Weights weights;
  // A size of -1 may be any.
  const auto take = [&](const std::string& name, const std::vector<int64_t>& shape) {
    const auto entry = unread.extract(name);
    if (!entry) throw std::runtime_error(absl::StrFormat("%s has no tensor \"%s\"", path, name));
    const weft::Tensor& tensor = entry.mapped();
    std::string wanted;
    bool fits = weft::IsFloating(tensor.dtype()) && tensor.rank() == std::ssize(shape);
    for (size_t i = 0; i < shape.size(); ++i) {
      fits = fits && (shape[i] < 0 || shape[i] == tensor.shape()[i]);
      wanted += (i > 0 ? ", " : "") + (shape[i] < 0 ? "N" : std::to_string(shape[i]));
    }
    if (!fits) {
      throw std::runtime_error(absl::StrFormat("%s: \"%s\" must be floats of shape [%s], not %s",
                                               path, name, wanted, Describe(tensor)));
    }
    const weft::Tensor floats = weft::To(tensor, weft::DType::kFloat32);
    for (const float value : std::span(floats.data<float>(), floats.numel())) {
      if (!std::isfinite(value)) {
        throw std::runtime_error(
            absl::StrFormat("%s: \"%s\" holds %g; weights must be finite", path, name, value));
      }
    }
    return weights[name] = floats;
  };
  int64_t width = kPixelsPerImage;
  for (const std::string layer : {"fc1", "fc2", "fc3"}) {
    width = take(layer + ".weight", {layer == "fc3" ? kClasses : -1, width}).size(0);
    take(layer + ".bias", {width});
  }
  if (!unread.empty()) {
    throw std::runtime_error(absl::StrFormat("%s has a tensor \"%s\" that the model does not", path,
                                             unread.begin()->first));
  }
  return weights;
}

Layer Layer::Take(Weights& weights, const std::string& name) {
  const Layer layer{weft::RequireGrad(weights.at(name + ".weight")),
                    weft::RequireGrad(weights.at(name + ".bias"))};
  weights.erase(name + ".weight");
  weights.erase(name + ".bias");
  return layer;
}

void ServeHead(weft::Worker& worker) {
  worker.Register("make_head",
                  [](Weights weights) { return weft::MakeRef<Head>(std::move(weights)); });
  worker.Register("Head.forward", [](const Head& head, const weft::Tensor& x) {
    return head.fc3(weft::Relu(head.fc2(x)));
  });
  worker.Register("Head.parameters", [](const weft::Request& request, const Head& head) {
    return std::vector{request.Share(head.fc2.weight), request.Share(head.fc2.bias),
                       request.Share(head.fc3.weight), request.Share(head.fc3.bias)};
  });
}

}  // namespace digits
