#pragma once

#include <string_view>

#include "core/script/syntax/ast.h"
#include "core/script/syntax/lexer.h"

namespace weft::script {

// A cursor over tokens, and recursive descent over expressions. Throws Error.
class ExpressionParser {
 public:
  // `depth` is how deep the tokens already lie.
  ExpressionParser(const Source& source, std::vector<Token> tokens, int depth = 0)
      : source_(source), tokens_(std::move(tokens)), depth_(depth) {}

  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& Advance();
  // These take a symbol or a keyword.
  bool Sees(std::string_view text) const { return Peek().text == text; }
  bool Take(std::string_view text);
  void Expect(std::string_view text);
  void ExpectEnd() const;
  std::string ExpectName();
  [[noreturn]] void Expected(std::string_view what) const;
  [[noreturn]] void Unsupported(std::string_view what) const;

  Expr ParseExpression();
  // One, or several as a tuple with no brackets.
  Expr ParseExpressions();
  // The same before an `in`.
  Expr ParseTargets();
  // From the expression that `range` holds.
  Expr ParseFragment(Range range);

 protected:
  // One level of recursion.
  class Nesting {
   public:
    explicit Nesting(ExpressionParser& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    ExpressionParser& parser_;
  };

  bool StartsExpression() const;
  ExpressionParser Within(Range range) const;

  const Source& source_;

 private:
  using Rule = Expr (ExpressionParser::*)();

  void Append(Expr& parent, Expr part) const;
  Expr Wrap(Expr::Kind kind, Offset at, Expr part, std::string_view text = "") const;
  Expr ParseSequence(Rule item);
  Expr ParseItem();
  Expr ParseTarget();
  Expr ParseLogic(bool is_or);
  Expr ParseNot();
  Expr ParseComparison();
  Expr ParseBinary(int weakest);
  Expr ParseUnary();
  Expr ParsePostfix();
  void ParseArguments(Expr& call);
  Expr ParseIndex();
  Expr ParseAtom();
  Expr ParseDisplay(Expr::Kind kind, std::string_view close);
  Expr ParseDict();
  Expr ParseClauses(Expr::Kind kind, Expr item);

  // In literals.cc.
  Expr ParseNumber(bool negative);
  Expr ParseStrings();
  void ParseFields(Range range, bool raw, Expr& format, std::string& pattern);

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_;
};

}  // namespace weft::script
