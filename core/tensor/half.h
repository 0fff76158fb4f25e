#pragma once

#include <bit>
#include <cstdint>

#include "core/tensor/dtype.h"

// The elements of the two 16-bit floating-point dtypes. Arithmetic happens in float: widening is
// exact and implicit, and narrowing rounds to the nearest value, with ties to even.
namespace weft {

// IEEE binary16: 5 bits of exponent and 10 of fraction.
struct Float16 {
  Float16() = default;
  constexpr explicit Float16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = wide & 0x7FFFFFFF;
    uint32_t narrow = 0;
    if (magnitude > kWideInfinity) {
      narrow = kQuietNan;
    } else if (magnitude >= std::bit_cast<uint32_t>(0x1p16F)) {
      narrow = kInfinity;
    } else if (magnitude < std::bit_cast<uint32_t>(0x1p-14F)) {
      // Floats near 0.5 are as far apart as subnormals are here, so the addition rounds for us.
      narrow = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) -
               std::bit_cast<uint32_t>(0.5F);
    } else {
      narrow = (magnitude - kBiasDifference + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(((wide >> 16) & 0x8000) | narrow);
  }

  constexpr operator float() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    uint32_t wide = 0;
    if (magnitude >= kInfinity) {
      wide = kWideInfinity | (magnitude << 13);
    } else if (magnitude < kSmallestNormal) {
      wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    } else {
      wide = (magnitude << 13) + kBiasDifference;
    }
    return std::bit_cast<float>(((bits & 0x8000U) << 16) | wide);
  }

  uint16_t bits = 0;

 private:
  static constexpr uint32_t kSmallestNormal = 0x0400;
  static constexpr uint32_t kInfinity = 0x7C00;
  static constexpr uint32_t kQuietNan = 0x7E00;
  static constexpr uint32_t kWideInfinity = 0x7F800000;
  static constexpr uint32_t kBiasDifference = (127 - 15) << 23;
};

// The upper half of a float.
struct BFloat16 {
  BFloat16() = default;
  constexpr explicit BFloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    // Rounding could turn a NaN into an infinity, so a NaN is made quiet instead.
    const bool is_nan = (wide & 0x7FFFFFFF) > 0x7F800000;
    bits = static_cast<uint16_t>((is_nan ? wide | 0x400000 : wide + 0x7FFF + ((wide >> 16) & 1)) >>
                                 16);
  }

  constexpr operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits = 0;
};

template <>
inline constexpr DType kDTypeOf<Float16> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;

}  // namespace weft
