#pragma once

// The layers and losses of neural networks.

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/ops/operand.h"

namespace weft {

// The numbers are those of an ATen schema.
enum class Reduction : uint8_t { kNone = 0, kMean = 1, kSum = 2 };

// Matrix products.

Tensor Mm(const Tensor& a, const Tensor& b);
// beta * addend + alpha * Mm(a, b).
Tensor Addmm(const Tensor& addend, const Tensor& a, const Tensor& b, Scalar beta = 1,
             Scalar alpha = 1);
// A product for each element of the first of three dimensions.
Tensor Bmm(const Tensor& a, const Tensor& b);
Tensor Baddbmm(const Tensor& addend, const Tensor& a, const Tensor& b, Scalar beta = 1,
               Scalar alpha = 1);
// Multiplies the last two dimensions, or vectors, and broadcasts the others.
Tensor Matmul(const Tensor& a, const Tensor& b);
// `x` is [..., in], `weight` [out, in] and `bias` [out].
Tensor Linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});
// As in "bij,bjk->bik". The operands are multiplied from left to right.
Tensor Einsum(std::string_view equation, absl::Span<const Tensor> operands);
Tensor CosineSimilarity(const Tensor& a, const Tensor& b, int64_t dim = 1, double eps = 1e-8);

// Convolutions. `x` is [batch, in, ...] with one to three spatial dimensions, and `weight` is
// [out, in / groups, ...] or, if transposed, [in, out / groups, ...]. A list of one number stands
// for that number in every spatial dimension, in pooling too.

struct ConvolutionOptions {
  Shape stride = {1};
  Shape padding = {0};
  Shape dilation = {1};
  bool transposed = false;
  // Added to the size of a transposed convolution's result.
  Shape output_padding = {0};
  int64_t groups = 1;
};
Tensor Convolution(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                   const ConvolutionOptions& options = {});
// These two also take an `x` with no batch dimension.
Tensor Conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const Shape& stride = {1}, const Shape& padding = {0}, const Shape& dilation = {1},
              int64_t groups = 1);
Tensor ConvTranspose2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
                       const Shape& stride = {1}, const Shape& padding = {0},
                       const Shape& output_padding = {0}, int64_t groups = 1,
                       const Shape& dilation = {1});

// Pooling of [batch, channels, height, width], where the batch is optional. The stride is by
// default the kernel's size.

Tensor MaxPool2d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                 const Shape& padding = {0}, const Shape& dilation = {1}, bool ceil_mode = false);
// The maxima, and the position of each in its flattened plane.
std::tuple<Tensor, Tensor> MaxPool2dWithIndices(const Tensor& x, const Shape& kernel,
                                                const Shape& stride = {},
                                                const Shape& padding = {0},
                                                const Shape& dilation = {1},
                                                bool ceil_mode = false);
Tensor AvgPool2d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                 const Shape& padding = {0}, bool ceil_mode = false, bool count_include_pad = true,
                 std::optional<int64_t> divisor = {});
Tensor AdaptiveAvgPool2d(const Tensor& x, const Shape& size);
// Takes a batch, and either `size` or `scales`.
Tensor UpsampleNearest2d(const Tensor& x, const std::optional<Shape>& size,
                         const std::optional<std::vector<double>>& scales = {});

enum class ResizeMode : uint8_t { kNearest, kNearestExact, kLinear, kCubic };

struct ResizeOptions {
  // One or the other, with a number for each spatial dimension.
  std::optional<Shape> size;
  std::optional<std::vector<double>> scales;
  ResizeMode mode = ResizeMode::kNearest;
  // Whether the centres of the corner pixels stay in place, instead of their outer edges.
  bool align_corners = false;
  bool antialias = false;
};
// All of ATen's upsample operators. `x` is [batch, channels, ...].
Tensor Interpolate(const Tensor& x, const ResizeOptions& options);

// Normalisation. The native forms also give the mean and the reciprocal of the standard deviation,
// which have no gradient.

// Over the last dimensions, which have `shape`, as `weight` and `bias` do.
Tensor LayerNorm(const Tensor& x, const Shape& shape, const Tensor& weight = {},
                 const Tensor& bias = {}, double eps = 1e-5);
std::tuple<Tensor, Tensor, Tensor> NativeLayerNorm(const Tensor& x, const Shape& shape,
                                                   const Tensor& weight = {},
                                                   const Tensor& bias = {}, double eps = 1e-5);
