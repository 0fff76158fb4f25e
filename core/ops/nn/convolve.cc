#include "core/ops/nn/convolve.h"

#include <dnnl.hpp>
#include <unordered_map>
#include <vector>

#include "core/base/parallel.h"
#include "core/ops/elementwise.h"
#include "core/ops/nn/onednn.h"
#include "core/ops/ops.h"

namespace weft::ops {
namespace {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Pointers = std::array<char*, 3>;

int64_t Volume(const ConvolutionGeometry& geometry, int64_t Slide::*member) {
  int64_t volume = 1;
  for (const Slide& slide : geometry.slides) volume *= slide.*member;
  return volume;
}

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

template <class Element>
void PlainConvolve(const ConvolutionGeometry& geometry, Role unknown, const Pointers& data) {
  std::array<Slide, 3> slides;
  std::copy_backward(geometry.slides.begin(), geometry.slides.end(), slides.end());
  const auto plane = [&](Role role, int64_t index, int64_t Slide::*size) {
    return reinterpret_cast<Element*>(data[role]) + index * Volume(geometry, size);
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

// oneDNN counts in int32, and its kernels assume windows of ordinary proportions.
bool SuitsOneDnn(const ConvolutionGeometry& geometry, const Roles& tensors) {
  constexpr int64_t kMostElements = int64_t{1} << 28, kMostReach = 1 << 12;
  const auto ordinary = [](const Slide& slide) {
    const int64_t slack = slide.input + 2 * slide.padding - slide.reach();
    return slide.padding < slide.reach() && slide.reach() <= kMostReach &&
           slide.stride <= kMostReach && slide.dilation <= slide.input && slack >= 0 &&
           slack / slide.stride + 1 == slide.output;
  };
  return tensors[kInput].dtype() == DType::kFloat32 &&
         std::ranges::all_of(geometry.slides, ordinary) &&
         tensors[kInput].numel() / geometry.batch <= kMostElements &&
         tensors[kOutput].numel() / geometry.batch <= kMostElements &&
         tensors[kWeight].numel() <= kMostElements;
}

const dnnl::engine& Engine() {
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

// oneDNN's choice of kernel, and of a layout for each tensor.
dnnl::primitive_desc Plan(const ConvolutionGeometry& geometry, Role unknown,
                          const std::array<Dims, 3>& dims, const Layout& bias) {
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const auto any = [&](Role role) {
    return Layout(dims[role], dnnl::memory::data_type::f32, dnnl::memory::format_tag::any);
  };
  const Layout x = any(kInput), w = any(kWeight), y = any(kOutput);
  Dims strides, gaps, padding;
  for (const Slide& slide : geometry.slides) {
    strides.push_back(slide.stride);
    gaps.push_back(slide.dilation - 1);
    padding.push_back(slide.padding);
  }
  // Otherwise it would keep scratch memory for every thread that ever called it.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::convolution_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, kDirect, x, w, bias, y, strides, gaps, padding, padding},
      attributes, Engine());
  if (unknown == kOutput) return forward;
  if (unknown == kInput) {
    return dnnl::convolution_backward_data::primitive_desc(
        {kDirect, x, w, y, strides, gaps, padding, padding}, attributes, Engine(), forward);
  }
  return dnnl::convolution_backward_weights::primitive_desc(
      {kDirect, x, w, y, strides, gaps, padding, padding}, attributes, Engine(), forward);
}

Layout DenseLayout(const Dims& dims) {
  const Shape strides = DenseStrides(dims);
  return {dims, dnnl::memory::data_type::f32, Dims(strides.begin(), strides.end())};
}

void OneDnnConvolve(const ConvolutionGeometry& geometry, Role unknown, const Pointers& data,
                    const Tensor& bias) {
  // oneDNN's name for each role, by the role that is unknown.
  constexpr int kArguments[3][3] = {{DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
                                    {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
                                    {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
  const SingleThreaded single_threaded;
  std::array<Dims, 3> dims;
  for (const Role role : {kInput, kWeight, kOutput}) {
    const Shape shape = geometry.ShapeOf(role);
    dims[role].assign(shape.begin(), shape.end());
  }
  if (geometry.groups > 1) {
    dims[kWeight][0] = geometry.outputs;
    dims[kWeight].insert(dims[kWeight].begin(), geometry.groups);
  }
  const Layout bias_layout = bias.defined() ? DenseLayout({bias.numel()}) : Layout();
  const dnnl::primitive_desc plan = Plan(geometry, unknown, dims, bias_layout);

  dnnl::stream stream(Engine());
  std::vector<Tensor> buffers;
  const auto allocate = [&](const Layout& layout) {
    buffers.push_back(Tensor::Empty({static_cast<int64_t>(layout.get_size())}, DType::kUInt8));
    return dnnl::memory(layout, Engine(), buffers.back().raw_data());
  };
  const auto reorder = [&](dnnl::memory from, dnnl::memory to) {
    if (from != to) dnnl::reorder(from, to).execute(stream, from, to);
  };
  std::unordered_map<int, dnnl::memory> arguments;
  arguments[DNNL_ARG_SCRATCHPAD] = allocate(plan.scratchpad_desc());
  if (bias.defined())
    arguments[DNNL_ARG_BIAS] = dnnl::memory(bias_layout, Engine(), bias.raw_data());
  std::array<dnnl::memory, 3> dense;
  for (const Role role : {kInput, kWeight, kOutput}) {
    const int argument = kArguments[unknown][role];
    const Layout layout = plan.query_md(dnnl::query::exec_arg_md, argument);
    dense[role] = dnnl::memory(DenseLayout(dims[role]), Engine(), data[role]);
    arguments[argument] = layout == dense[role].get_desc() ? dense[role] : allocate(layout);
    if (role != unknown) reorder(dense[role], arguments[argument]);
  }
  dnnl::primitive(plan).execute(stream, arguments);
  reorder(arguments[kArguments[unknown][unknown]], dense[unknown]);
  stream.wait();
}

// How many parts the batch is cut into for threads. It follows from the shapes alone, so that
// rounding does too. Each part goes over the whole weight, so it needs enough positions to pay.
int64_t PartCount(const ConvolutionGeometry& geometry, const Tensor& weight) {
  constexpr int64_t kPartPositions = 2048, kMostParts = 32;
  constexpr double kThreadWork = 1 << 22;
  const int64_t positions = geometry.batch * Volume(geometry, &Slide::output);
  const double work = static_cast<double>(positions) * static_cast<double>(weight.numel());
  const int64_t most = std::clamp<int64_t>(positions / kPartPositions / 2 * 2, 2, kMostParts);
  return static_cast<int64_t>(
      std::clamp(work / kThreadWork, 1.0, static_cast<double>(std::min(most, geometry.batch))));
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

Tensor Convolve(const ConvolutionGeometry& geometry, Role unknown, Roles tensors,
                const Tensor& bias) {
  const DType dtype = ComputeType(tensors[unknown == kInput ? kWeight : kInput].dtype());
  for (const Role role : {kInput, kWeight, kOutput}) {
    tensors[role] = role == unknown ? Tensor::Empty(geometry.ShapeOf(role), dtype)
                                    : DenseAs(tensors[role], dtype);
  }
  const bool empty = std::ranges::any_of(tensors, [](const Tensor& x) { return x.numel() == 0; });
  const OneDnnUse use(
      {unknown, tensors[kInput].numel(), tensors[kWeight].numel(), tensors[kOutput].numel()});
  const bool use_onednn = !empty && use.allowed() && SuitsOneDnn(geometry, tensors);
  const int64_t parts = empty ? 0 : PartCount(geometry, tensors[kWeight]);
  // Each part then has a gradient of its own to write.
  const bool separate_weights = unknown == kWeight && parts > 1;
  if (separate_weights) tensors[kWeight] = Tensor::Empty({parts, tensors[kWeight].numel()}, dtype);
  const Tensor dense_bias = bias.defined() ? DenseAs(Detach(bias), dtype) : bias;
  if (!use_onednn) {
    Shape channels(1 + geometry.slides.size(), 1);
    channels[0] = geometry.groups * geometry.outputs;
    CopyInto(tensors[unknown], bias.defined() ? Reshape(dense_bias, channels) : Zeros({}, dtype));
  }
  ParallelFor(parts, 1, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      const int64_t sample = geometry.batch * i / parts;
      ConvolutionGeometry part = geometry;
      part.batch = geometry.batch * (i + 1) / parts - sample;
      const auto at = [&](Role role, int64_t index) {
        return tensors[role].raw_data() + tensors[role].nbytes() / tensors[role].size(0) * index;
      };
      const Pointers data = {at(kInput, sample), at(kWeight, separate_weights ? i : 0),
                             at(kOutput, sample)};
      if (!use_onednn) {
        // Integers are multiplied as unsigned, so they wrap.
        const auto plain = dtype == DType::kFloat32   ? PlainConvolve<float>
                           : dtype == DType::kFloat64 ? PlainConvolve<double>
                                                      : PlainConvolve<uint64_t>;
        plain(part, unknown, data);
        continue;
      }
      try {
        OneDnnConvolve(part, unknown, data, dense_bias);
      } catch (const dnnl::error& error) {
        Throw(Failure(Code::kInternal, "oneDNN could not convolve %s: %s",
                      Describe(tensors[kInput]), error.what()));
      }
    }
  });
  if (separate_weights) return Reshape(Sum(tensors[kWeight], {0}), geometry.ShapeOf(kWeight));
  return tensors[unknown];
}

}  // namespace weft::ops
