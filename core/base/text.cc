#include "core/base/text.h"

#include <bit>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace weft {
namespace {

bool IsHarmless(uint32_t code) {
  const auto in = [code](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  const bool reorders = in(0x2028, 0x202E) || in(0x2066, 0x2069);
  return in(0x20, 0x7E) || (in(0xA0, 0x10FFFF) && !in(0xD800, 0xDFFF) && !reorders);
}

// Of the character that `text` starts with, or 0 if that must be escaped.
size_t HarmlessSize(std::string_view text) {
  const auto first = static_cast<uint8_t>(text.front());
  const size_t size = std::countl_one(first);
  if (size == 0) return IsHarmless(first) ? 1 : 0;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  uint32_t code = first & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr uint32_t kLeastOfSize[] = {0x80, 0x800, 0x10000};
  return code >= kLeastOfSize[size - 2] && IsHarmless(code) ? size : 0;
}

}  // namespace

std::string Printable(std::string_view text, Layout layout) {
  std::string safe;
  while (!text.empty()) {
    const bool kept = layout == Layout::kKeep && (text.front() == '\n' || text.front() == '\t');
    const size_t size = kept ? 1 : HarmlessSize(text);
    if (size > 0) {
      safe += text.substr(0, size);
    } else {
      absl::StrAppendFormat(&safe, "\\x%02x", static_cast<uint8_t>(text.front()));
    }
    text.remove_prefix(size > 0 ? size : 1);
  }
  return safe;
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string ListSome(const std::vector<std::string>& items, size_t most) {
  if (items.size() <= most) return absl::StrJoin(items, ", ");
  return absl::StrFormat("%s and %d more", absl::StrJoin(items.data(), items.data() + most, ", "),
                         items.size() - most);
}

}  // namespace weft
