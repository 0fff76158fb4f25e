#pragma once

#include <cstdint>
#include <memory>

#include "core/tensor/tensor.h"

namespace weft {

// A seeded source of random numbers, for one thread at a time.
class Generator {
 public:
  explicit Generator(uint64_t seed);
  Generator(Generator&&) noexcept;
  Generator& operator=(Generator&&) noexcept;
  ~Generator();

  // 64 random bits. A seed gives the same sequence on every machine.
  uint64_t Next();

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

// Uniform over [low, high), as float32 or float64.
Tensor Uniform(ShapeView shape, double low, double high, Generator& generator,
               DType dtype = DType::kFloat32);
// Uniform over [low, high), as int64.
Tensor RandInt(ShapeView shape, int64_t low, int64_t high, Generator& generator);

}  // namespace weft
