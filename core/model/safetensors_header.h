#pragma once

#include <cstdint>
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

// Parses the JSON header. The entries come in the file's order and cover exactly `data_bytes`,
// with no gap or overlap. Throws INVALID_ARGUMENT.
std::vector<SafetensorsEntry> ParseSafetensorsHeader(std::string_view header, uint64_t data_bytes);

}  // namespace weft
