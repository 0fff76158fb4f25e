#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/error.h"
#include "core/function/schema.h"

namespace weft {
namespace {

using Kind = Type::Kind;

// Bounds the recursion of everything that walks a type or a default.
constexpr int kMaxDepth = 32;

Kind KindNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"Any", Kind::kAny},          {"None", Kind::kNone},     {"NoneType", Kind::kNone},
      {"bool", Kind::kBool},        {"SymBool", Kind::kBool},  {"int", Kind::kInt},
      {"SymInt", Kind::kInt},       {"Layout", Kind::kInt},    {"MemoryFormat", Kind::kInt},
      {"ScalarType", Kind::kDType}, {"float", Kind::kFloat},   {"SymFloat", Kind::kFloat},
      {"Scalar", Kind::kScalar},    {"str", Kind::kString},    {"Device", Kind::kString},
      {"bytes", Kind::kBytes},      {"Tensor", Kind::kTensor}, {"Dict", Kind::kDict},
      {"Future", Kind::kFuture}};
  for (const auto& [known, kind] : kKinds) {
    if (known == name) return kind;
  }
  return Kind::kObject;
}

// Other languages' words. Taken for the names of classes, they would make every call fail.
constexpr std::pair<const char*, const char*> kSlips[] = {
    {"string", "str"},    {"double", "float"}, {"float32", "float"}, {"float64", "float"},
    {"long", "int"},      {"int32", "int"},    {"int64", "int"},     {"boolean", "bool"},
    {"tensor", "Tensor"}, {"rref", "RRef"},    {"any", "Any"}};

