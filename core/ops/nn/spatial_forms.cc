// Convolution and pooling in one and three dimensions, adaptive maxima, and convolution whose
// padding has a name.

#include <algorithm>

#include "core/ops/definition.h"
#include "core/ops/nn/sliding.h"
#include "core/ops/structure/geometry.h"

namespace weft {
namespace {

// `x` must be channels of `dims` dimensions, or a batch of those.
void ExpectSpatial(std::string_view op, const Tensor& x, int64_t dims) {
  ops::ExpectDefined(op, x);
  if (x.rank() != dims + 1 && x.rank() != dims + 2) {
    ops::Reject(op, "input %s must have %d or %d dimensions", Describe(x), dims + 1, dims + 2);
  }
}

Tensor ConvolveAny(std::string_view op, int64_t dims, const Tensor& x, const Tensor& weight,
                   const Tensor& bias, const ConvolutionOptions& options) {
  const ops::Timed timed(op, x, weight, bias);
  ExpectSpatial(op, x, dims);
  if (x.rank() == dims + 2) return Convolution(x, weight, bias, options);
  return Squeeze(Convolution(Unsqueeze(x, 0), weight, bias, options), 0);
}

auto Convolving(std::string_view op, int64_t dims) {
  return [=](const Tensor& x, const Tensor& weight, const OptionalTensor& bias, const Shape& stride,
             const Shape& padding, const Shape& dilation, int64_t groups) {
    return ConvolveAny(op, dims, x, weight, bias,
                       {stride, padding, dilation, /*transposed=*/false, {0}, groups});
  };
}

auto ConvolvingTransposed(std::string_view op, int64_t dims) {
  return [=](const Tensor& x, const Tensor& weight, const OptionalTensor& bias, const Shape& stride,
             const Shape& padding, const Shape& output_padding, int64_t groups,
             const Shape& dilation) {
    return ConvolveAny(op, dims, x, weight, bias,
                       {stride, padding, dilation, /*transposed=*/true, output_padding, groups});
  };
}

auto ConvolvingByName(std::string_view op, int64_t dims) {
  return [=](const Tensor& x, const Tensor& weight, const OptionalTensor& bias, const Shape& stride,
             std::string_view padding, const Shape& dilation, int64_t groups) {
    ConvolutionOptions options{.stride = stride, .dilation = dilation, .groups = groups};
    if (padding == "valid") return ConvolveAny(op, dims, x, weight, bias, options);
    if (padding != "same" || ops::PerDimension(op, "stride", stride, dims, 1) != Shape(dims, 1)) {
      ops::Reject(op,
                  "padding must be \"valid\", or \"same\" with a stride of 1, not \"%s\" with %s",
                  padding, ToString(stride));
    }
    if (weight.rank() != dims + 2)
      ops::Reject(op, "weight %s must have %d dimensions", Describe(weight), dims + 2);
    const Shape kernel = ops::PerDimension(op, "kernel size", weight.shape().last(dims), dims, 1);
    options.padding = ops::PerDimension(op, "dilation", dilation, dims, 1);
    // What the two sides cannot share goes at the end.
    Shape odd(2 * dims, 0);
    for (int64_t i = 0; i < dims; ++i) {
      const int64_t total = options.padding[i] * (kernel[i] - 1);
      options.padding[i] = total / 2;
      odd[2 * (dims - i) - 1] = total % 2;
    }
    return ConvolveAny(op, dims, odd == Shape(2 * dims, 0) ? x : ConstantPadNd(x, odd), weight,
                       bias, options);
  };
}

// A pooling window's numbers, one for each spatial dimension.
struct Pooling {
  Pooling(std::string_view op, const Tensor& x, int64_t dims, const Shape& any_kernel,
          const Shape& any_stride, const Shape& any_padding, const Shape& any_dilation)
      : kernel(ops::PerDimension(op, "kernel_size", any_kernel, dims, 1)),
        stride(any_stride.empty() ? kernel : ops::PerDimension(op, "stride", any_stride, dims, 1)),
        padding(ops::PerDimension(op, "padding", any_padding, dims, 0)),
        dilation(ops::PerDimension(op, "dilation", any_dilation, dims, 1)) {
    ExpectSpatial(op, x, dims);
  }

