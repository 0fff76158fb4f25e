#pragma once

// How a convolution is cut up for threads. It follows from the shapes alone, so that rounding does
// too.

#include <cstdint>

#include "core/ops/nn/convolve.h"

namespace weft::ops {

struct ConvolutionCut {
  // Rows are the first spatial dimension, and channels are those of the unknown tensor.
  enum class Along : uint8_t { kSamples, kRows, kGroups, kChannels };

  bool shares_weight() const { return along == Along::kSamples || along == Along::kRows; }

  Along along = Along::kSamples;
  int64_t parts = 0;
  // Samples stay together in this many.
  int64_t block = 1;
};

// No tensor is empty. Unless `strided`, dense tensors have dense parts.
ConvolutionCut ChooseCut(const ConvolutionGeometry& geometry, Role unknown, bool strided);
// For an engine that takes `block` samples at a time, and whose parts cost nothing to begin.
ConvolutionCut CutIntoBlocks(const ConvolutionGeometry& geometry, Role unknown, int64_t block);

// A convolution of its own, on views of the tensors.
struct ConvolutionPart {
  ConvolutionGeometry geometry;
  Roles tensors;
  Tensor bias;
  // The gradient of a band of the input comes with incomplete rows around it. Its tensor leaves
  // those out, and starts this many rows into what `geometry` describes.
  int64_t skipped_rows = 0;
};

ConvolutionPart PartOf(ConvolutionPart whole, Role unknown, const ConvolutionCut& cut,
                       int64_t index);

}  // namespace weft::ops
