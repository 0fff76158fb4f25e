// The generator, and the two functions that draw from it once for each element.

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <random>
#include <utility>

#include "core/ops/definition.h"

namespace weft {
namespace {

thread_local Generator* scoped_generator = nullptr;

}  // namespace

// The standard fixes this engine's output but not that of its distributions, so those are ours.
struct Generator::Engine {
  explicit Engine(uint64_t seed) : bits(seed) {}

  std::mutex mutex;
  std::mt19937_64 bits;
};

Generator::Generator(uint64_t seed) : engine_(std::make_unique<Engine>(seed)) {}
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;
Generator::~Generator() = default;

uint64_t Generator::Next() {
  const std::lock_guard lock(engine_->mutex);
  return engine_->bits();
}

void Generator::Seed(uint64_t seed) {
  const std::lock_guard lock(engine_->mutex);
  engine_->bits.seed(seed);
}

void Generator::CopyStateFrom(const Generator& other) {
  if (&other == this) return;
  const std::scoped_lock lock(engine_->mutex, other.engine_->mutex);
  engine_->bits = other.engine_->bits;
}

GeneratorScope::GeneratorScope(Generator& generator)
    : outer_(std::exchange(scoped_generator, &generator)) {}
GeneratorScope::~GeneratorScope() { scoped_generator = outer_; }

Generator& ProcessGenerator() {
  // Never destroyed, since other threads may draw while the process exits.
  static Generator* const kGenerator = [] {
    std::random_device device;
    return new Generator(uint64_t{device()} << 32 | device());
  }();
  return *kGenerator;
}

Generator& DefaultGenerator() {
  return scoped_generator != nullptr ? *scoped_generator : ProcessGenerator();
}

void ManualSeed(uint64_t seed) { DefaultGenerator().Seed(seed); }
WEFT_OP(manual_seed, "aten::manual_seed(int seed) -> ()",
        [](int64_t seed) { ManualSeed(static_cast<uint64_t>(seed)); });

Tensor Uniform(ShapeView shape, double low, double high, Generator& generator, DType dtype) {
  constexpr std::string_view kOp = "Uniform";
  const ops::Timed timed(kOp);
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) ops::RejectDType(kOp, dtype);
  ops::ExpectValidShape(kOp, shape, dtype);
  Tensor result = Tensor::Empty(shape, dtype);
  ops::WithFloatType(dtype, [&]<class Element>(Element) {
    constexpr double kMax = std::numeric_limits<Element>::max();
    if (!(-kMax <= low && low <= high && high <= kMax && high - low <= kMax)) {
      ops::Reject(kOp, "[%g, %g) is not a range of %s", low, high, DTypeName(dtype));
    }
    // Rounding could otherwise reach `high`.
    const Element top = std::nextafter(static_cast<Element>(high), static_cast<Element>(low));
    std::generate_n(result.data<Element>(), result.numel(), [&] {
      const double unit = static_cast<double>(generator.Next() >> 11) * 0x1p-53;
      return std::min(static_cast<Element>(low + unit * (high - low)), top);
    });
  });
  return result;
}

Tensor RandInt(ShapeView shape, int64_t low, int64_t high, Generator& generator) {
  constexpr std::string_view kOp = "aten::randint";
  const ops::Timed timed(kOp);
  if (low >= high) ops::Reject(kOp, "[%d, %d) is empty", low, high);
  ops::ExpectValidShape(kOp, shape, DType::kInt64);
  const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  // The first 2^64 mod span values would make small results likelier than large ones.
  const uint64_t unfair = -span % span;
  Tensor result = Tensor::Empty(shape, DType::kInt64);
  std::generate_n(result.data<int64_t>(), result.numel(), [&] {
    uint64_t bits = generator.Next();
    while (bits < unfair) bits = generator.Next();
    return static_cast<int64_t>(static_cast<uint64_t>(low) + bits % span);
  });
  return result;
}

}  // namespace weft
