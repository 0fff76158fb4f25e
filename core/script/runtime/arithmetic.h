#pragma once

#include <cstdint>

#include "core/base/error.h"

// Arithmetic on ints, which wrap around at 64 bits and divide towards minus infinity.
namespace weft::script {

inline int64_t AddInts(uint64_t a, uint64_t b) { return static_cast<int64_t>(a + b); }
inline int64_t SubtractInts(uint64_t a, uint64_t b) { return static_cast<int64_t>(a - b); }
inline int64_t MultiplyInts(uint64_t a, uint64_t b) { return static_cast<int64_t>(a * b); }

[[noreturn]] inline void ThrowDivisionByZero() {
  Throw(InvalidArgument("ZeroDivisionError: division by 0"));
}

inline int64_t FloorDivideInts(int64_t a, int64_t b) {
  if (b == 0) ThrowDivisionByZero();
  if (b == -1) return SubtractInts(0, a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

inline int64_t ModuloInts(int64_t a, int64_t b) {
  if (b == 0) ThrowDivisionByZero();
  const int64_t rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// The position that `index` names among `size` items, where a negative one counts from the end.
inline size_t PositionOf(int64_t index, size_t size, const char* what = "list") {
  const uint64_t position = static_cast<uint64_t>(index) + (index < 0 ? size : 0);
  if (position >= size) {
    Throw(Failure(Code::kOutOfRange, "IndexError: %s index out of range: %d of %d items", what,
                  index, size));
  }
  return position;
}

// How many numbers `range(start, stop, step)` has, or else the largest int.
inline int64_t RangeLength(int64_t start, int64_t stop, int64_t step) {
  if (step == 0) Throw(InvalidArgument("ValueError: the step must not be zero"));
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const uint64_t distance = step > 0 ? SubtractInts(stop, start) : SubtractInts(start, stop);
  const uint64_t stride = step > 0 ? step : SubtractInts(0, step);
  return static_cast<int64_t>(std::min<uint64_t>((distance - 1) / stride + 1, INT64_MAX));
}

}  // namespace weft::script
