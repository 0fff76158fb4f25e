// Convolutions by oneDNN.

// clang-format off
#include "core/ops/nn/onednn_api.h"
#include <dnnl.hpp>
// clang-format on

#include <unordered_map>
#include <vector>

#include "core/ops/elementwise.h"
#include "core/ops/nn/engines.h"
#include "core/ops/ops.h"
#include "core/ops/structure/geometry.h"

namespace weft::ops {
namespace {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;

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
  Dims strides, gaps, before, after;
  for (const Slide& slide : geometry.slides) {
    strides.push_back(slide.stride);
    gaps.push_back(slide.dilation - 1);
    before.push_back(slide.padding);
    // A band of rows has padding only where it touches an edge.
    const int64_t overhang = slide.Start(slide.output - 1) + slide.reach() - slide.input;
    const bool even = overhang <= slide.padding && slide.padding < overhang + slide.stride;
    after.push_back(even ? slide.padding : std::max<int64_t>(overhang, 0));
  }
  // Otherwise it would keep scratch memory for every thread that ever called it.
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::convolution_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, kDirect, x, w, bias, y, strides, gaps, before, after},
      attributes, Engine());
  if (unknown == kOutput) return forward;
  if (unknown == kInput) {
    return dnnl::convolution_backward_data::primitive_desc(
        {kDirect, x, w, y, strides, gaps, before, after}, attributes, Engine(), forward);
  }
  return dnnl::convolution_backward_weights::primitive_desc(
      {kDirect, x, w, y, strides, gaps, before, after}, attributes, Engine(), forward);
}

// oneDNN has the groups of a weight as a dimension of their own.
Dims DimsOf(ShapeView shape, int64_t groups) {
  Dims dims(shape.begin(), shape.end());
  if (groups > 1) {
    dims[0] /= groups;
    dims.insert(dims.begin(), groups);
  }
  return dims;
}

dnnl::memory MemoryOf(const Tensor& x, int64_t groups = 1) {
  const Dims dims = DimsOf(x.shape(), groups);
  const Shape own = x.is_contiguous() ? DenseStrides(x.shape()) : StridesOf(x);
  Dims strides(own.begin(), own.end());
  if (groups > 1) strides.insert(strides.begin(), dims[1] * own[0]);
  return {Layout(dims, dnnl::memory::data_type::f32, strides), Engine(), x.raw_data()};
}

