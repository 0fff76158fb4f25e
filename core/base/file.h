#pragma once

#include <string>

namespace weft {

// The start of a file or a pipe. To tell one that is too large, ask for a byte more. Throws Error.
std::string ReadAtMost(const std::string& path, size_t bytes);

}  // namespace weft
