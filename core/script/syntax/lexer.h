#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/script/syntax/source.h"

namespace weft::script {

struct Token {
  enum class Kind : uint8_t { kName, kNumber, kString, kSymbol, kNewline, kIndent, kDedent, kEnd };

  Kind kind;
  Offset at;
  // As written: a string has its prefix and its quotes.
  std::string_view text;
};

// The part of a source from `first` up to `end`.
struct Range {
  Offset first;
  Offset end;
};

struct Tokens {
  // The last is kEnd.
  std::vector<Token> tokens;
  // What follows each "# type:".
  std::vector<Range> type_comments;
};

// Both throw Error. A fragment is an expression inside a comment or a string, and has no lines.
Tokens Lex(const Source& source);
Tokens LexFragment(const Source& source, Range range);

// The text of `range`, which lies between a string's quotes, with its escapes replaced.
std::string Unescape(const Source& source, Range range);

}  // namespace weft::script
