#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/function/value.h"
#include "core/script/syntax/source.h"

namespace weft::script {

// An expression, a target of an assignment, or a type.
struct Expr {
  enum class Kind : uint8_t {
    kConstant,           // `value`
    kEllipsis,           //
    kName,               // `text`
    kAttribute,          // parts[0].text
    kSubscript,          // parts[0][parts[1]]
    kSlice,              // Three parts, each of which may be None.
    kCall,               // parts[0](parts[1], ...)
    kKeyword,            // text=parts[0], in a call
    kStarred,            // *parts[0]
    kUnary,              // text parts[0]
    kBinary,             // parts[0] text parts[1]
    kNot,                // not parts[0]
    kAnd,                // Two parts or more.
    kOr,                 //
    kComparison,         // parts[0], then a kUnary for each operator and its right side.
    kConditional,        // parts[1] if parts[0] else parts[2]
    kTuple,              //
    kList,               //
    kDict,               // Keys and values in turn.
    kListComprehension,  // The item, then kFor and kIf clauses. Also a generator.
    kDictComprehension,  // A kTuple of key and value, then the same.
    kFor,                // for parts[0] in parts[1]
    kIf,                 // if parts[0]
    kFormat,             // An f-string: the template, and the arguments of its format().
  };

  bool is_none() const { return kind == Kind::kConstant && value.is_none(); }

  Kind kind = Kind::kConstant;
  Offset at = 0;
  std::string text;
  Value value;
  std::vector<Expr> parts;
  // Of the tree below it, which bounds the recursion of whatever walks it.
  int height = 1;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind : uint8_t {
    kPass,
    kExpression,
    kAssign,     // The targets, then the value.
    kAnnotated,  // The target, the type and perhaps the value.
    kAugmented,  // parts[0] text= parts[1]
    kIf,         // A condition for each block, but for that of an `else`.
    kWhile,      //
    kFor,        // The target and what it runs over.
    kWith,       // The context and perhaps a target.
    kBreak,
    kContinue,
    kReturn,
    kRaise,
    kAssert,  // The condition and perhaps a message.
    kDelete,
  };

  Kind kind = Kind::kPass;
  Offset at = 0;
  std::string text;
  std::vector<Expr> parts;
  std::vector<Block> blocks;
};

// A parameter, or a field in the body of a class.
struct Declaration {
  std::string name;
  Offset at = 0;
  std::optional<Expr> type;
  std::optional<Expr> default_value;
  bool keyword_only = false;
};

struct FunctionSyntax {
  // Whether its body is only `...`, which declares a function that is served by something else.
  bool is_stub() const {
    return !body.empty() && body.back().kind == Statement::Kind::kExpression &&
           body.back().parts[0].kind == Expr::Kind::kEllipsis &&
           (body.size() == 1 || (body.size() == 2 && body[0].kind == Statement::Kind::kPass));
  }

  std::string name;
  Offset at = 0;
  std::vector<Expr> decorators;
  std::vector<Declaration> parameters;
  // Only in the library: it takes any further positional values.
  bool variadic = false;
  std::optional<Expr> result;
  Block body;
};

struct ClassSyntax {
  std::string name;
  Offset at = 0;
  std::vector<Expr> decorators;
  std::vector<Expr> bases;
  std::vector<Declaration> fields;
  std::vector<FunctionSyntax> methods;
};

struct ModuleSyntax {
  // The dotted path that each imported name stands for.
  std::map<std::string, std::string> imports;
  std::vector<Declaration> constants;
  std::vector<FunctionSyntax> functions;
  std::vector<ClassSyntax> classes;
};

}  // namespace weft::script
