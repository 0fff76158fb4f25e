#include "core/script/syntax/lexer.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace weft::script {
namespace {

using Kind = Token::Kind;

// Longest first.
constexpr std::string_view kSymbols[] = {
    "**=", "//=", ">>=", "<<=", "...", "->", "**", "//", "<<", ">>", "<=", ">=",
    "==",  "!=",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "@=", ":=",
    "+",   "-",   "*",   "/",   "%",   "@",  "&",  "|",  "^",  "~",  "<",  ">",
    "(",   ")",   "[",   "]",   "{",   "}",  ",",  ":",  ".",  ";",  "="};

bool IsWordByte(char c) { return absl::ascii_isalnum(c) || c == '_'; }

class Lexer {
 public:
  Lexer(const Source& source, Range range, bool has_lines)
      : source_(source),
        text_(source.text().substr(0, range.end)),
        at_(range.first),
        has_lines_(has_lines) {}

  Tokens Run() {
    if (has_lines_) StartLine();
    while (at_ < text_.size()) Next();
    if (!brackets_.empty()) source_.Refuse(brackets_.back(), "this bracket is never closed");
    for (size_t i = 1; i < indents_.size(); ++i) Add(Kind::kDedent, at_);
    Add(Kind::kEnd, at_);
    return std::move(out_);
  }

 private:
  // Measured with tabs of eight columns and of one. Lines must compare the same way by both.
  struct Indent {
    size_t wide = 0;
    size_t narrow = 0;
  };

  char Peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  void Add(Kind kind, Offset first) {
    out_.tokens.push_back({kind, first, text_.substr(first, at_ - first)});
  }

  void Next() {
    const char c = Peek();
    if (c == ' ' || c == '\t' || c == '\f') {
      ++at_;
    } else if (c == '#') {
      SkipComment();
    } else if (c == '\n') {
      const bool ends_statement = has_lines_ && brackets_.empty();
      if (ends_statement) Add(Kind::kNewline, at_);
      ++at_;
      if (ends_statement) StartLine();
    } else if (c == '\\') {
      const size_t next = text_.find_first_not_of(" \t", at_ + 1);
      if (next >= text_.size() - 1 || text_[next] != '\n') {
        source_.Refuse(at_, "a backslash must end its line, and another line must follow");
      }
      at_ = next + 1;
    } else if (absl::ascii_isdigit(c) || (c == '.' && absl::ascii_isdigit(Peek(1)))) {
      TakeNumber();
    } else if (IsWordByte(c) || c == '"' || c == '\'') {
      TakeNameOrString();
    } else {
      TakeSymbol();
    }
  }

  void SkipComment() {
    const auto end = static_cast<Offset>(std::min(text_.find('\n', at_), text_.size()));
    const size_t word = std::min<size_t>(text_.find_first_not_of(" \t", at_ + 1), end);
    const std::string_view comment = text_.substr(word, end - word);
    if (comment.starts_with("type:") &&
        comment.find("ignore") != comment.find_first_not_of(' ', 5)) {
      out_.type_comments.push_back({static_cast<Offset>(word + 5), end});
    }
    at_ = end;
  }

  // Skips the lines that hold no code, and takes the indentation of the next.
  void StartLine() {
    for (Indent indent; at_ < text_.size();) {
      const char c = Peek();
      if (c == '#') {
        SkipComment();
        continue;
      }
      if (c == '\n' || c == '\f') {
        indent = {};
      } else if (c == ' ' || c == '\t') {
        indent.wide += c == ' ' ? 1 : 8 - indent.wide % 8;
        ++indent.narrow;
      } else {
        return SetIndent(indent);
      }
      ++at_;
    }
  }

  void SetIndent(Indent indent) {
    constexpr char kMixed[] = "tabs and spaces are mixed so that the indentation is ambiguous";
    // Text that is indented as a whole, as in a literal of another language, starts where it does.
    if (indents_.empty()) indents_.push_back(indent);
    if (indent.wide > indents_.back().wide) {
      if (indent.narrow <= indents_.back().narrow) source_.Refuse(at_, kMixed);
      indents_.push_back(indent);
      return Add(Kind::kIndent, at_);
    }
    while (indents_.size() > 1 && indent.wide < indents_.back().wide) {
      indents_.pop_back();
      Add(Kind::kDedent, at_);
    }
    if (indent.wide != indents_.back().wide) {
      source_.Refuse(at_, "the indentation matches no enclosing block");
    }
    if (indent.narrow != indents_.back().narrow) source_.Refuse(at_, kMixed);
  }

