#include "core/script/syntax/expression_parser.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/script/limits.h"

namespace weft::script {
namespace {

using Kind = Expr::Kind;

bool IsKeyword(std::string_view word) {
  static constexpr std::string_view kKeywords[] = {
      "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
      "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
      "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
      "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};
  return std::ranges::binary_search(kKeywords, word);
}

// 0 for what is no binary operator.
int StrengthOf(const Token& token) {
  static constexpr std::pair<std::string_view, int> kStrengths[] = {
      {"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5},
      {"-", 5}, {"*", 6}, {"/", 6}, {"//", 6}, {"%", 6},  {"@", 6}};
  for (const auto& [symbol, strength] : kStrengths) {
    if (symbol == token.text) return strength;
  }
  return 0;
}

[[noreturn]] void RefuseDepth(const Source& source, Offset at) {
  source.Refuse(
      at, absl::StrFormat("the code is nested or chained more than %d deep", kMaxSyntaxDepth));
}

}  // namespace

ExpressionParser::Nesting::Nesting(ExpressionParser& parser) : parser_(parser) {
  if (++parser.depth_ > kMaxSyntaxDepth) RefuseDepth(parser.source_, parser.Peek().at);
}

const Token& ExpressionParser::Advance() {
  const Token& token = Peek();
  if (token.kind != Token::Kind::kEnd) ++next_;
  return token;
}

bool ExpressionParser::Take(std::string_view text) {
  if (!Sees(text)) return false;
  Advance();
  return true;
}

void ExpressionParser::Expect(std::string_view text) {
  if (!Take(text)) Expected(absl::StrFormat("`%s`", text));
}

void ExpressionParser::ExpectEnd() const {
  if (Peek().kind != Token::Kind::kEnd) Expected("nothing more");
}

std::string ExpressionParser::ExpectName() {
  if (Peek().kind != Token::Kind::kName || IsKeyword(Peek().text)) Expected("a name");
  return std::string(Advance().text);
}

void ExpressionParser::Expected(std::string_view what) const {
  if (Sees(":=")) Unsupported("the operator `:=`");
  std::string found = absl::StrFormat("`%s`", Peek().text);
  if (Peek().kind == Token::Kind::kString) found = "a string";
  if (Peek().text.empty()) found = "the end of the line";
  if (Peek().kind == Token::Kind::kIndent) found = "a line that is indented further";
  if (Peek().kind == Token::Kind::kDedent) found = "the end of the block";
  source_.Refuse(Peek().at, absl::StrFormat("expected %s, but found %s", what, found));
}

void ExpressionParser::Unsupported(std::string_view what) const {
  source_.Refuse(Peek().at, absl::StrFormat("%s is not supported in scripts", what));
}

bool ExpressionParser::StartsExpression() const {
  const Token& token = Peek();
  if (token.kind == Token::Kind::kSymbol) {
    return Sees("...") || (token.text.size() == 1 && token.text.find_first_of("([{-+~*") == 0);
  }
  if (token.kind == Token::Kind::kName) return !Sees("in") && !Sees("for") && !Sees("if");
  return token.kind == Token::Kind::kNumber || token.kind == Token::Kind::kString;
}

ExpressionParser ExpressionParser::Within(Range range) const {
  return {source_, LexFragment(source_, range).tokens, depth_ + 1};
}

Expr ExpressionParser::ParseFragment(Range range) {
  ExpressionParser inner = Within(range);
  Expr expr = inner.ParseExpressions();
  inner.ExpectEnd();
  return expr;
}

void ExpressionParser::Append(Expr& parent, Expr part) const {
  parent.height = std::max(parent.height, part.height + 1);
  if (parent.height > kMaxSyntaxDepth) RefuseDepth(source_, parent.at);
  parent.parts.push_back(std::move(part));
}

Expr ExpressionParser::Wrap(Kind kind, Offset at, Expr part, std::string_view text) const {
  Expr expr{kind, at, std::string(text)};
  Append(expr, std::move(part));
  return expr;
}

Expr ExpressionParser::ParseSequence(Rule item) {
  const Offset at = Peek().at;
  Expr first = (this->*item)();
  if (!Sees(",")) return first;
  Expr tuple = Wrap(Kind::kTuple, at, std::move(first));
  while (Take(",") &&
         (StartsExpression() || (Sees(":") && item == &ExpressionParser::ParseIndex))) {
    Append(tuple, (this->*item)());
  }
  return tuple;
}

Expr ExpressionParser::ParseExpressions() { return ParseSequence(&ExpressionParser::ParseItem); }

Expr ExpressionParser::ParseTargets() { return ParseSequence(&ExpressionParser::ParseTarget); }

Expr ExpressionParser::ParseItem() {
  const Offset at = Peek().at;
  return Take("*") ? Wrap(Kind::kStarred, at, ParseBinary(1)) : ParseExpression();
}

Expr ExpressionParser::ParseTarget() {
  const Offset at = Peek().at;
  return Take("*") ? Wrap(Kind::kStarred, at, ParsePostfix()) : ParsePostfix();
}

Expr ExpressionParser::ParseExpression() {
  const Nesting nesting(*this);
  Expr value = ParseLogic(/*is_or=*/true);
  if (!Sees("if")) return value;
  const Offset at = Advance().at;
  Expr conditional = Wrap(Kind::kConditional, at, ParseLogic(/*is_or=*/true));
  Append(conditional, std::move(value));
  Expect("else");
  Append(conditional, ParseExpression());
  return conditional;
}

Expr ExpressionParser::ParseLogic(bool is_or) {
  const std::string_view word = is_or ? "or" : "and";
  Expr expr = is_or ? ParseLogic(false) : ParseNot();
  if (!Sees(word)) return expr;
  expr = Wrap(is_or ? Kind::kOr : Kind::kAnd, Peek().at, std::move(expr));
  while (Take(word)) Append(expr, is_or ? ParseLogic(false) : ParseNot());
  return expr;
}

Expr ExpressionParser::ParseNot() {
  if (!Sees("not")) return ParseComparison();
  const Nesting nesting(*this);
  const Offset at = Advance().at;
  return Wrap(Kind::kNot, at, ParseNot());
}

Expr ExpressionParser::ParseComparison() {
  static constexpr std::string_view kOperators[] = {
      "<", ">", "<=", ">=", "==", "!=", "in", "is", "not"};
  const auto sees_operator = [&] { return std::ranges::count(kOperators, Peek().text) > 0; };
  Expr expr = ParseBinary(1);
  if (!sees_operator()) return expr;
  expr = Wrap(Kind::kComparison, Peek().at, std::move(expr));
  while (sees_operator()) {
    const Token& token = Advance();
    std::string_view symbol = token.text;
    if (symbol == "is" && Take("not")) symbol = "is not";
    if (symbol == "not") {
      Expect("in");
      symbol = "not in";
    }
    Append(expr, Wrap(Kind::kUnary, token.at, ParseBinary(1), symbol));
  }
  return expr;
}

Expr ExpressionParser::ParseBinary(int weakest) {
  Expr left = ParseUnary();
  while (StrengthOf(Peek()) >= weakest) {
    const Nesting nesting(*this);
    const Token& token = Advance();
    left = Wrap(Kind::kBinary, token.at, std::move(left), token.text);
    Append(left, ParseBinary(StrengthOf(token) + 1));
  }
  return left;
}

Expr ExpressionParser::ParseUnary() {
  if (Sees("-") || Sees("+") || Sees("~")) {
    const Nesting nesting(*this);
    const Token& token = Advance();
    // The lowest int can be written only with its sign.
    if (token.text == "-" && Peek().kind == Token::Kind::kNumber && Peek(1).text != "**") {
      return ParseNumber(/*negative=*/true);
    }
    return Wrap(Kind::kUnary, token.at, ParseUnary(), token.text);
  }
  Expr expr = ParsePostfix();
  if (!Sees("**")) return expr;
  const Nesting nesting(*this);
  expr = Wrap(Kind::kBinary, Advance().at, std::move(expr), "**");
  Append(expr, ParseUnary());
  return expr;
}

Expr ExpressionParser::ParsePostfix() {
  Expr expr = ParseAtom();
  for (;;) {
    const Offset at = Peek().at;
    if (Take(".")) {
      const Offset name_at = Peek().at;
      expr = Wrap(Kind::kAttribute, name_at, std::move(expr), ExpectName());
    } else if (Take("(")) {
      const Offset callee_at = expr.at;
      expr = Wrap(Kind::kCall, callee_at, std::move(expr));
      ParseArguments(expr);
    } else if (Take("[")) {
      expr = Wrap(Kind::kSubscript, at, std::move(expr));
      Append(expr, ParseSequence(&ExpressionParser::ParseIndex));
      Expect("]");
    } else {
      return expr;
    }
  }
}

void ExpressionParser::ParseArguments(Expr& call) {
  while (!Take(")")) {
    const Token& token = Peek();
    if (Sees("**")) Unsupported("passing keywords with `**`");
    if (token.kind == Token::Kind::kName && Peek(1).text == "=") {
      const std::string name = ExpectName();
      Advance();
      Append(call, Wrap(Kind::kKeyword, token.at, ParseExpression(), name));
    } else {
      if (call.parts.back().kind == Kind::kKeyword)
        Expected("a keyword argument, since one came before");
      Expr argument = ParseItem();
      if (Sees("for")) argument = ParseClauses(Kind::kListComprehension, std::move(argument));
      Append(call, std::move(argument));
    }
    if (!Sees(")") && !Take(",")) Expected("`,` or `)`");
  }
}

Expr ExpressionParser::ParseIndex() {
  const Offset at = Peek().at;
  const auto bound = [&] { return StartsExpression() ? ParseExpression() : Expr{.at = at}; };
  Expr first = Sees(":") ? Expr{.at = at} : ParseExpression();
  if (!Take(":")) return first;
  Expr slice = Wrap(Kind::kSlice, at, std::move(first));
  Append(slice, bound());
  Append(slice, Take(":") ? bound() : Expr{.at = at});
  return slice;
}

Expr ExpressionParser::ParseAtom() {
  const Token& token = Peek();
  if (token.kind == Token::Kind::kNumber) return ParseNumber(/*negative=*/false);
  if (token.kind == Token::Kind::kString) return ParseStrings();
  if (Sees("(")) return ParseDisplay(Kind::kTuple, ")");
  if (Sees("[")) return ParseDisplay(Kind::kList, "]");
  if (Sees("{")) return ParseDict();
  if (Take("...")) return {Kind::kEllipsis, token.at};
  if (Take("None")) return {.at = token.at};
  if (Take("True") || Take("False")) return {.at = token.at, .value = token.text == "True"};
  if (Sees("lambda") || Sees("yield") || Sees("await"))
    Unsupported(absl::StrFormat("`%s`", token.text));
  if (token.kind != Token::Kind::kName || IsKeyword(token.text)) Expected("an expression");
  return {Kind::kName, token.at, ExpectName()};
}

Expr ExpressionParser::ParseDisplay(Kind kind, std::string_view close) {
  const Nesting nesting(*this);
  Expr display{kind, Advance().at};
  while (!Take(close)) {
    Expr item = ParseItem();
    if (display.parts.empty() && (Sees("for") || (kind == Kind::kTuple && Sees(")")))) {
      if (Sees("for")) item = ParseClauses(Kind::kListComprehension, std::move(item));
      Expect(close);
      return item;
    }
    Append(display, std::move(item));
    if (!Sees(close) && !Take(",")) Expected(absl::StrFormat("`,` or `%s`", close));
  }
  return display;
}

Expr ExpressionParser::ParseDict() {
  const Nesting nesting(*this);
  Expr dict{Kind::kDict, Advance().at};
  while (!Take("}")) {
    if (Sees("**")) Unsupported("unpacking a dict with `**`");
    Append(dict, ParseExpression());
    if (!Take(":")) source_.Refuse(dict.at, "a set is not supported in scripts");
    Append(dict, ParseExpression());
    if (dict.parts.size() == 2 && Sees("for")) {
      dict.kind = Kind::kTuple;
      dict = ParseClauses(Kind::kDictComprehension, std::move(dict));
      Expect("}");
      break;
    }
    if (!Sees("}") && !Take(",")) Expected("`,` or `}`");
  }
  return dict;
}

Expr ExpressionParser::ParseClauses(Kind kind, Expr item) {
  const Nesting nesting(*this);
  const Offset at = item.at;
  Expr comprehension = Wrap(kind, at, std::move(item));
  while (Sees("for") || Sees("if")) {
    const Token& token = Advance();
    Expr clause{token.text == "for" ? Kind::kFor : Kind::kIf, token.at};
    if (clause.kind == Kind::kFor) {
      Append(clause, ParseTargets());
      Expect("in");
    }
    Append(clause, ParseLogic(/*is_or=*/true));
    Append(comprehension, std::move(clause));
  }
  return comprehension;
}

}  // namespace weft::script
