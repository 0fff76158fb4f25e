#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/worker/worker.h"

// Functions from source text in TorchScript's language; see docs/script.md.
namespace weft {

struct ScriptOptions {
  // What error messages call the source.
  std::string name = "<script>";
  // Gets each line that the script prints, on any thread. By default it goes to standard output.
  std::function<void(std::string_view line)> print;
};

// Checks and compiles `source`, and has `worker` serve its functions, its classes' constructors and
// their methods. It may call what the worker has registered so far. Returns their schemas.
//
// Throws Error, with nothing registered: INVALID_ARGUMENT for a mistake, with its place, and
// ALREADY_EXISTS for a name that is taken.
std::vector<Schema> LoadScript(Worker& worker, std::string_view source,
                               const ScriptOptions& options = {});
// The same, with the path for a name.
std::vector<Schema> LoadScriptFile(Worker& worker, const std::string& path,
                                   ScriptOptions options = {});

}  // namespace weft
