// The C++ worker, which holds linear layers for the trainer.

#include <iostream>
#include <vector>

#include "tensorweft.h"

namespace {

using weft::Tensor;

struct Layer final : weft::Object {
  static constexpr std::string_view kClassName = "Layer";
  std::string_view class_name() const override { return kClassName; }

  Layer(const Tensor& weight, const Tensor& bias)
      : weight(weft::RequireGrad(weight)), bias(weft::RequireGrad(bias)) {}

  const Tensor weight;
  const Tensor bias;
};

void Serve() {
  weft::Worker worker({.name = "cpp"});
  worker.Register("make_layer", [](const Tensor& weight, const Tensor& bias) {
    return weft::MakeRef<Layer>(weight, bias);
  });
  worker.Register("Layer.forward", [](const Layer& layer, const Tensor& x) {
    return weft::Linear(x, layer.weight, layer.bias);
  });
  worker.Register("Layer.parameters", [](const weft::Request& request, const Layer& layer) {
    return std::vector{request.Share(layer.weight), request.Share(layer.bias)};
  });
  worker.Start();
  worker.Shutdown();
}

}  // namespace

int main() {
  try {
    Serve();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