  void TakeNumber() {
    const Offset first = at_;
    const bool hex = Peek() == '0' && absl::ascii_tolower(Peek(1)) == 'x';
    for (char last = '\0';; last = text_[at_++]) {
      const bool sign =
          (Peek() == '+' || Peek() == '-') && absl::ascii_tolower(last) == 'e' && !hex;
      if (!IsWordByte(Peek()) && Peek() != '.' && !sign) break;
    }
    Add(Kind::kNumber, first);
  }

  void TakeNameOrString() {
    const Offset first = at_;
    while (IsWordByte(Peek())) ++at_;
    const std::string_view word = text_.substr(first, at_ - first);
    const bool is_prefix =
        word.size() <= 2 && word.find_first_not_of("rRfFbBuU") == std::string_view::npos;
    if (!is_prefix || (Peek() != '"' && Peek() != '\'')) return Add(Kind::kName, first);
    const std::string quote(Peek(1) == Peek() && Peek(2) == Peek() ? 3 : 1, Peek());
    for (at_ += quote.size(); !text_.substr(at_).starts_with(quote);
         at_ += Peek() == '\\' ? 2 : 1) {
      if (at_ + 2 > text_.size() || (Peek() == '\n' && quote.size() == 1)) {
        source_.Refuse(first, "this string is never closed");
      }
    }
    at_ += quote.size();
    Add(Kind::kString, first);
  }

  void TakeSymbol() {
    const Offset first = at_;
    const auto* symbol = std::ranges::find_if(
        kSymbols, [&](std::string_view each) { return text_.substr(at_).starts_with(each); });
    if (symbol == std::end(kSymbols)) {
      source_.Refuse(at_, absl::ascii_isascii(Peek())
                              ? "this character has no meaning here"
                              : "only comments and strings may hold characters beyond ASCII");
    }
    constexpr std::string_view kOpen = "([{";
    constexpr std::string_view kClose = ")]}";
    if (kOpen.find(Peek()) != std::string_view::npos) brackets_.push_back(at_);
    if (const size_t kind = kClose.find(Peek()); kind != std::string_view::npos) {
      if (brackets_.empty()) source_.Refuse(at_, "this bracket closes nothing");
      if (text_[brackets_.back()] != kOpen[kind]) {
        source_.Refuse(at_,
                       absl::StrFormat("this bracket does not match the `%c` at %s",
                                       text_[brackets_.back()], source_.Locate(brackets_.back())));
      }
      brackets_.pop_back();
    }
    at_ += symbol->size();
    Add(Kind::kSymbol, first);
  }

  const Source& source_;
  const std::string_view text_;
  Offset at_;
  const bool has_lines_;
  std::vector<Offset> brackets_;
  std::vector<Indent> indents_;
  Tokens out_;
};

}  // namespace

Tokens Lex(const Source& source) {
  return Lexer(source, {0, static_cast<Offset>(source.text().size())}, true).Run();
}

Tokens LexFragment(const Source& source, Range range) { return Lexer(source, range, false).Run(); }

std::string Unescape(const Source& source, Range range) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const std::string_view text = source.text().substr(0, range.end);
  std::string result;
  for (Offset at = range.first; at < text.size();) {
    const Offset start = at++;
    if (text[start] != '\\' || at == text.size()) {
      result += text[start];
      continue;
    }
    const char c = text[at];
    const bool octal = c >= '0' && c <= '7';
    if (octal || c == 'x' || c == 'u' || c == 'U') {
      const size_t width = octal ? 3 : c == 'x' ? 2 : c == 'u' ? 4 : 8;
      const std::string_view digits = text.substr(octal ? at : at + 1, width);
      uint32_t code = 0;
      const char* end = std::from_chars(digits.begin(), digits.end(), code, octal ? 8 : 16).ptr;
      if ((!octal && end != digits.begin() + width) || !AppendUtf8(code, result)) {
        source.Refuse(start, "this escape is not that of a character");
      }
      at = end - text.begin();
    } else if (c == 'N') {
      source.Refuse(start, "the escape \\N is not supported");
    } else if (const size_t known = kLetters.find(c); known != std::string_view::npos) {
      result += kMeanings[known];
      ++at;
    } else if (c == '\n') {
      ++at;
    } else {
      result += '\\';
    }
  }
  return result;
}

}  // namespace weft::script
