#include "core/script/syntax/parser.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/script/limits.h"
#include "core/script/syntax/expression_parser.h"

namespace weft::script {
namespace {

using Kind = Statement::Kind;

class Parser : ExpressionParser {
 public:
  Parser(const Source& source, Tokens tokens, Dialect dialect)
      : ExpressionParser(source, std::move(tokens.tokens)),
        type_comments_(std::move(tokens.type_comments)),
        dialect_(dialect) {}

  ModuleSyntax ParseModule() {
    while (Peek().kind != Token::Kind::kEnd) {
      std::vector<Expr> decorators = ParseDecorators();
      if (Sees("def")) {
        module_.functions.push_back(ParseFunction(std::move(decorators), /*in_class=*/false));
      } else if (Sees("class")) {
        module_.classes.push_back(ParseClass(std::move(decorators)));
      } else if (Sees("import") || Sees("from")) {
        ParseImport();
      } else if (Sees("if") && Peek(1).text == "__name__" && Peek(2).text == "==") {
        SkipStatement();
      } else if (!SkipFiller()) {
        module_.constants.push_back(ParseDeclarationLine(
            "outside its functions and classes, a script may have only imports and constants"));
      }
    }
    return std::move(module_);
  }

 private:
  bool TakeToken(Token::Kind kind) {
    if (Peek().kind != kind) return false;
    Advance();
    return true;
  }

  void EndLine() {
    if (!TakeToken(Token::Kind::kNewline)) Expected("the end of the line");
  }

  // A docstring or a `pass`.
  bool SkipFiller() {
    if (Peek().kind != Token::Kind::kString && !Sees("pass") && !Sees("...")) return false;
    Advance();
    while (TakeToken(Token::Kind::kString)) {
    }
    EndLine();
    return true;
  }

  // With its block, which is for Python alone.
  void SkipStatement() {
    while (!TakeToken(Token::Kind::kNewline) && Peek().kind != Token::Kind::kEnd) Advance();
    if (!TakeToken(Token::Kind::kIndent)) return;
    for (int depth = 1; depth > 0 && Peek().kind != Token::Kind::kEnd; Advance()) {
      depth += (Peek().kind == Token::Kind::kIndent) - (Peek().kind == Token::Kind::kDedent);
    }
  }

  std::string ParsePath() {
    std::string path = ExpectName();
    while (Take(".")) path += "." + ExpectName();
    return path;
  }

  void ParseImport() {
    std::string package;
    if (Take("from")) {
      while (Take(".") || Take("...")) package += ".";
      if (!Sees("import")) package += ParsePath() + ".";
    }
    Expect("import");
    const bool bracketed = Take("(");
    do {
      if (Take("*") || (bracketed && Sees(")"))) break;
      const std::string path = ParsePath();
      const std::string root = path.substr(0, path.find('.'));
      if (Take("as")) {
        module_.imports[ExpectName()] = package + path;
      } else {
        module_.imports[root] = package + root;
      }
    } while (Take(","));
    if (bracketed) Expect(")");
    if (!Take(";") || Peek().kind == Token::Kind::kNewline) EndLine();
  }

  std::vector<Expr> ParseDecorators() {
    std::vector<Expr> decorators;
    while (Take("@")) {
      decorators.push_back(ParseExpression());
      EndLine();
    }
    if (Sees("async")) Unsupported("`async`");
    if (!decorators.empty() && !Sees("def") && !Sees("class")) Expected("`def` or `class`");
    return decorators;
  }

  Declaration ParseDeclaration() {
    Declaration declaration{.at = Peek().at};
    declaration.name = ExpectName();
    if (Take(":")) declaration.type = ParseExpression();
    if (Take("=")) declaration.default_value = ParseExpression();
    return declaration;
  }

  Declaration ParseDeclarationLine(std::string_view otherwise) {
    if (Peek().kind == Token::Kind::kIndent) Expected("a definition");
    if (Peek().kind != Token::Kind::kName || (Peek(1).text != "=" && Peek(1).text != ":") ||
        Sees("try")) {
      source_.Refuse(Peek().at, otherwise);
    }
    Declaration declaration = ParseDeclaration();
    EndLine();
    return declaration;
  }

