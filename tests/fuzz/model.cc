// A libFuzzer target for the readers of models and weights. Any bytes must load and run, or be
// refused with an Error.

#include "core/model/model.h"

#include "core/base/error.h"
#include "core/model/safetensors.h"
#include "tests/model/checksums.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  weft::SetMemoryLimit(16 << 20);
  const std::string bytes(data, size);
  try {
    if (!bytes.starts_with("PK")) {
      weft::ParseSafetensors(bytes);
      return 0;
    }
    const weft::Model model = weft::Model::Parse(weft::WithoutChecksums(bytes));
    for (const std::string& method : model.methods()) {
      const std::optional<weft::Arguments> inputs = model.SampleInputs(method);
      // A loop may be endless.
      if (inputs && bytes.find("while_loop") == std::string::npos) model.Run(method, *inputs);
    }
  } catch (const weft::Error&) {  // NOLINT(bugprone-empty-catch): refusing is right.
  }
  return 0;
}
