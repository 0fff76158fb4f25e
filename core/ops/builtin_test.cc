// The operators that no reference case covers, called by name as the bindings do.

#include <cmath>

#include "core/ops/invoke.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

void ExpectMoments(const Tensor& x, double mean, double variance) {
  const Tensor wide = To(x, DType::kFloat64);
  EXPECT_NEAR(Mean(wide).Item(), mean, 0.03 * std::sqrt(variance));
  EXPECT_NEAR(Var(wide).Item(), variance, 0.05 * variance);
}

TEST(ByNameTest, InvokeChoosesAnOverloadAndConvertsTheResult) {
  const Tensor x = Vector({1, 5});
  EXPECT_THAT(Doubles(Invoke("aten::cumsum", x, Kw("dim", 0))), ElementsAre(1, 6));
  EXPECT_EQ(Invoke("aten::max", x).Item(), 5);
  EXPECT_EQ(std::get<1>(Invoke<std::tuple<Tensor, Tensor>>("aten::max.dim", x, 0)).Item(), 1);
  WEFT_EXPECT_ERROR(Invoke("aten::absent", x), kNotFound, "aten::absent");
  WEFT_EXPECT_ERROR(Invoke("aten::cumsum", x, "first"), kInvalidArgument, "aten::cumsum", "str");
  WEFT_EXPECT_ERROR(Invoke<int>("aten::neg", x), kInvalidArgument, "int", "Tensor");
}

TEST(ByNameTest, RandomOperators) {
  const Shape shape = {100, 400};
  Invoke<Value>("aten::manual_seed", 7);
  const Tensor first = Invoke("aten::randn", shape);
  Invoke<Value>("aten::manual_seed", 7);
  EXPECT_EQ(Doubles(Invoke("aten::randn", shape)), Doubles(first));
  ExpectMoments(Invoke("aten::uniform_", Zeros(shape), Kw("from", -1), Kw("to", 5)), 2, 3);
  ExpectMoments(Invoke("aten::normal_", Zeros(shape), Kw("mean", 1), Kw("std", 3)), 1, 9);
  ExpectMoments(Invoke("aten::randint", 5, shape), 2, 2);
  ExpectMoments(Invoke("aten::randint", -5, 0, shape, Kw("dtype", DType::kInt8)), -3, 2);
  ExpectMoments(Invoke("aten::bernoulli", Full(shape, 0.25)), 0.25, 0.1875);
  ExpectMoments(Invoke("aten::multinomial", Vector({3, 0, 1}), 40000, true), 0.5, 0.75);
  EXPECT_THAT(Doubles(Invoke("aten::multinomial", Vector({3, 0, 1}), 2)),
              UnorderedElementsAre(0, 2));
  EXPECT_THAT(Doubles(Invoke("aten::randperm", 3)), UnorderedElementsAre(0, 1, 2));
  WEFT_EXPECT_ERROR(Invoke("aten::randint", 300, shape, Kw("dtype", DType::kUInt8)),
                    kInvalidArgument, "aten::randint", "0 to 299");
}

TEST(ByNameTest, Initialisers) {
  ManualSeed(7);
  const Tensor weight = RequireGrad(Zeros({100, 400}));
  ExpectMoments(Invoke("aten::kaiming_uniform_", weight), 0, 2.0 / 400);
  ExpectMoments(Invoke("aten::kaiming_normal_", weight, Kw("a", 1), Kw("mode", "fan_out")), 0,
                0.01);
  ExpectMoments(Invoke("aten::xavier_uniform_", weight), 0, 2.0 / 500);
  ExpectMoments(Invoke("aten::xavier_normal_", weight, Kw("gain", 2)), 0, 8.0 / 500);
  ExpectMoments(Invoke("aten::init_linear_", weight), 0, 1.0 / 1200);
  const Tensor bias = Zeros({40000});
  Invoke("aten::init_conv_", Zeros({40000, 1, 2, 2}), bias);
  ExpectMoments(bias, 0, 1.0 / 12);
  ExpectMoments(Invoke("aten::init_embedding_", weight, -1), 0, 0.99);
  EXPECT_EQ(Any(Select(weight, 0, 99)).Item(), 0);
}

TEST(ByNameTest, SoftplusAndHuberLoss) {
  const Tensor x = Vector({0, 3});
  EXPECT_THAT(Doubles(Invoke("aten::softplus", x, Kw("beta", 2), Kw("threshold", 5))),
              ElementsAre(DoubleNear(std::log(2) / 2, 1e-12), 3));
  EXPECT_EQ(Invoke("aten::huber_loss", x, OnesLike(x)).Item(), 1);
  EXPECT_THAT(Doubles(Invoke("aten::huber_loss", x, OnesLike(x), 0, Kw("delta", 2))),
              ElementsAre(0.5, 2));
}

TEST(ByNameTest, SparseOperators) {
  const Tensor places = Tensor::FromData<int64_t>({2, 0, 2}, {1, 3});
  const Tensor x = Invoke("aten::sparse_coo_tensor", places, Vector({1, 2, 4}), Shape{3});
  EXPECT_TRUE(Invoke<bool>("aten::is_sparse", x));
  EXPECT_FALSE(Invoke<bool>("aten::is_coalesced", x));
  const Tensor sum = Invoke("aten::coalesce", Invoke("aten::add", x, x, Kw("alpha", 2)));
  EXPECT_THAT(Doubles(Invoke("aten::indices", sum)), ElementsAre(0, 2));
  EXPECT_THAT(Doubles(Invoke("aten::values", sum)), ElementsAre(6, 15));
  EXPECT_THAT(Doubles(Invoke("aten::to_dense", x)), ElementsAre(2, 0, 5));
  EXPECT_THAT(Doubles(Invoke("aten::add_", Vector({1, 1, 1}), x)), ElementsAre(3, 1, 6));
}

// Optional tensors too, which are the ones that a check is easily forgotten for.
TEST(ByNameTest, OtherOperatorsRefuseASparseArgument) {
  const Tensor places = Tensor::FromData<int64_t>({1}, {1, 1});
  const Tensor sparse = SparseCooTensor(places, Ones({1}), {2});
  const Tensor matrix = Ones({2, 2}), labels = Labels({2}, 2);
  EXPECT_THROW(Invoke("aten::linear", matrix, matrix, sparse), Error);
  EXPECT_THROW(Invoke("aten::layer_norm", matrix, Shape{2}, sparse), Error);
  EXPECT_THROW(Invoke("aten::rms_norm", matrix, Shape{2}, sparse), Error);
  EXPECT_THROW(Invoke("aten::nll_loss", matrix, labels, sparse), Error);
  EXPECT_THROW(Invoke("aten::cross_entropy_loss", matrix, matrix, sparse), Error);
  EXPECT_THROW(Invoke("aten::binary_cross_entropy", matrix, matrix, sparse), Error);
  EXPECT_THROW(Invoke("aten::index_put", matrix, Tensors{labels}, sparse), Error);
  EXPECT_THROW(Invoke("aten::cat", Tensors{Ones({2}), sparse}), Error);
}

}  // namespace
}  // namespace weft
