#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace weft {

using AppendBytes = std::function<void(std::string_view)>;

// Gives `path` the bytes that `write` appends: all of them and on disk, or none, with any earlier
// file as it was. It follows a symbolic link, and keeps the permissions. Throws Error, naming the
// path.
void ReplaceFile(const std::string& path, const std::function<void(const AppendBytes&)>& write);

}  // namespace weft
