#pragma once

#include <string>

namespace examples {

// The text of a file, with "\n" ending its lines and no byte-order marks, whichever system saved
// it. UTF-16 and UTF-32 become UTF-8; other bytes stay as they are. Throws std::runtime_error.
std::string ReadTextFile(const std::string& path);

}  // namespace examples
