#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace weft {

// One tensor of a safetensors file. It occupies [begin, end) of the data that follows the header.
struct SafetensorsEntry {
  std::string name;
  DType dtype = DType::kFloat32;
  Shape shape;
  uint64_t begin = 0;
  uint64_t end = 0;
};

// Room for over 100,000 tensors. Parsed JSON takes many times the memory of its text.
inline constexpr uint64_t kMaxSafetensorsHeaderBytes = 16 << 20;

// The JSON header, padded to a multiple of 8 bytes. Throws INVALID_ARGUMENT.
std::string FormatSafetensorsHeader(const std::vector<SafetensorsEntry>& entries,
                                    const std::map<std::string, std::string>& metadata);

// Parses the JSON header. The entries come in the file's order and cover exactly `data_bytes`,
// with no gap or overlap. Throws INVALID_ARGUMENT.
std::vector<SafetensorsEntry> ParseSafetensorsHeader(std::string_view header, uint64_t data_bytes);

}  // namespace weft