  Shape kernel;
  Shape stride;
  Shape padding;
  Shape dilation;
};

// A line is pooled as an image of one row.

Tensor MaxOfLines(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool ceil_mode) {
  const Pooling by("aten::max_pool1d", x, 1, kernel, stride, padding, dilation);
  return Squeeze(MaxPool2d(Unsqueeze(x, -2), {1, by.kernel[0]}, {1, by.stride[0]},
                           {0, by.padding[0]}, {1, by.dilation[0]}, ceil_mode),
                 -2);
}

ValuesAndIndices LocatedMaxOfLines(const Tensor& x, const Shape& kernel, const Shape& stride,
                                   const Shape& padding, const Shape& dilation, bool ceil_mode) {
  const Pooling by("aten::max_pool1d_with_indices", x, 1, kernel, stride, padding, dilation);
  const auto [maxima, indices] =
      MaxPool2dWithIndices(Unsqueeze(x, -2), {1, by.kernel[0]}, {1, by.stride[0]},
                           {0, by.padding[0]}, {1, by.dilation[0]}, ceil_mode);
  return {Squeeze(maxima, -2), Squeeze(indices, -2)};
}

Tensor MeanOfLines(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                   bool ceil_mode, bool count_include_pad) {
  const Pooling by("aten::avg_pool1d", x, 1, kernel, stride, padding, {1});
  return Squeeze(AvgPool2d(Unsqueeze(x, -2), {1, by.kernel[0]}, {1, by.stride[0]},
                           {0, by.padding[0]}, ceil_mode, count_include_pad),
                 -2);
}

Tensor AdaptiveMeanOfLines(const Tensor& x, const Shape& size) {
  constexpr std::string_view kOp = "aten::adaptive_avg_pool1d";
  const ops::Timed timed(kOp, x);
  ExpectSpatial(kOp, x, 1);
  return Squeeze(AdaptiveAvgPool2d(Unsqueeze(x, -2),
                                   {1, ops::PerDimension(kOp, "output_size", size, 1, 0)[0]}),
                 -2);
}

// A volume is pooled plane by plane, and then as an image with a row for each plane.

Tensor PlanesOf(const Tensor& volumes) { return Flatten(volumes, 0, -4); }
Tensor AsRows(const Tensor& planes) { return Unsqueeze(Flatten(planes, -2), 1); }
Tensor AsVolumes(const Tensor& rows, const Tensor& planes, const Tensor& x) {
  return Reshape(rows, ops::Spliced(x.shape(), x.rank() - 3, x.rank(),
                                    {rows.size(-2), planes.size(-2), planes.size(-1)}));
}
Shape InPlane(const Shape& three) { return {three[1], three[2]}; }

ValuesAndIndices LocatedMaxOfVolumes(const Tensor& x, const Shape& kernel, const Shape& stride,
                                     const Shape& padding, const Shape& dilation, bool ceil_mode) {
  const Pooling by("aten::max_pool3d", x, 3, kernel, stride, padding, dilation);
  const auto [planes, within] =
      MaxPool2dWithIndices(PlanesOf(x), InPlane(by.kernel), InPlane(by.stride), InPlane(by.padding),
                           InPlane(by.dilation), ceil_mode);
  const auto [rows, across] =
      MaxPool2dWithIndices(AsRows(planes), {by.kernel[0], 1}, {by.stride[0], 1}, {by.padding[0], 0},
                           {by.dilation[0], 1}, ceil_mode);
  const Tensor places =
      within + Reshape(Arange(0, x.size(-3), 1, {}, x.device()) * (x.size(-2) * x.size(-1)),
                       {x.size(-3), 1, 1});
  const Tensor indices = Reshape(Gather(Flatten(places, 1), 1, Flatten(across, 1)), across.shape());
  return {AsVolumes(rows, planes, x), AsVolumes(indices, planes, x)};
}

Tensor MeanOfVolumes(const Tensor& x, const Shape& kernel, const Shape& stride,
                     const Shape& padding, bool ceil_mode, bool count_include_pad,
                     std::optional<int64_t> divisor) {
  const Pooling by("aten::avg_pool3d", x, 3, kernel, stride, padding, {1});
  const Tensor planes =
      AvgPool2d(PlanesOf(x), InPlane(by.kernel), InPlane(by.stride), InPlane(by.padding), ceil_mode,
                count_include_pad, divisor ? std::optional<int64_t>(1) : std::nullopt);
  return AsVolumes(AvgPool2d(AsRows(planes), {by.kernel[0], 1}, {by.stride[0], 1},
                             {by.padding[0], 0}, ceil_mode, count_include_pad, divisor),
                   planes, x);
}

Tensor AdaptiveMeanOfVolumes(const Tensor& x, const Shape& any_size) {
  constexpr std::string_view kOp = "aten::adaptive_avg_pool3d";
  const ops::Timed timed(kOp, x);
  ExpectSpatial(kOp, x, 3);
  const Shape size = ops::PerDimension(kOp, "output_size", any_size, 3, 1);
  const Tensor planes = AdaptiveAvgPool2d(PlanesOf(x), InPlane(size));
  return AsVolumes(AdaptiveAvgPool2d(AsRows(planes), {size[0], size[1] * size[2]}), planes, x);
}

// The inputs of each output, as [outputs, inputs]. A window that is shorter repeats its last.
Tensor AdaptiveWindows(int64_t from, int64_t to) {
  const Tensor outputs = Unsqueeze(Arange(0, to), 1);
  const Tensor first = FloorDivide(outputs * from, to),
               last = FloorDivide((outputs + 1) * from - 1, to);
  return Minimum(first + Arange(0, ops::ScalarOf(Max(last - first)).As<int64_t>() + 1), last);
}

// From the last dimension on, so that of equal maxima the first in row-major order wins.
auto AdaptiveMaxima(std::string_view op, int64_t dims) {
  return [=](const Tensor& x, const Shape& any_size) {
    ExpectSpatial(op, x, dims);
    const Shape from = ops::PerDimension(op, "input size", x.shape().last(dims), dims, 1);
    const Shape to = ops::PerDimension(op, "output_size", any_size, dims, 1);
    Tensor maxima = x;
    Tensor indices = ExpandAs(
        Reshape(Arange(0, ops::Axis(from, 0, dims - 1).extent, 1, {}, x.device()), from), x);
    for (int64_t i = dims - 1, dim = x.rank() - 1; i >= 0; --i, --dim) {
      const Tensor windows = AdaptiveWindows(from[i], to[i]);
      const auto in_windows = [&](const Tensor& of) {
        return Unflatten(IndexSelect(of, dim, Flatten(windows)), dim, windows.shape());
      };
      const auto [values, winners] = Max(in_windows(maxima), dim + 1, /*keepdim=*/true);
      maxima = Squeeze(values, dim + 1);
      indices = Squeeze(Gather(in_windows(indices), dim + 1, winners), dim + 1);
    }
    return ValuesAndIndices(maxima, indices);
  };
}

}  // namespace

WEFT_OP(conv1d,
        "aten::conv1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] stride=[1], "
        "SymInt[1] padding=[0], SymInt[1] dilation=[1], SymInt groups=1) -> Tensor",
        Convolving("aten::conv1d", 1));
WEFT_OP(conv3d,
        "aten::conv3d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, 1, 1], "
        "SymInt[3] padding=[0, 0, 0], SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor",
        Convolving("aten::conv3d", 3));
WEFT_OP(conv1d_padding,
        "aten::conv1d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] "
        "stride=[1], str padding=\"valid\", SymInt[1] dilation=[1], SymInt groups=1) -> Tensor",
        ConvolvingByName("aten::conv1d", 1));
WEFT_OP(conv2d_padding,
        "aten::conv2d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[2] stride=[1, "
        "1], str padding=\"valid\", SymInt[2] dilation=[1, 1], SymInt groups=1) -> Tensor",
        ConvolvingByName("aten::conv2d", 2));
WEFT_OP(conv3d_padding,
        "aten::conv3d.padding(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] stride=[1, "
        "1, 1], str padding=\"valid\", SymInt[3] dilation=[1, 1, 1], SymInt groups=1) -> Tensor",
        ConvolvingByName("aten::conv3d", 3));
WEFT_OP(conv_transpose1d,
        "aten::conv_transpose1d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[1] "
        "stride=[1], SymInt[1] padding=[0], SymInt[1] output_padding=[0], SymInt groups=1, "
        "SymInt[1] dilation=[1]) -> Tensor",
        ConvolvingTransposed("aten::conv_transpose1d", 1));
WEFT_OP(conv_transpose3d_input,
        "aten::conv_transpose3d.input(Tensor input, Tensor weight, Tensor? bias=None, SymInt[3] "
        "stride=[1, 1, 1], SymInt[3] padding=[0, 0, 0], SymInt[3] output_padding=[0, 0, 0], SymInt "
        "groups=1, SymInt[3] dilation=[1, 1, 1]) -> Tensor",
        ConvolvingTransposed("aten::conv_transpose3d", 3));

WEFT_OP(max_pool1d,
        "aten::max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], "
        "int[1] dilation=[1], bool ceil_mode=False) -> Tensor",
        MaxOfLines);
WEFT_OP(max_pool1d_with_indices,
        "aten::max_pool1d_with_indices(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] "
        "padding=[0], int[1] dilation=[1], bool ceil_mode=False) -> (Tensor, Tensor)",
        LocatedMaxOfLines);
WEFT_OP(avg_pool1d,
        "aten::avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], "
        "bool ceil_mode=False, bool count_include_pad=True) -> Tensor",
        MeanOfLines);
WEFT_OP(adaptive_avg_pool1d, "aten::adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor",
        AdaptiveMeanOfLines);

WEFT_OP(
    max_pool3d,
    "aten::max_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] "
    "dilation=1, bool ceil_mode=False) -> Tensor",
    +[](const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
        const Shape& dilation, bool ceil_mode) {
      return std::get<0>(LocatedMaxOfVolumes(x, kernel, stride, padding, dilation, ceil_mode));
    });
WEFT_OP(max_pool3d_with_indices,
        "aten::max_pool3d_with_indices(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] "
        "padding=0, int[3] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
        LocatedMaxOfVolumes);
WEFT_OP(avg_pool3d,
        "aten::avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, "
        "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
        MeanOfVolumes);
WEFT_OP(adaptive_avg_pool3d,
        "aten::adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor",
        AdaptiveMeanOfVolumes);
WEFT_OP(raw_adaptive_avg_pool3d,
        "aten::_adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor",
        AdaptiveMeanOfVolumes);

WEFT_OP(adaptive_max_pool1d,
        "aten::adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, Tensor)",
        AdaptiveMaxima("aten::adaptive_max_pool1d", 1));
WEFT_OP(adaptive_max_pool2d,
        "aten::adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)",
        AdaptiveMaxima("aten::adaptive_max_pool2d", 2));
WEFT_OP(adaptive_max_pool3d,
        "aten::adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)",
        AdaptiveMaxima("aten::adaptive_max_pool3d", 3));

}  // namespace weft
