#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/ops/operand.h"

namespace weft::ops {

// Makes an in-place operator of one that returns a new tensor, and returns `self`:
//
//   return InPlace(kOp, self, {other}, [&](const Tensor& x, const Tensor* into) {
//     return Multiply(kOp, x, other, into);
//   });
//
// If nothing is recorded, `x` and `*into` are `self`, and `compute` may write there or return a new
// tensor. Otherwise `x` is a copy, `into` is null, and the result's history becomes that of `self`,
// of its base and of that base's other views. Either way the result must have the shape of `self`
// and a dtype of no higher kind. `others` are the other inputs that may need gradients.
Tensor InPlace(std::string_view op, const Tensor& self, absl::Span<const Operand> others,
               absl::FunctionRef<Tensor(const Tensor& x, const Tensor* into)> compute);

}  // namespace weft::ops
