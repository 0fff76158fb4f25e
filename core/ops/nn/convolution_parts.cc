#include "core/ops/nn/convolution_parts.h"

#include <algorithm>
#include <bit>

#include "core/ops/structure/geometry.h"

namespace weft::ops {
namespace {

using Along = ConvolutionCut::Along;

// The most channels that oneDNN keeps in a vector. Cuts fall between vectors.
constexpr int64_t kChannelBlock = 16;

int64_t CutChannels(const ConvolutionGeometry& geometry, Role unknown) {
  return unknown == kInput ? geometry.inputs : geometry.outputs;
}

int64_t GroupBlock(const ConvolutionGeometry& geometry) {
  return geometry.inputs == 1 && geometry.outputs == 1 ? kChannelBlock : 1;
}

// Part `index` of `count` things, in whole blocks but for the last part.
Interval Share(int64_t count, int64_t block, int64_t parts, int64_t index) {
  const auto bound = [&](int64_t i) {
    return i == parts ? count : count / block * i / parts * block;
  };
  return {bound(index), bound(index + 1)};
}

void Narrow(Tensor& x, int64_t dim, Interval range, int64_t scale = 1) {
  if (x.defined()) x = Narrowed(x, dim, range.first * scale, (range.end - range.first) * scale);
}

void NarrowToRows(ConvolutionPart& part, Role unknown, int64_t parts, int64_t index) {
  Slide& slide = part.geometry.slides[0];
  Interval outputs = Share(slide.output, 1, parts, index);
  // The rows of the input from where these windows start to where the next part's do.
  const Interval own = {std::max<int64_t>(slide.Start(outputs.first), 0),
                        index + 1 < parts ? slide.Start(outputs.end) : slide.input};
  if (unknown == kInput) {
    outputs.first = std::max<int64_t>(outputs.first - (slide.reach() - 1) / slide.stride, 0);
  }
  const int64_t start = slide.Start(outputs.first);
  const Interval inputs = {
      std::max<int64_t>(start, 0),
      std::clamp(slide.Start(outputs.end - 1) + slide.reach(), own.end, slide.input)};
  Narrow(part.tensors[kInput], 2, unknown == kInput ? own : inputs);
  Narrow(part.tensors[kOutput], 2, outputs);
  if (unknown == kInput) part.skipped_rows = own.first - inputs.first;
  slide.input = inputs.end - inputs.first;
  slide.output = outputs.end - outputs.first;
  slide.padding = inputs.first - start;
}

}  // namespace

ConvolutionCut ChooseCut(const ConvolutionGeometry& geometry, Role unknown, bool strided) {
  // Work is counted in multiplications. Rearranging an element costs about as much as kMove do.
  constexpr double kThreadWork = 1 << 22, kMove = 8;
  constexpr int64_t kMostParts = 32, kPartPositions = 2048, kPartChannels = 128;
  const auto size_of = [&](Role role) {
    double size = 1;
    for (const int64_t each : geometry.ShapeOf(role)) size *= static_cast<double>(each);
    return size;
  };
  const int64_t positions = geometry.Positions();
  const double work = static_cast<double>(positions) * size_of(kWeight) +
                      kMove * (size_of(kInput) + size_of(kOutput));
  const auto worthwhile =
      static_cast<int64_t>(std::clamp<double>(work / kThreadWork, 1, kMostParts));
  // Every part goes over the whole of the tensor that the cut misses, so more than two need to be
  // `ample` in size. A power of two comes out even on most numbers of threads.
  const auto cut = [&](Along along, int64_t possible, int64_t ample) {
    const uint64_t parts =
        std::clamp<int64_t>(std::min(possible, std::max<int64_t>(ample, 2)), 1, worthwhile);
    return ConvolutionCut{along, static_cast<int64_t>(std::bit_floor(parts))};
  };

  ConvolutionCut best = cut(Along::kSamples, geometry.batch, positions / kPartPositions);
  if (!strided) return best;
  const bool few_samples = geometry.batch < 8 && geometry.batch % 2 == 1;
  if (geometry.groups > 1) {
    const ConvolutionCut groups =
        cut(Along::kGroups, geometry.groups / GroupBlock(geometry), kMostParts);
    if (few_samples && groups.parts > 1) return groups;
  } else {
    const int64_t count = CutChannels(geometry, unknown);
    const ConvolutionCut channels =
        cut(Along::kChannels, count / kChannelBlock, count / kPartChannels);
    // A band's neighbours repeat some of its work on the gradient of the input.
    const bool banding_wastes = few_samples && unknown == kInput && geometry.slides[0].reach() > 1;
    if (channels.parts > 1 &&
        (banding_wastes || size_of(kWeight) > size_of(unknown == kInput ? kOutput : kInput))) {
      return channels;
    }
  }
  if (few_samples) {
    // Each band then has windows that are clear of the padding.
    const Slide& slide = geometry.slides[0];
    const ConvolutionCut rows =
        cut(Along::kRows, slide.output / (2 * slide.reach()), positions / kPartPositions);
    if (rows.parts >= best.parts && rows.parts > 1) best = rows;
  }
  return best;
}

ConvolutionCut CutIntoBlocks(const ConvolutionGeometry& geometry, Role unknown, int64_t block) {
  constexpr int64_t kWorthTwoParts = 1 << 19;
  const int64_t weights =
      geometry.groups * geometry.outputs * geometry.inputs * geometry.Volume(&Slide::kernel);
  const int64_t most = std::max<int64_t>(ChooseCut(geometry, unknown, /*strided=*/false).parts,
                                         geometry.Positions() >= kWorthTwoParts / weights ? 2 : 1);
  return {Along::kSamples, std::clamp<int64_t>(geometry.batch / block, 1, most), block};
}

ConvolutionPart PartOf(ConvolutionPart whole, Role unknown, const ConvolutionCut& cut,
                       int64_t index) {
  if (cut.parts == 1) return whole;
  ConvolutionGeometry& geometry = whole.geometry;
  auto& [x, weight, y] = whole.tensors;
  const auto take = [&](int64_t& count, int64_t block) {
    const Interval share = Share(count, block, cut.parts, index);
    count = share.end - share.first;
    return share;
  };
  const auto narrow_outputs = [&](Interval range, int64_t scale) {
    Narrow(whole.tensors[kWeight], 0, range, scale);
    Narrow(whole.tensors[kOutput], 1, range, scale);
    Narrow(whole.bias, 0, range, scale);
  };
  if (cut.along == Along::kSamples) {
    const Interval samples = take(geometry.batch, cut.block);
    Narrow(x, 0, samples);
    Narrow(y, 0, samples);
  } else if (cut.along == Along::kRows) {
    NarrowToRows(whole, unknown, cut.parts, index);
  } else if (cut.along == Along::kGroups) {
    const Interval groups = take(geometry.groups, GroupBlock(geometry));
    Narrow(x, 1, groups, geometry.inputs);
    narrow_outputs(groups, geometry.outputs);
  } else if (unknown == kInput) {
    const Interval channels = take(geometry.inputs, kChannelBlock);
    Narrow(x, 1, channels);
    Narrow(weight, 1, channels);
  } else {
    narrow_outputs(take(geometry.outputs, kChannelBlock), 1);
  }
  return whole;
}

}  // namespace weft::ops
