#pragma once

// The seam between the float32 kernels of gemm.h and convolve.h, which cut work up for threads, and
// the engines that compute the pieces.

#include <cstdint>

#include "core/ops/kernel_engine.h"
#include "core/ops/nn/convolution_parts.h"
#include "core/ops/nn/gemm.h"
#include "core/ops/selection.h"

namespace weft::ops {

// Known to be false in a build without it, which then links none of what it guards.
[[gnu::always_inline]] inline bool PrefersOneDnn() {
  return selected::kOneDnn && CurrentKernelEngine() == KernelEngine::kOneDnn;
}

inline bool HasDenseRows(const Matrix& x) {
  return x.column_stride == 1 && x.row_stride >= x.columns;
}

// Each means what Gemm() does. oneDNN does nothing and returns false if its use is not allowed.
bool OneDnnGemm(const Matrix& a, const Matrix& b, float alpha, const Matrix& out, bool accumulate);
void CompactGemm(const Matrix& a, const Matrix& b, float alpha, const Matrix& out, bool accumulate);

// Whether the compact engine is the faster, as it is wherever a call's fixed costs or the packing
// of a large factor would take much of the time.
bool SuitsCompactGemm(const Matrix& a, const Matrix& b);

// Of dense tensors, none of which is empty.
bool SuitsOneDnn(const ConvolutionGeometry& geometry, const Roles& tensors);
// Sets the unknown tensor, bias included, while a OneDnnUse allows it.
void OneDnnConvolve(const ConvolutionPart& part, Role unknown);
// Adds to the unknown tensor. All three are dense.
void CompactConvolve(const ConvolutionGeometry& geometry, Role unknown, const Roles& tensors);

// Both engines leave batches of small images to this, which sets the unknown tensor, bias included.
// All three are dense.
bool SuitsAcrossSamples(const ConvolutionGeometry& geometry);
void ConvolveAcrossSamples(const ConvolutionPart& part, Role unknown);
inline constexpr int64_t kSamplesTogether = 8;

// Enough for every window and for the input itself.
inline int64_t PaddedSize(const Slide& slide) {
  return std::max(slide.padding + slide.input, (slide.output - 1) * slide.stride + slide.reach());
}

}  // namespace weft::ops
