#include "core/ops/nn/convolve.h"

#include <concepts>
#include <optional>
#include <type_traits>

#include "core/base/parallel.h"
#include "core/ops/device/products.h"
#include "core/ops/elementwise.h"
#include "core/ops/nn/engines.h"
#include "core/ops/nn/onednn.h"
#include "core/ops/ops.h"
#include "core/ops/structure/geometry.h"

namespace weft::ops {
namespace {

// Adds the products of one input channel and one output channel to whichever is unknown.
template <class Element>
void ConvolvePlanes(const std::array<Slide, 3>& slides, Role unknown, Element* x, Element* w,
                    Element* y) {
  const auto& [deep, down, across] = slides;
  const auto outputs_of = [](const Slide& slide, int64_t tap) {
    return Inside(tap * slide.dilation - slide.padding, slide.stride, slide.output, slide.input);
  };
  const int64_t step = across.stride;
  for (int64_t tap = 0; tap < deep.kernel * down.kernel * across.kernel; ++tap) {
    const int64_t a = tap / across.kernel / down.kernel, b = tap / across.kernel % down.kernel;
    const int64_t c = tap % across.kernel;
    const Interval layers = outputs_of(deep, a), rows = outputs_of(down, b);
    const auto [first, end] = outputs_of(across, c);
    if (first == end) continue;
    for (int64_t layer = layers.first; layer < layers.end; ++layer) {
      for (int64_t row = rows.first; row < rows.end; ++row) {
        const int64_t line = (deep.Start(layer) + a * deep.dilation) * down.input +
                             down.Start(row) + b * down.dilation;
        Element* in = x + line * across.input + (across.Start(first) + c * across.dilation);
        Element* out = y + (layer * down.output + row) * across.output + first;
        for (int64_t i = 0; i < end - first; ++i) {
          if (unknown == kOutput) out[i] += w[tap] * in[i * step];
          if (unknown == kInput) in[i * step] += w[tap] * out[i];
          if (unknown == kWeight) w[tap] += in[i * step] * out[i];
        }
      }
    }
  }
}

// The tensors are dense.
template <class Element>
void PlainConvolve(const ConvolutionGeometry& geometry, Role unknown, const Roles& tensors) {
  std::array<Slide, 3> slides;
  std::copy_backward(geometry.slides.begin(), geometry.slides.end(), slides.end());
  const auto plane = [&](Role role, int64_t index, int64_t Slide::*size) {
    return reinterpret_cast<Element*>(tensors[role].raw_data()) + index * geometry.Volume(size);
  };
  const int64_t inputs = geometry.inputs, outputs = geometry.outputs;
  for (int64_t group = 0; group < geometry.batch * geometry.groups; ++group) {
    for (int64_t out = 0; out < outputs; ++out) {
      for (int64_t in = 0; in < inputs; ++in) {
        const int64_t filter = (group % geometry.groups * outputs + out) * inputs + in;
        ConvolvePlanes(slides, unknown, plane(kInput, group * inputs + in, &Slide::input),
                       plane(kWeight, filter, &Slide::kernel),
                       plane(kOutput, group * outputs + out, &Slide::output));
      }
    }
  }
}

// Only the first adds to the unknown tensor, and only oneDNN takes parts that are not dense.
enum class Way : uint8_t { kPlain, kAcrossSamples, kOneDnn };

Way ChooseWay(const ConvolutionGeometry& geometry, const Roles& tensors) {
  // In multiplications, which then take less time than oneDNN does to begin.
  constexpr int64_t kLittleWork = 1 << 19;
  if (tensors[kInput].dtype() != DType::kFloat32) return Way::kPlain;
  if (SuitsAcrossSamples(geometry)) return Way::kAcrossSamples;
  if (geometry.groups == 1 && geometry.Positions() <= kLittleWork / tensors[kWeight].numel())
    return Way::kPlain;
  return PrefersOneDnn() && SuitsOneDnn(geometry, tensors) ? Way::kOneDnn : Way::kPlain;
}

ConvolutionCut CutFor(Way way, const ConvolutionGeometry& geometry, Role unknown) {
  return way == Way::kAcrossSamples ? CutIntoBlocks(geometry, unknown, kSamplesTogether)
                                    : ChooseCut(geometry, unknown, way == Way::kOneDnn);
}

void ConvolvePart(const ConvolutionPart& part, Role unknown, Way way) {
  const auto convolve = [&]<class Element>(Element) {
    if constexpr (std::same_as<Element, float>) {
      if (way == Way::kAcrossSamples) return ConvolveAcrossSamples(part, unknown);
      if (selected::kOneDnn && way == Way::kOneDnn) return OneDnnConvolve(part, unknown);
      CompactConvolve(part.geometry, unknown, part.tensors);
    } else {
      // Integers are multiplied as unsigned, so they wrap.
      using Wrapping = std::conditional_t<std::integral<Element>, uint64_t, Element>;
      PlainConvolve<Wrapping>(part.geometry, unknown, part.tensors);
    }
  };
  WithComputeType(part.tensors[unknown].dtype(), convolve, "Convolve");
}

}  // namespace

Shape ConvolutionGeometry::ShapeOf(Role role) const {
  Shape shape = role == kWeight ? Shape{groups * outputs, inputs}
                                : Shape{batch, groups * (role == kInput ? inputs : outputs)};
  for (const Slide& slide : slides) {
    shape.push_back(role == kInput ? slide.input : role == kWeight ? slide.kernel : slide.output);
  }
  return shape;
}

int64_t ConvolutionGeometry::Volume(int64_t Slide::*member) const {
  int64_t volume = 1;
  for (const Slide& slide : slides) volume *= slide.*member;
  return volume;
}

Tensor Convolve(const ConvolutionGeometry& geometry, Role unknown, Roles tensors,
                const Tensor& bias) {
  const Tensor known = tensors[unknown == kInput ? kWeight : kInput];
  const DType dtype = ComputeType(known.dtype());
  for (const Tensor& other : {tensors[unknown == kOutput ? kWeight : kOutput], bias})
    ExpectSameDevice("aten::convolution", known, other);
  for (const Role role : {kInput, kWeight, kOutput}) {
    tensors[role] = role == unknown ? Tensor::Empty(geometry.ShapeOf(role), dtype, known.device())
                                    : DenseAs(tensors[role], dtype);
  }
  const bool empty = std::ranges::any_of(tensors, [](const Tensor& x) { return x.numel() == 0; });
  const Tensor dense_bias = bias.defined() ? DenseAs(Detach(bias), dtype) : bias;
  const auto channel_bias = [&] {
    Shape channels(1 + geometry.slides.size(), 1);
    channels[0] = geometry.groups * geometry.outputs;
    return Reshape(dense_bias, channels);
  };
  if (OnDevice(known)) {
    empty ? CopyInto(tensors[unknown], 0) : DeviceConvolve(geometry, unknown, tensors);
    return bias.defined() ? AddInPlace(tensors[unknown], channel_bias()) : tensors[unknown];
  }
  Way way = empty ? Way::kPlain : ChooseWay(geometry, tensors);
  std::optional<OneDnnUse> use;
  if (selected::kOneDnn && way == Way::kOneDnn) {
    use.emplace(std::initializer_list<int64_t>{unknown, tensors[kInput].numel(),
                                               tensors[kWeight].numel(), tensors[kOutput].numel()});
    if (!use->allowed()) way = Way::kPlain;
  }
  const ConvolutionCut cut = empty ? ConvolutionCut() : CutFor(way, geometry, unknown);
  // Each part then has a gradient of its own to write.
  const bool separate_weights = unknown == kWeight && cut.parts > 1 && cut.shares_weight();
  if (separate_weights) {
    tensors[kWeight] = Tensor::Empty(Spliced(tensors[kWeight].shape(), 0, 0, {cut.parts}), dtype);
  }
  if (way == Way::kPlain)
    CopyInto(tensors[unknown], bias.defined() ? channel_bias() : Zeros({}, dtype));
  ParallelFor(cut.parts, 1, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      ConvolutionPart whole{geometry, tensors, dense_bias};
      if (separate_weights) whole.tensors[kWeight] = SliceAt(tensors[kWeight], 0, i);
      ConvolvePart(PartOf(std::move(whole), unknown, cut, i), unknown, way);
    }
  });
  return separate_weights ? Sum(tensors[kWeight], {0}) : tensors[unknown];
}

}  // namespace weft::ops
