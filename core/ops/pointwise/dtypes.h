#pragma once

// The dtype that an elementwise operator computes in, by what it accepts.

#include "core/ops/rules.h"

namespace weft::ops {

// Bools and integers become float32.
inline DType PromotedToFloat(std::string_view op, absl::Span<const Operand> operands) {
  const DType common = CommonType(op, operands);
  return IsFloating(common) ? common : DType::kFloat32;
}

inline DType FloatOnly(std::string_view op, absl::Span<const Operand> operands) {
  const DType common = CommonType(op, operands);
  if (!IsFloating(common)) RejectDType(op, common);
  return common;
}

inline DType NotBool(std::string_view op, absl::Span<const Operand> operands) {
  const DType common = CommonType(op, operands);
  if (common == DType::kBool) RejectDType(op, common);
  return common;
}

}  // namespace weft::ops
