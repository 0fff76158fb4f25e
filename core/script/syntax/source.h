#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::script {

// A position in a Source, in bytes.
using Offset = uint32_t;

// The text of a script, with no byte-order mark and with every line ended by one "\n".
class Source {
 public:
  // Throws Error if it is too large, or is not text.
  Source(std::string name, std::string_view text);

  const std::string& name() const { return name_; }
  std::string_view text() const { return text_; }

  // "name:line:column". Columns count characters, from 1.
  std::string Locate(Offset at) const;
  // Two lines, each after `indent`: the one that holds `at`, and a caret.
  std::string Excerpt(Offset at, std::string_view indent) const;
  // Throws INVALID_ARGUMENT with all three.
  [[noreturn]] void Refuse(Offset at, std::string_view problem) const;

 private:
  size_t LineOf(Offset at) const;

  std::string name_;
  std::string text_;
  std::vector<Offset> line_starts_;
};

// Appends a code point as UTF-8. False if it is not one.
bool AppendUtf8(int64_t code, std::string& text);

}  // namespace weft::script
