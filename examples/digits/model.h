#pragma once

#include <map>
#include <string>

#include "tensorweft.h"

// A perceptron of three layers, fc1 to fc3, split after the first.
namespace digits {

// By name, as in "fc1.weight".
using Weights = std::map<std::string, weft::Tensor>;

// Reads a safetensors file and checks that its layers lead from the pixels to the ten digits.
Weights ReadWeights(const std::string& path);

struct Layer {
  // Takes the weight and bias of the layer `name` out of `weights`, as trainable parameters.
  static Layer Take(Weights& weights, const std::string& name);

  weft::Tensor operator()(const weft::Tensor& x) const { return weft::Linear(x, weight, bias); }

  weft::Tensor weight;
  weft::Tensor bias;
};

// Lets others make the last two layers on `worker`, with the function "make_head", and call their
// methods "forward" and "parameters".
void ServeHead(weft::Worker& worker);

}  // namespace digits
