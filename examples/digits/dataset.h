#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace digits {

inline constexpr int64_t kPixelsPerImage = 64;

struct Dataset {
  std::vector<float> pixels;  // 64 an image, from 0 to 1.
  std::vector<int64_t> labels;
};

// Reads a table whose rows are 64 pixels from 0 to 16 and a label from 0 to 9. A header may
// name and number them in another order, or among other columns. Throws std::runtime_error naming
// the file, the line and the cause.
Dataset ReadDataset(const std::string& path);

}  // namespace digits
