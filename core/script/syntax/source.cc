#include "core/script/syntax/source.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/script/limits.h"

namespace weft::script {
namespace {

// How much of a long line an excerpt shows on each side of the caret.
constexpr size_t kExcerptReach = 100;

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

// The length of the UTF-8 sequence that `text` starts with, or 0 if it is malformed.
size_t SequenceLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
  if (length == 0 || length > text.size()) return 0;
  return std::ranges::none_of(text.substr(1, length - 1), StartsCharacter) ? length : 0;
}

}  // namespace

Source::Source(std::string name, std::string_view text) : name_(std::move(name)) {
  if (text.size() > kMaxSourceBytes) {
    Throw(Failure(Code::kResourceExhausted, "%s: a script may have at most %d bytes", name_,
                  kMaxSourceBytes));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    Throw(InvalidArgument("%s: the file is UTF-16; save it as UTF-8", name_));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  line_starts_.push_back(0);
  while (!text.empty()) {
    const size_t length = SequenceLength(text);
    if (length == 0 || text[0] == '\0') {
      const auto at = static_cast<Offset>(text_.size());
      text_ += "?\n";
      Refuse(at, absl::StrFormat("the byte 0x%02X is not UTF-8 text; save the file as UTF-8",
                                 static_cast<unsigned char>(text[0])));
    }
    if (text[0] == '\r' || text[0] == '\n') {
      text_ += '\n';
      line_starts_.push_back(static_cast<Offset>(text_.size()));
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    } else {
      text_ += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  if (text_.ends_with('\n')) {
    line_starts_.pop_back();
  } else {
    text_ += '\n';
  }
}

size_t Source::LineOf(Offset at) const {
  return std::ranges::upper_bound(line_starts_, at) - line_starts_.begin() - 1;
}

std::string Source::Locate(Offset at) const {
  at = std::min<Offset>(at, text_.size() - 1);
  const size_t line = LineOf(at);
  const auto column =
      std::count_if(text_.begin() + line_starts_[line], text_.begin() + at, StartsCharacter);
  return absl::StrFormat("%s:%d:%d", name_, line + 1, column + 1);
}

std::string Source::Excerpt(Offset at, std::string_view indent) const {
  at = std::min<Offset>(at, text_.size() - 1);
  size_t first =
      std::max<size_t>(line_starts_[LineOf(at)], at - std::min<size_t>(at, kExcerptReach));
  while (first < at &&
         (text_[first] == ' ' || text_[first] == '\t' || !StartsCharacter(text_[first]))) {
    ++first;
  }
  size_t end = std::min(text_.find('\n', at), at + kExcerptReach);
  while (!StartsCharacter(text_[end])) ++end;
  std::string caret;
  for (size_t i = first; i < at; ++i) {
    if (StartsCharacter(text_[i])) caret += text_[i] == '\t' ? '\t' : ' ';
  }
  return absl::StrFormat("%s%s\n%s%s^", indent, text().substr(first, end - first), indent, caret);
}

void Source::Refuse(Offset at, std::string_view problem) const {
  Throw(InvalidArgument("%s: %s\n%s", Locate(at), problem, Excerpt(at, "    ")));
}

bool AppendUtf8(int64_t code, std::string& text) {
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return false;
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const int lead_bits = tail == 0 ? 0 : 0xFF00 >> (tail + 1);
  text += static_cast<char>(lead_bits | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  return true;
}

}  // namespace weft::script
