#include "core/ops/testing.h"

namespace weft {
namespace {

Tensor Weights(int64_t classes, const Tensor& like) {
  Generator generator(2);
  return To(Uniform({classes}, 0.5, 2, generator), like.dtype());
}

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(NnTest, HasTheProperties) {
  using enum Reduction;
  ExpectOperatorProperties({
      EXAMPLE(LogSoftmax(x[0], -1), {3, 37}),
      EXAMPLE(LogSoftmax(x[0], 0), {3, 2, 4}),
      EXAMPLE(LogSoftmax(x[0], 0), Shape{}),
      EXAMPLE(LogSoftmax(x[0], 1), {2, 0}),
      EXAMPLE(Softmax(x[0], -1), {3, 37}),
      EXAMPLE(Softmax(x[0], 1), {2, 3, 19}),
      EXAMPLE(Bmm(x[0], x[1]), {2, 3, 4}, {2, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {2, 1, 3, 4}, {3, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {4}, {3, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {2, 3, 4}, {4}),
      EXAMPLE(MseLoss(x[0], x[1]), {2, 3}, {3}),
      EXAMPLE(HuberLoss(x[0], x[1], kNone, 0.5), {19}, {19}),
      EXAMPLE(BinaryCrossEntropy(Sigmoid(x[0]), Sigmoid(x[1]), x[2], kSum), {2, 3}, {2, 3}, {3}),
      EXAMPLE(BinaryCrossEntropyWithLogits(x[0], x[1], x[2], x[3]), {2, 3}, {2, 3}, {2, 1}, {3}),
      EXAMPLE(LayerNorm(x[0], {19}, x[1], x[2]), {3, 19}, {19}, {19}),
      EXAMPLE(LayerNorm(x[0], {2, 3}), {2, 2, 3}),
      EXAMPLE(RmsNorm(x[0], {19}, x[1], 1e-3), {2, 19}, {19}),
      EXAMPLE(GroupNorm(x[0], 2, x[1], x[2]), {2, 4, 3}, {4}, {4}),
      EXAMPLE(BatchNorm(x[0], x[1], x[2], {}, {}, true), {3, 2, 4}, {2}, {2}),
      EXAMPLE(BatchNorm(x[0], x[1], {}, Weights(2, x[0]), Weights(2, x[0]), false), {3, 2}, {2}),
      EXAMPLE(Mm(x[0], x[1]), {3, 4}, {4, 5}),
      EXAMPLE(Mm(T(x[0]), T(x[1])), {4, 3}, {5, 4}),
      EXAMPLE(Mm(x[0], x[1]), {3, 1}, {1, 1}),
      EXAMPLE(Mm(Slice(x[0], 1, 1, 4), x[1]), {2, 5}, {3, 2}),
      EXAMPLE(Addmm(x[0], x[1], x[2], 0.5, -2), {3, 1}, {3, 4}, {4, 2}),
      EXAMPLE(Addmm(x[0], x[1], x[2], 0), {2}, {3, 4}, {4, 2}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {5, 3}, {4, 3}, {4}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {2, 5, 3}, {4, 3}, {5, 1}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {2, 2, 0}, {4, 0}, {4}),
      EXAMPLE(Linear(x[0], x[1]), {3}, {3}),
      EXAMPLE(NllLoss(x[0], Labels({6}, 3), Weights(3, x[0]), kMean, 1), {6, 3}),
      EXAMPLE(NllLoss(x[0], Labels({}, 3), {}, kNone), {3}),
      EXAMPLE(CrossEntropy(x[0], Labels({4}, 10)), {4, 10}),
      EXAMPLE(CrossEntropy(x[0], Labels({2, 4}, 3), {}, kNone, 0, 0.3), {2, 3, 4}),
      EXAMPLE(CrossEntropy(x[0], Labels({6}, 3), Weights(3, x[0]), kMean, 2, 0.1), {6, 3}),
      EXAMPLE(CrossEntropy(x[0], x[1], x[2], kSum, -100, 0.1), {2, 3, 2}, {2, 3, 2}, {3}),
  });
}

}  // namespace
}  // namespace weft
