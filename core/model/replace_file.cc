#include "core/model/replace_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>

#include "core/base/error.h"

namespace weft {

void ReplaceFile(const std::string& path, const std::function<void(const AppendBytes&)>& write) {
  const auto check = [&](bool succeeded) {
    if (!succeeded) Throw(SystemFailure(errno, "cannot write " + path));
  };
  std::error_code unresolved;
  std::filesystem::path target = std::filesystem::weakly_canonical(path, unresolved);
  if (unresolved) target = path;
  struct stat earlier {};
  const bool existed = stat(target.c_str(), &earlier) == 0;
  if (existed && !S_ISREG(earlier.st_mode)) {
    Throw(InvalidArgument("cannot write %s: it is not a regular file", path));
  }

  // Beside the target, since a rename is atomic only within a file system.
  const std::filesystem::path draft =
      target.parent_path() / absl::StrFormat(".weft-%d-%08x", getpid(), std::random_device()());
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(draft.c_str(), "wbxe"), std::fclose);
  check(file != nullptr);
  try {
    if (existed) check(fchmod(fileno(file.get()), earlier.st_mode & ALLPERMS) == 0);
    write([&](std::string_view bytes) {
      check(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1);
    });
    check(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
          std::rename(draft.c_str(), target.c_str()) == 0);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
}

}  // namespace weft
