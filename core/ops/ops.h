#pragma once

// The tensor operators. Each means what its ATen namesake does, broadcasting, type promotion and
// gradient included. A negative dimension counts from the end. Bad input throws Error.

#include <cstdint>
#include <optional>

#include "core/ops/operand.h"
#include "core/ops/random.h"
#include "core/tensor/tensor.h"

namespace weft {

// The numbers of both are those of an ATen schema.
enum class Reduction : uint8_t { kNone = 0, kMean = 1, kSum = 2 };
enum class MemoryFormat : uint8_t {
  kContiguous = 0,
  kPreserve = 1,
  kChannelsLast = 2,
  kChannelsLast3d = 3,
};

// Creation. Random tensors are in random.h.

Tensor Zeros(ShapeView shape, DType dtype = DType::kFloat32);
Tensor Ones(ShapeView shape, DType dtype = DType::kFloat32);
Tensor Full(ShapeView shape, Scalar value, DType dtype = DType::kFloat32);

// Copies.

Tensor Clone(const Tensor& x, MemoryFormat format = MemoryFormat::kPreserve);
// `x` itself if it already has that dtype.
Tensor To(const Tensor& x, DType dtype);

// Views, which share their input's storage.

Tensor T(const Tensor& x);
Tensor Transpose(const Tensor& x, int64_t dim0, int64_t dim1);
// Bounds are clamped, as in Python.
Tensor Slice(const Tensor& x, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step = 1);
// One size may be -1. Copies if no strides can express the new shape.
Tensor Reshape(const Tensor& x, ShapeView shape);
// Repeats dimensions of size 1 and adds leading ones. A size of -1 is left as it is.
Tensor Expand(const Tensor& x, ShapeView shape);
// The same elements with no history.
Tensor Detach(const Tensor& x);

// Arithmetic. Either operand may be a number.

// a + alpha * b.
Tensor Add(const Operand& a, const Operand& b, Scalar alpha = 1);
// a - alpha * b.
Tensor Sub(const Operand& a, const Operand& b, Scalar alpha = 1);
Tensor Mul(const Operand& a, const Operand& b);
// True division: integers give float32.
Tensor Div(const Operand& a, const Operand& b);
Tensor Neg(const Tensor& x);
Tensor Eq(const Operand& a, const Operand& b);

inline Tensor operator+(const Operand& a, const Operand& b) { return Add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return Sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return Mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return Div(a, b); }
inline Tensor operator-(const Tensor& x) { return Neg(x); }

// Reductions. No `dims` means all of them. `x` is first converted to `dtype`, if that is given.

// Bools and integers add up as int64.
Tensor Sum(const Tensor& x, ShapeView dims = {}, bool keepdim = false,
           std::optional<DType> dtype = {});
Tensor Mean(const Tensor& x, ShapeView dims = {}, bool keepdim = false,
            std::optional<DType> dtype = {});
// The index of the first maximum, or of the first NaN; without `dim`, in the flattened tensor.
Tensor Argmax(const Tensor& x, std::optional<int64_t> dim = {}, bool keepdim = false);

// Matrix products.

Tensor Mm(const Tensor& a, const Tensor& b);
// beta * addend + alpha * Mm(a, b).
Tensor Addmm(const Tensor& addend, const Tensor& a, const Tensor& b, Scalar beta = 1,
             Scalar alpha = 1);
// `x` is [..., in], `weight` [out, in] and `bias` [out].
Tensor Linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

// Activations.

Tensor Relu(const Tensor& x);
Tensor LogSoftmax(const Tensor& x, int64_t dim, std::optional<DType> dtype = {});

// Losses. `weight` has one element for each class.

// `log_probabilities` is [batch, classes] or [classes], and `target` holds class indices.
Tensor NllLoss(const Tensor& log_probabilities, const Tensor& target, const Tensor& weight = {},
               Reduction reduction = Reduction::kMean, int64_t ignore_index = -100);
// `logits` is [batch, classes, ...] or [classes]. `target` holds class indices or, if it has the
// shape of `logits`, probabilities.
Tensor CrossEntropy(const Tensor& logits, const Tensor& target, const Tensor& weight = {},
                    Reduction reduction = Reduction::kMean, int64_t ignore_index = -100,
                    double label_smoothing = 0);

}  // namespace weft
