#include "examples/digits/bundled.h"

#include <cstdlib>
#include <filesystem>

#include "tools/launch/launch.h"

namespace digits {

std::string Bundled(const std::string& name) {
  const std::string suffix = "/tensorweft/examples/digits/data/" + name;
  std::string own = weft::OwnProgram() + ".runfiles" + suffix;
  const char* tests = std::getenv("RUNFILES_DIR");  // NOLINT(concurrency-mt-unsafe)
  return tests == nullptr || std::filesystem::exists(own) ? own : tests + suffix;
}

}  // namespace digits
