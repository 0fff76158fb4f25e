// Numbers, strings and f-strings.

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/script/syntax/expression_parser.h"

namespace weft::script {
namespace {

std::string Doubled(const std::string& text) {
  return absl::StrReplaceAll(text, {{"{", "{{"}, {"}", "}}"}});
}

// Where the expression of an f-string's field that starts at `at` ends, or the size of `text`.
size_t EndOfExpression(std::string_view text, size_t at) {
  for (int brackets = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool converts = c == '!' && !text.substr(at).starts_with("!=");
    if (brackets == 0 && (c == '}' || c == ':' || converts)) return at;
    if (c == '(' || c == '[' || c == '{') ++brackets;
    if (c == ')' || c == ']' || c == '}') --brackets;
    if (c == '"' || c == '\'') at = std::min(text.find(c, at + 1), text.size() - 1);
  }
  return text.size();
}

}  // namespace

Expr ExpressionParser::ParseNumber(bool negative) {
  std::string text = absl::AsciiStrToLower(std::string(Peek().text));
  std::erase(text, '_');
  if (text.ends_with('j')) Unsupported("a complex number");
  const Offset at = Advance().at;
  const int base = text.starts_with("0x")   ? 16
                   : text.starts_with("0o") ? 8
                   : text.starts_with("0b") ? 2
                                            : 10;
  if (base == 10 && text.find_first_of(".e") != std::string::npos) {
    double real = 0;
    if (!absl::SimpleAtod(text, &real)) source_.Refuse(at, "this is not a number");
    return {.at = at, .value = negative ? -real : real};
  }
  const std::string digits = (negative ? "-" : "") + text.substr(base == 10 ? 0 : 2);
  int64_t integer = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, integer, base);
  if (error == std::errc::result_out_of_range) source_.Refuse(at, "an int must fit in 64 bits");
  if (error != std::errc() || end != last) source_.Refuse(at, "this is not a number");
  if (base == 10 && text[0] == '0' && integer != 0) {
    source_.Refuse(at, "an int cannot start with 0; an octal one starts with 0o");
  }
  return {.at = at, .value = integer};
}

// Those that stand side by side are one.
Expr ExpressionParser::ParseStrings() {
  Expr format = Wrap(Expr::Kind::kFormat, Peek().at, {.at = Peek().at});
  std::string plain;
  std::string pattern;
  bool has_fields = false;
  for (; Peek().kind == Token::Kind::kString; Advance()) {
    const Token& token = Peek();
    const size_t start = token.text.find_first_of("\"'");
    const std::string prefix = absl::AsciiStrToLower(std::string(token.text.substr(0, start)));
    if (prefix.find('b') != std::string::npos) Unsupported("a bytes literal");
    const size_t quotes =
        token.text.substr(start).starts_with(std::string(3, token.text[start])) ? 3 : 1;
    const Range range{static_cast<Offset>(token.at + start + quotes),
                      static_cast<Offset>(token.at + token.text.size() - quotes)};
    const bool raw = prefix.find('r') != std::string::npos;
    if (prefix.find('f') != std::string::npos) {
      has_fields = true;
      ParseFields(range, raw, format, pattern);
      continue;
    }
    const std::string text =
        raw ? std::string(source_.text().substr(range.first, range.end - range.first))
            : Unescape(source_, range);
    plain += text;
    pattern += Doubled(text);
  }
  if (!has_fields) return {.at = format.at, .value = plain};
  format.parts[0].value = pattern;
  return format;
}

void ExpressionParser::ParseFields(Range range, bool raw, Expr& format, std::string& pattern) {
  const std::string_view text = source_.text().substr(0, range.end);
  for (Offset at = range.first; at < range.end;) {
    const Offset brace = std::min<size_t>(text.find_first_of("{}", at), range.end);
    pattern +=
        Doubled(raw ? std::string(text.substr(at, brace - at)) : Unescape(source_, {at, brace}));
    if (brace == range.end) return;
    if (brace + 1 < range.end && text[brace + 1] == text[brace]) {
      pattern += text.substr(brace, 2);
      at = brace + 2;
      continue;
    }
    const Offset end = EndOfExpression(text, brace + 1);
    const size_t close = text.find_first_of("{}", end);
    if (text[brace] == '}' || close == std::string_view::npos) {
      source_.Refuse(brace, "this brace of an f-string has no partner; write it twice to show it");
    }
    if (text[end] == '!' || text[close] == '{') {
      source_.Refuse(end,
                     "a conversion or a nested field in an f-string is not supported in scripts");
    }
    Append(format, ParseFragment({brace + 1, end}));
    pattern += '{';
    pattern += text.substr(end, close + 1 - end);
    at = close + 1;
  }
}

}  // namespace weft::script
