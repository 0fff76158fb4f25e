#pragma once

// The kernels of convolution.

#include <array>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/ops/nn/sliding.h"

namespace weft::ops {

// A convolution ties three tensors together, and the same sum of products gives any one from the
// other two: the output, or the gradient of the input or of the weight.
enum Role : uint8_t { kInput, kWeight, kOutput };
using Roles = std::array<Tensor, 3>;

struct ConvolutionGeometry {
  Shape ShapeOf(Role role) const;
  // The product of one member of all the slides.
  int64_t Volume(int64_t Slide::*member) const;
  // Of the output, in all the samples.
  int64_t Positions() const { return batch * Volume(&Slide::output); }

  int64_t batch;
  int64_t groups;
  // The channels of one group.
  int64_t inputs;
  int64_t outputs;
  absl::InlinedVector<Slide, 3> slides;
};

// The tensor of role `unknown`, from the other two `tensors`, in their compute type. Only the
// output takes a `bias`, which may be undefined. Records no gradient.
Tensor Convolve(const ConvolutionGeometry& geometry, Role unknown, Roles tensors,
                const Tensor& bias);

}  // namespace weft::ops