  ClassSyntax ParseClass(std::vector<Expr> decorators) {
    Expect("class");
    ClassSyntax syntax{.at = Peek().at, .decorators = std::move(decorators)};
    syntax.name = ExpectName();
    if (Take("(")) {
      while (!Take(")")) {
        syntax.bases.push_back(ParseExpression());
        if (!Sees(")")) Expect(",");
      }
    }
    Expect(":");
    if (SkipFiller()) return syntax;
    EndLine();
    if (!TakeToken(Token::Kind::kIndent)) Expected("an indented block");
    while (!TakeToken(Token::Kind::kDedent)) {
      decorators = ParseDecorators();
      if (Sees("def")) {
        syntax.methods.push_back(ParseFunction(std::move(decorators), /*in_class=*/true));
      } else if (!SkipFiller()) {
        syntax.fields.push_back(
            ParseDeclarationLine("a class may have only methods and the types of its fields"));
      }
    }
    return syntax;
  }

  FunctionSyntax ParseFunction(std::vector<Expr> decorators, bool in_class) {
    Expect("def");
    FunctionSyntax function{.at = Peek().at, .decorators = std::move(decorators)};
    function.name = dialect_ == Dialect::kLibrary ? ParsePath() : ExpectName();
    ParseParameters(function);
    if (Take("->")) function.result = ParseExpression();
    Expect(":");
    // Its types may be in comments, which come before its first statement.
    size_t ahead = 0;
    while (Peek(ahead).text.empty() && ahead < 2) ++ahead;
    ApplyTypeComments(function, Peek(ahead).at, in_class);
    function.body = ParseBlock();
    return function;
  }

  void ParseParameters(FunctionSyntax& function) {
    Expect("(");
    for (bool keyword_only = false; !Take(")");) {
      if (Sees("**")) Unsupported("a `**` parameter");
      if (Sees("*") && Peek(1).kind == Token::Kind::kName) {
        if (dialect_ != Dialect::kLibrary) Unsupported("a `*` parameter");
        function.variadic = true;
        Advance();
        Advance();
      } else if (Take("*")) {
        keyword_only = true;
      } else if (!Take("/")) {
        if (function.parameters.size() == kMaxParameters) {
          source_.Refuse(Peek().at, absl::StrFormat("a function may have at most %d parameters",
                                                    kMaxParameters));
        }
        function.parameters.push_back(ParseDeclaration());
        function.parameters.back().keyword_only = keyword_only;
      }
      if (!Sees(")") && !Take(",")) Expected("`,` or `)`");
    }
  }

  // Either "(int, str) -> bool", or a comment after each parameter and "(...) -> bool".
  void ApplyTypeComments(FunctionSyntax& function, Offset end, bool in_class) {
    std::vector<Declaration>& parameters = function.parameters;
    for (auto comment = FirstTypeCommentFrom(function.at);
         comment != type_comments_.end() && comment->first < end; ++comment) {
      ExpressionParser parser = Within(*comment);
      const bool lists_all = parser.Sees("(");
      Expr types = parser.ParseExpression();
      if (!parser.Take("->")) {
        const auto after =
            std::ranges::lower_bound(parameters, comment->first, {}, &Declaration::at);
        if (lists_all || after == parameters.begin()) parser.Expected("`->` and the result's type");
        parser.ExpectEnd();
        std::prev(after)->type = std::move(types);
        continue;
      }
      function.result = parser.ParseExpression();
      parser.ExpectEnd();
      if (types.kind == Expr::Kind::kEllipsis) continue;
      std::vector<Expr> each = types.kind == Expr::Kind::kTuple ? types.parts : std::vector{types};
      const size_t skipped = in_class && each.size() + 1 == parameters.size() ? 1 : 0;
      if (each.size() + skipped != parameters.size()) {
        source_.Refuse(types.at, absl::StrFormat("the comment has %d types for %d parameters",
                                                 each.size(), parameters.size()));
      }
      for (size_t i = 0; i < each.size(); ++i) parameters[i + skipped].type = std::move(each[i]);
    }
  }

  std::vector<Range>::const_iterator FirstTypeCommentFrom(Offset at) const {
    return std::ranges::lower_bound(type_comments_, at, {}, &Range::first);
  }

  // What follows a colon.
  Block ParseBlock() {
    const Nesting nesting(*this);
    Block block;
    if (!TakeToken(Token::Kind::kNewline)) {
      ParseLine(block);
      return block;
    }
    if (!TakeToken(Token::Kind::kIndent)) Expected("an indented block");
    while (!TakeToken(Token::Kind::kDedent)) {
      if (Sees("if")) {
        block.push_back(ParseIf());
      } else if (Sees("while") || Sees("for")) {
        block.push_back(ParseLoop());
      } else if (Take("with")) {
        block.push_back(ParseWith());
      } else {
        ParseLine(block);
      }
    }
    return block;
  }

