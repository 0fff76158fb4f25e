#pragma once

// The properties that every differentiable operator is tested for, on every instruction set that
// the machine has.

#include <functional>
#include <string>
#include <vector>

#include "core/autograd/autograd.h"
#include "core/ops/ops.h"
#include "core/tensor/testing.h"

namespace weft {

using Tensors = std::vector<Tensor>;

struct Example {
  std::string text;
  std::vector<Shape> shapes;
  std::function<Tensor(const Tensors&)> function;
};

// The inputs are x[0], x[1] and so on, of the shapes that follow the expression, drawn from (-1,
// 1).
#define EXAMPLE(expression, ...) \
  (::weft::Example{#expression, {__VA_ARGS__}, [](const Tensors& x) { return expression; }})

// - Gradients, and gradients of gradients, match finite differences.
// - Strided inputs give what contiguous ones do.
// - float32 and float16 follow float64, within `narrow_slack` times the usual tolerance.
// - A compiled backward gives the bits of an eager one, when compiled and when replayed.
void ExpectOperatorProperties(const std::vector<Example>& examples, double narrow_slack = 1);

// Calls `body` once with each instruction set in force.
void ForEachInstructionSet(const std::function<void()>& body);

// The same seeded int64s in [0, classes) every time.
Tensor Labels(ShapeView shape, int64_t classes);

// The same values with other strides: every `spacing`th element, the first dimension fastest.
Tensor Reversed(const Tensor& x, int64_t spacing);

std::vector<double> Doubles(const Tensor& x);

inline Tensor Vector(const std::vector<double>& values) {
  return Tensor::FromData<double>(values, {std::ssize(values)});
}

}  // namespace weft
