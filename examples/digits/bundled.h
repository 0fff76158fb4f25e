#pragma once

#include <string>

namespace digits {

// The path of a data file that Bazel keeps beside the program, or beside the test that runs it.
std::string Bundled(const std::string& name);

}  // namespace digits