void RunPrimitive(const ConvolutionPart& part, Role unknown) {
  // oneDNN's name for each role, by the role that is unknown.
  constexpr int kArguments[3][3] = {{DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST},
                                    {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
                                    {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
  const SingleThreaded single_threaded;
  const auto groups_of = [&](Role role) { return role == kWeight ? part.geometry.groups : 1; };
  std::array<Dims, 3> dims;
  for (const Role role : {kInput, kWeight, kOutput}) {
    dims[role] = DimsOf(part.geometry.ShapeOf(role), groups_of(role));
  }
  const dnnl::memory bias = part.bias.defined() ? MemoryOf(part.bias) : dnnl::memory();
  const dnnl::primitive_desc plan =
      Plan(part.geometry, unknown, dims, bias ? bias.get_desc() : Layout());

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
  if (bias) arguments[DNNL_ARG_BIAS] = bias;
  std::array<dnnl::memory, 3> given;
  for (const Role role : {kInput, kWeight, kOutput}) {
    const int argument = kArguments[unknown][role];
    const Layout layout = plan.query_md(dnnl::query::exec_arg_md, argument);
    given[role] = MemoryOf(part.tensors[role], groups_of(role));
    arguments[argument] = layout == given[role].get_desc() ? given[role] : allocate(layout);
    if (role != unknown) reorder(given[role], arguments[argument]);
  }
  dnnl::primitive(plan).execute(stream, arguments);
  dnnl::memory result = arguments[kArguments[unknown][unknown]];
  if (const Dims wanted = given[unknown].get_desc().dims(); wanted != dims[unknown]) {
    Dims corner(wanted.size(), 0);
    corner[2] = part.skipped_rows;
    result = {result.get_desc().submemory_desc(wanted, corner), Engine(), result.get_data_handle()};
  }
  reorder(result, given[unknown]);
  stream.wait();
}

// oneDNN fills its vectors with channels, which wastes most of each on the gradient of an image.
bool WantsInputByTaps(const ConvolutionGeometry& geometry, Role unknown) {
  return unknown == kInput && geometry.groups == 1 && geometry.inputs <= 4 &&
         geometry.slides.size() == 2;
}

// Adds to the plane `x` what each tap of one channel gives it from the output's `rows`.
void AddTaps(const Slide& down, const Slide& across, Interval rows, const float* taps, float* x) {
  const int64_t step = across.stride, area = (rows.end - rows.first) * across.output;
  for (int64_t tap = 0; tap < down.kernel * across.kernel; ++tap, taps += area) {
    const int64_t top = tap / across.kernel * down.dilation - down.padding;
    const int64_t left = tap % across.kernel * across.dilation - across.padding;
    const Interval inside = Inside(top, down.stride, rows.end, down.input);
    const auto [first, end] = Inside(left, step, across.output, across.input);
    for (int64_t row = std::max(rows.first, inside.first); row < inside.end; ++row) {
      const float* from = taps + (row - rows.first) * across.output;
      const int64_t start = (top + row * down.stride) * across.input + left;
#pragma GCC unroll 4
      for (int64_t i = first; i < end; ++i) x[start + i * step] += from[i];
    }
  }
}

// A matrix product gives what each tap passes back from each position, for a few rows at a time.
void InputByTaps(const ConvolutionPart& part) {
  constexpr int64_t kScratchElements = 1 << 16;
  const ConvolutionGeometry& geometry = part.geometry;
  const Slide &down = geometry.slides[0], &across = geometry.slides[1];
  const int64_t taps = down.kernel * across.kernel, all_taps = geometry.inputs * taps;
  const int64_t band =
      std::clamp<int64_t>(kScratchElements / all_taps / across.output, 1, down.output);
  const Tensor scratch = Tensor::Empty({all_taps, band, across.output});
  const Tensor weight = part.tensors[kWeight].Dense();
  const Matrix filters{weight.raw_data(), DType::kFloat32, geometry.outputs, all_taps, all_taps, 1};
  const Tensor& dy = part.tensors[kOutput];
  const int64_t plane_stride = dy.is_contiguous() ? down.output * across.output : dy.strides()[1];
  const Tensor sums = Zeros(geometry.ShapeOf(kInput));
  for (int64_t sample = 0; sample < geometry.batch; ++sample) {
    const Matrix planes{Narrowed(dy, 0, sample, 1).raw_data(), DType::kFloat32, geometry.outputs,
                        down.output * across.output,           plane_stride,    1};
    for (int64_t row = 0; row < down.output; row += band) {
      const Matrix given = planes.Columns(row * across.output, band * across.output);
      const int64_t area = given.columns;
      Gemm(filters.T(), given, 1, {scratch.raw_data(), DType::kFloat32, all_taps, area, area, 1},
           /*accumulate=*/false);
      for (int64_t channel = 0; channel < geometry.inputs; ++channel) {
        AddTaps(
            down, across, {row, std::min(row + band, down.output)},
            scratch.data<float>() + channel * taps * area,
            sums.data<float>() + (sample * geometry.inputs + channel) * down.input * across.input);
      }
    }
  }
  const Tensor& dx = part.tensors[kInput];
  CopyInto(dx, Narrowed(sums, 2, part.skipped_rows, dx.size(2)));
}

}  // namespace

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

void OneDnnConvolve(const ConvolutionPart& part, Role unknown) {
  NoteKernel({}, DType::kFloat32);
  if (WantsInputByTaps(part.geometry, unknown)) return InputByTaps(part);
  try {
    RunPrimitive(part, unknown);
  } catch (const dnnl::error& error) {
    Throw(Failure(Code::kInternal, "oneDNN could not convolve %s: %s",
                  Describe(part.tensors[kInput]), error.what()));
  }
}

}  // namespace weft::ops
