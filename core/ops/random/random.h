#pragma once

// Random tensors, dropout and the initial values of parameters. What a seed gives does not depend
// on how many threads ran, and is not what PyTorch gives for that seed.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "core/tensor/tensor.h"

namespace weft {

// A seeded source of random numbers. Thread-safe.
class Generator {
 public:
  explicit Generator(uint64_t seed);
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  // 64 random bits. A seed gives the same sequence on every machine.
  uint64_t Next();
  void Seed(uint64_t seed);
  // Goes on as `other` would from here.
  void CopyStateFrom(const Generator& other);

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

// Internal. The whole process's, which differs from run to run until it is seeded.
Generator& ProcessGenerator();
// That of this thread's GeneratorScope, or else the process's.
Generator& DefaultGenerator();
// Seeds that.
void ManualSeed(uint64_t seed);

// Until it is destroyed, what this thread draws without naming a generator, as a model's dropout
// does, comes from `generator`. That does not reach a callee.
class GeneratorScope {
 public:
  explicit GeneratorScope(Generator& generator);
  ~GeneratorScope();
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;

 private:
  Generator* const outer_;
};

// Uniform over [low, high), as float32 or float64.
Tensor Uniform(ShapeView shape, double low, double high, Generator& generator = DefaultGenerator(),
               DType dtype = DType::kFloat32);
// Uniform over [low, high), as int64.
Tensor RandInt(ShapeView shape, int64_t low, int64_t high,
               Generator& generator = DefaultGenerator());

// Uniform over [0, 1), and normal with mean 0 and variance 1.
Tensor Rand(ShapeView shape, DType dtype = DType::kFloat32,
            Generator& generator = DefaultGenerator());
Tensor Randn(ShapeView shape, DType dtype = DType::kFloat32,
             Generator& generator = DefaultGenerator());
Tensor UniformInPlace(const Tensor& self, double low = 0, double high = 1,
                      Generator& generator = DefaultGenerator());
Tensor NormalInPlace(const Tensor& self, double mean = 0, double deviation = 1,
                     Generator& generator = DefaultGenerator());

// The numbers from 0 to count - 1, shuffled.
Tensor Randperm(int64_t count, DType dtype = DType::kInt64,
                Generator& generator = DefaultGenerator());
// Ones with these probabilities, and otherwise zeros.
Tensor Bernoulli(const Tensor& probabilities, Generator& generator = DefaultGenerator());
// `samples` indices into a vector of weights, or into each row of a matrix of them.
Tensor Multinomial(const Tensor& weights, int64_t samples, bool replacement = false,
                   Generator& generator = DefaultGenerator());

// Zeroes each element with probability `p` and divides the others by 1 - p. It gives `x` itself if
// nothing can be dropped.
Tensor Dropout(const Tensor& x, double p, bool train = true,
               Generator& generator = DefaultGenerator());
// Always a new tensor, and with it bools that are true for the elements kept.
std::tuple<Tensor, Tensor> NativeDropout(const Tensor& x, double p, bool train = true,
                                         Generator& generator = DefaultGenerator());
// Drops whole channels of [batch, channels, ...].
Tensor FeatureDropout(const Tensor& x, double p, bool train = true,
                      Generator& generator = DefaultGenerator());

// Initialisers, as in torch.nn.init. They record nothing, so a parameter needs no NoGrad. A weight
// is [outputs, inputs, kernel sizes...].

struct KaimingOptions {
  // Of "leaky_relu".
  double negative_slope = 0;
  // "fan_in" preserves the variance of the forward pass, and "fan_out" that of the backward pass.
  std::string_view mode = "fan_in";
  std::string_view nonlinearity = "leaky_relu";
};

Tensor KaimingUniformInPlace(const Tensor& weight, const KaimingOptions& options = {},
                             Generator& generator = DefaultGenerator());
Tensor KaimingNormalInPlace(const Tensor& weight, const KaimingOptions& options = {},
                            Generator& generator = DefaultGenerator());
Tensor XavierUniformInPlace(const Tensor& weight, double gain = 1,
                            Generator& generator = DefaultGenerator());
Tensor XavierNormalInPlace(const Tensor& weight, double gain = 1,
                           Generator& generator = DefaultGenerator());

// What PyTorch's layers start with. Each returns `weight`, and `bias` may be undefined.
Tensor InitLinearInPlace(const Tensor& weight, const Tensor& bias = {},
                         Generator& generator = DefaultGenerator());
Tensor InitConvInPlace(const Tensor& weight, const Tensor& bias = {},
                       Generator& generator = DefaultGenerator());
Tensor InitEmbeddingInPlace(const Tensor& weight, std::optional<int64_t> padding_index = {},
                            Generator& generator = DefaultGenerator());

}  // namespace weft