  Statement ParseIf() {
    Statement statement{Kind::kIf, Advance().at};
    do {
      statement.parts.push_back(ParseExpression());
      Expect(":");
      statement.blocks.push_back(ParseBlock());
    } while (Take("elif"));
    if (Take("else")) {
      Expect(":");
      statement.blocks.push_back(ParseBlock());
    }
    return statement;
  }

  Statement ParseLoop() {
    Statement statement{Sees("for") ? Kind::kFor : Kind::kWhile, Peek().at};
    Advance();
    if (statement.kind == Kind::kFor) {
      statement.parts.push_back(ParseTargets());
      Expect("in");
    }
    statement.parts.push_back(ParseExpressions());
    Expect(":");
    statement.blocks.push_back(ParseBlock());
    if (Sees("else")) Unsupported("`else` after a loop");
    return statement;
  }

  Statement ParseWith() {
    const Nesting nesting(*this);
    Statement statement{Kind::kWith, Peek().at};
    statement.parts.push_back(ParseExpression());
    if (Take("as")) statement.parts.push_back(ParseExpression());
    if (Take(",")) {
      statement.blocks.emplace_back().push_back(ParseWith());
    } else {
      Expect(":");
      statement.blocks.push_back(ParseBlock());
    }
    return statement;
  }

  void ParseLine(Block& block) {
    do {
      block.push_back(ParseSimpleStatement());
    } while (Take(";") && Peek().kind != Token::Kind::kNewline);
    EndLine();
  }

  void RefuseUnsupportedStatement() const {
    for (const char* word : {"try", "global", "nonlocal", "async"}) {
      if (Sees(word)) Unsupported(absl::StrFormat("`%s`", word));
    }
    if (Sees("def") || Sees("class") || Sees("@")) Unsupported("a definition inside a function");
    if (Sees("import") || Sees("from")) Unsupported("an import inside a function");
    if (Sees("match") && Peek(1).kind == Token::Kind::kName && Peek(2).text == ":")
      Unsupported("`match`");
  }

  Statement ParseSimpleStatement() {
    RefuseUnsupportedStatement();
    Statement statement{.at = Peek().at};
    if (Take("pass")) return statement;
    if (Take("break")) return {Kind::kBreak, statement.at};
    if (Take("continue")) return {Kind::kContinue, statement.at};
    if (Take("return")) {
      statement.kind = Kind::kReturn;
      statement.parts.push_back(StartsExpression() ? ParseExpressions() : Expr{.at = statement.at});
    } else if (Take("raise")) {
      statement.kind = Kind::kRaise;
      statement.parts.push_back(ParseExpression());
      if (Sees("from")) Unsupported("`raise ... from`");
    } else if (Take("assert")) {
      statement.kind = Kind::kAssert;
      statement.parts.push_back(ParseExpression());
      if (Take(",")) statement.parts.push_back(ParseExpression());
    } else if (Take("del")) {
      statement.kind = Kind::kDelete;
      do {
        statement.parts.push_back(ParseExpression());
      } while (Take(","));
    } else {
      ParseAssignment(statement);
    }
    return statement;
  }

  // Or an expression alone.
  void ParseAssignment(Statement& statement) {
    statement.parts.push_back(ParseExpressions());
    const Token& token = Peek();
    if (Take(":")) {
      statement.kind = Kind::kAnnotated;
      statement.parts.push_back(ParseExpression());
      if (Take("=")) statement.parts.push_back(ParseExpressions());
    } else if (Sees("=")) {
      statement.kind = Kind::kAssign;
      while (Take("=")) statement.parts.push_back(ParseExpressions());
    } else if (token.kind == Token::Kind::kSymbol && token.text.ends_with('=') && !Sees(":=")) {
      statement.kind = Kind::kAugmented;
      statement.text = Advance().text.substr(0, token.text.size() - 1);
      statement.parts.push_back(ParseExpressions());
    } else if (statement.parts[0].kind != Expr::Kind::kConstant) {
      statement.kind = Kind::kExpression;
    }
  }

  const std::vector<Range> type_comments_;
  const Dialect dialect_;
  ModuleSyntax module_;
};

}  // namespace

ModuleSyntax Parse(const Source& source, Dialect dialect) {
  return Parser(source, Lex(source), dialect).ParseModule();
}

Expr ParseQuotedType(const Source& source, Offset at, size_t length) {
  const auto end = static_cast<Offset>(std::min(at + 1 + length, source.text().size()));
  return ExpressionParser(source, {{Token::Kind::kEnd, at}}).ParseFragment({at + 1, end});
}

}  // namespace weft::script
