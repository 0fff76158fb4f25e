#pragma once

#include <string>

#include "core/function/value.h"

// Values as JSON, in the encoding of docs/commands.md.
namespace weft {

// `{"KEY": value}`, on one line.
std::string ToJsonObject(const std::string& key, const Value& value);

// A word of a command line. One that does not look like JSON is a string. Throws Error.
Value ValueOfWord(const std::string& word);

}  // namespace weft
