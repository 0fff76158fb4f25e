#include "core/base/file.h"

#include <cerrno>
#include <cstdio>
#include <memory>

#include "core/base/error.h"

namespace weft {

std::string ReadAtMost(const std::string& path, size_t bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text(bytes, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) Throw(SystemFailure(errno, "cannot read " + path));
  return text;
}

}  // namespace weft