// Whether the whole of `text` is a T.
template <class T>
bool ParseNumber(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

// Recursive descent. Throws Error.
class Schema::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Schema ParseSchema() {
    Schema schema;
    schema.declaration_ = text_;
    schema.full_name_ = ExpectName("a function name", kQualified);
    Expect("(");
    ParseParameters(schema);
    Expect("->");
    Type result = ParseType(0);
    TakeWord(kPlain);  // A result may have a name.
    if (result.kind == Kind::kTuple) {
      schema.returns_ = std::move(result.elements);
    } else {
      schema.returns_.push_back(std::move(result));
    }
    if (SkipSpace() < text_.size()) Fail("expected the end");
    return schema;
  }

 private:
  // What a word may contain besides letters and digits.
  static constexpr std::string_view kPlain = "_";
  static constexpr std::string_view kQualified = "_:.";
  static constexpr std::string_view kLiteral = "_+-.";

  void ParseParameters(Schema& schema) {
    bool keyword_only = false;
    ParseList(")", [&] {
      if (schema.variadic_) Fail("`...` must come last");
      if (!keyword_only && Take("...")) {
        schema.variadic_ = true;
      } else if (!keyword_only && Take("*")) {
        keyword_only = true;
      } else {
        Parameter parameter = ParseParameter();
        parameter.keyword_only = keyword_only;
        for (const Parameter& earlier : schema.parameters_) {
          if (earlier.name == parameter.name) Fail("a second parameter named " + earlier.name);
        }
        schema.parameters_.push_back(std::move(parameter));
        if (!keyword_only) ++schema.positional_count_;
      }
    });
  }

  Parameter ParseParameter() {
    Parameter parameter{.type = ParseType(0)};
    parameter.name = ExpectName("a parameter name", kPlain);
    if (!Take("=")) return parameter;
    Value value = ParseLiteral(0);
    if (parameter.type.Repeats(value)) value = parameter.type.Repeat(value);
    if (!parameter.type.Accepts(value)) {
      Fail("the default of " + parameter.name + " is not of type " + parameter.type.text);
    }
    parameter.default_value = std::move(value);
    return parameter;
  }

  Type ParseType(int depth) {
    const size_t start = SkipSpace();
    Type type = ParseTypeWithoutSuffix(depth);
    for (;;) {
      type.text = text_.substr(start, token_end_ - start);
      Type outer;
      if (Take("?")) {
        outer.kind = Kind::kOptional;
      } else if (Take("[")) {
        outer.kind = Kind::kList;
        outer.repeat_count = ParseRepeatCount();
      } else {
        return type;
      }
      CheckDepth(++depth);
      outer.elements.push_back(std::move(type));
      type = std::move(outer);
    }
  }

  Type ParseTypeWithoutSuffix(int depth) {
    CheckDepth(depth);
    if (Take("(")) {
      Type tuple{.kind = Kind::kTuple};
      ParseList(")", [&] {
        tuple.elements.push_back(ParseType(depth + 1));
        TakeWord(kPlain);  // A field may have a name.
      });
      return tuple;
    }
    const std::string name(ExpectName("a type", kQualified));
    for (const auto& [slip, meant] : kSlips) {
      if (name == slip) Fail("the type " + name + " is written " + meant);
    }
    Type type{.kind = KindNamed(name)};
    if (type.kind == Kind::kTensor && Take("(")) TakeUntil(")");
    if (type.kind == Kind::kDict || type.kind == Kind::kFuture) {
      Expect("(");
      type.elements.push_back(ParseType(depth + 1));
      if (type.kind == Kind::kDict) {
        Expect(",");
        type.elements.push_back(ParseType(depth + 1));
      }
      Expect(")");
    }
    return type;
  }

  size_t ParseRepeatCount() {
    size_t count = 0;
    const std::string_view digits = TakeWord(kPlain);
    if (!digits.empty() && (!ParseNumber(digits, count) || count > kMaxRank)) {
      Fail(absl::StrFormat("expected a length of at most %d", kMaxRank));
    }
    Expect("]");
    return count;
  }

  Value ParseLiteral(int depth) {
    CheckDepth(depth);
    if (Take("[")) {
      Value::Items items;
      ParseList("]", [&] { items.push_back(ParseLiteral(depth + 1)); });
      return Value::List(std::move(items));
    }
    for (const std::string_view quote : {"\"", "'"}) {
      if (Take(quote)) return TakeUntil(quote);
    }
    const std::string_view word = TakeWord(kLiteral);
    if (word == "None") return {};
    if (word == "True" || word == "False") return word == "True";
    if (int64_t integer = 0; ParseNumber(word, integer)) return integer;
    if (double real = 0; ParseNumber(word, real)) return real;
    Fail("expected a default value");
  }

  // Items between commas, up to and including `close`.
  template <class ParseItem>
  void ParseList(std::string_view close, ParseItem parse_item) {
    if (Take(close)) return;
    do {
      parse_item();
    } while (Take(","));
    Expect(close);
  }

  size_t SkipSpace() {
    while (at_ < text_.size() && absl::ascii_isspace(text_[at_])) ++at_;
    return at_;
  }

  std::string_view Advance(size_t count) {
    token_end_ = at_ += count;
    return text_.substr(at_ - count, count);
  }

  bool Take(std::string_view token) {
    if (!text_.substr(SkipSpace()).starts_with(token)) return false;
    Advance(token.size());
    return true;
  }

  // May be empty.
  std::string_view TakeWord(std::string_view punctuation) {
    const std::string_view rest = text_.substr(SkipSpace());
    const auto* end = std::find_if_not(rest.begin(), rest.end(), [&](char c) {
      return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
    });
    return Advance(end - rest.begin());
  }

  // Takes `close` too, and returns what comes before it.
  std::string_view TakeUntil(std::string_view close) {
    const std::string_view contents = Advance(std::min(text_.find(close, at_), text_.size()) - at_);
    Expect(close);
    return contents;
  }

  void Expect(std::string_view token) {
    if (!Take(token)) Fail(absl::StrFormat("expected `%s`", token));
  }

  std::string_view ExpectName(std::string_view what, std::string_view punctuation) {
    if (SkipSpace() == text_.size() || !(absl::ascii_isalpha(text_[at_]) || text_[at_] == '_')) {
      Fail(absl::StrFormat("expected %s", what));
    }
    return TakeWord(punctuation);
  }

  void CheckDepth(int depth) const {
    if (depth > kMaxDepth) Fail("nested too deeply");
  }

  [[noreturn]] void Fail(const std::string& problem) const {
    Throw(InvalidArgument("bad schema \"%s\": %s at column %d", text_, problem, at_ + 1));
  }

  const std::string_view text_;
  size_t at_ = 0;
  // Like at_, but before any space that was skipped.
  size_t token_end_ = 0;
};

absl::StatusOr<Schema> Schema::Parse(std::string_view declaration) {
  try {
    return Parser(declaration).ParseSchema();
  } catch (const Error& error) {
    return error.status();
  }
}

}  // namespace weft