Tensor RmsNorm(const Tensor& x, const Shape& shape, const Tensor& weight = {},
               std::optional<double> eps = {});
// In the rest `x` is [batch, channels, ...], and the other tensors are [channels].
Tensor GroupNorm(const Tensor& x, int64_t groups, const Tensor& weight = {},
                 const Tensor& bias = {}, double eps = 1e-5);
std::tuple<Tensor, Tensor, Tensor> NativeGroupNorm(const Tensor& x, int64_t groups,
                                                   const Tensor& weight = {},
                                                   const Tensor& bias = {}, double eps = 1e-5);
// In training it uses the batch's statistics, and updates the running ones if they are defined.
Tensor BatchNorm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                 const Tensor& running_mean, const Tensor& running_var, bool training,
                 double momentum = 0.1, double eps = 1e-5);
// The same with the statistics of each sample.
Tensor InstanceNorm(const Tensor& x, const Tensor& weight = {}, const Tensor& bias = {},
                    const Tensor& running_mean = {}, const Tensor& running_var = {},
                    bool training = true, double momentum = 0.1, double eps = 1e-5);

// Recurrent layers.

enum class RecurrentCell : uint8_t { kTanh, kRelu, kGru, kLstm };

struct RecurrentOptions {
  RecurrentCell cell = RecurrentCell::kLstm;
  bool has_biases = true;
  int64_t layers = 1;
  // Between layers, in training.
  double dropout = 0;
  bool train = false;
  bool bidirectional = false;
  bool batch_first = false;
};
// The outputs for `x`, which is [steps, batch, features], and then the last of each state. A state
// is [layers * directions, batch, units], and an LSTM has two. `parameters` are in the order of
// those of torch.nn's module.
std::vector<Tensor> Recurrent(const Tensor& x, absl::Span<const Tensor> initial,
                              absl::Span<const Tensor> parameters,
                              const RecurrentOptions& options = {});

// Attention.

struct AttentionOptions {
  // Bools that say which keys each query sees, or numbers to add to the scores.
  Tensor mask;
  double dropout = 0;
  // Whether query i sees only the keys up to i.
  bool causal = false;
  // By default, one over the square root of the number of features.
  std::optional<double> scale;
  // Whether each head of keys and values may serve several adjacent heads of queries.
  bool grouped_queries = false;
};
// The three are [..., length, features]. A query that sees no key gives zeros.
Tensor ScaledDotProductAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                 const AttentionOptions& options = {});

// Activations.

Tensor Softmax(const Tensor& x, int64_t dim, std::optional<DType> dtype = {});
Tensor LogSoftmax(const Tensor& x, int64_t dim, std::optional<DType> dtype = {});

// Losses of each element. Weights broadcast.

Tensor MseLoss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::kMean);
// Half the squared error up to `delta`, and linear beyond it.
Tensor HuberLoss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::kMean,
                 double delta = 1);
Tensor L1Loss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::kMean);
// HuberLoss() over `beta`.
Tensor SmoothL1Loss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::kMean,
                    double beta = 1);
Tensor KlDiv(const Tensor& log_probabilities, const Tensor& target,
             Reduction reduction = Reduction::kMean, bool log_target = false);
Tensor BinaryCrossEntropy(const Tensor& probabilities, const Tensor& target,
                          const Tensor& weight = {}, Reduction reduction = Reduction::kMean);
Tensor BinaryCrossEntropyWithLogits(const Tensor& logits, const Tensor& target,
                                    const Tensor& weight = {}, const Tensor& positive_weight = {},
                                    Reduction reduction = Reduction::kMean);

// Losses over classes. `weight` has one element for each class.

// `log_probabilities` is [batch, classes] or [classes], and `target` holds class indices.
Tensor NllLoss(const Tensor& log_probabilities, const Tensor& target, const Tensor& weight = {},
               Reduction reduction = Reduction::kMean, int64_t ignore_index = -100);
// `logits` is [batch, classes, ...] or [classes]. `target` holds class indices or, if it has the
// shape of `logits`, probabilities.
Tensor CrossEntropyLoss(const Tensor& logits, const Tensor& target, const Tensor& weight = {},
                        Reduction reduction = Reduction::kMean, int64_t ignore_index = -100,
                        double label_smoothing = 0);

}  // namespace weft
