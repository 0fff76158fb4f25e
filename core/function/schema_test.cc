#include "core/function/schema.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/function/binder.h"
#include "core/function/value_traits.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using Kind = Type::Kind;

Schema Parse(std::string_view declaration) { return ValueOrThrow(Schema::Parse(declaration)); }

Type TypeOf(const std::string& text) {
  return Parse("f(" + text + " x) -> ()").parameters()[0].type;
}

Value Ints(std::vector<int> numbers) { return ToValue(std::move(numbers)); }

TEST(SchemaTest, ParsesAnOperator) {
  const std::string text =
      "aten::max.dim(Tensor(a -> *) self, int[1]? dim, *, bool keepdim=False) -> "
      "(Tensor(a!) values, Tensor(a)[] indices)";
  const Schema schema = Parse(text);
  EXPECT_EQ(schema.declaration(), text);
  EXPECT_EQ(schema.full_name(), "aten::max.dim");
  EXPECT_EQ(schema.name(), "aten::max");
  EXPECT_EQ(schema.overload(), "dim");
  EXPECT_EQ(schema.positional_count(), 2);
  ASSERT_EQ(schema.parameters().size(), 3);
  EXPECT_EQ(schema.parameters()[0].type.kind, Kind::kTensor);
  EXPECT_EQ(schema.parameters()[1].name, "dim");
  EXPECT_EQ(schema.parameters()[1].type.text, "int[1]?");
  EXPECT_EQ(schema.parameters()[1].default_value, std::nullopt);
  EXPECT_FALSE(schema.parameters()[1].keyword_only);
  EXPECT_TRUE(schema.parameters()[2].keyword_only);
  ASSERT_EQ(schema.returns().size(), 2);
  EXPECT_EQ(schema.returns()[1].kind, Kind::kList);
}

TEST(SchemaTest, OnlyOperatorsHaveOverloads) {
  for (const std::string name : {"Head.forward", "weft::rref.fetch", "aten::relu"}) {
    const Schema schema = Parse(name + "() -> ()");
    EXPECT_EQ(schema.name(), name);
    EXPECT_EQ(schema.overload(), "");
    EXPECT_TRUE(schema.returns().empty());
  }
}

TEST(SchemaTest, ParsesDefaults) {
  const Schema schema = Parse(
      "f(int a=-100, float b=0., float c=1.0000000000000001e-05, str d=\"x, y)\", bool e=True, "
      "Tensor? f=None, int[] g=[], SymInt[2] h=[1, 2], int[2] i=3) -> ()");
  Value::Items defaults;
  for (const Parameter& each : schema.parameters()) {
    defaults.push_back(each.default_value.value_or("absent"));
  }
  EXPECT_THAT(defaults, ElementsAre(-100, 0.0, 1e-5, "x, y)", true, Value(), Ints({}), Ints({1, 2}),
                                    Ints({3, 3})));
}

TEST(SchemaTest, RefusesMalformedDeclarations) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "expected a function name at column 1"},
      {"f", "expected `(`"},
      {"f(int) -> ()", "expected a parameter name at column 6"},
      {"f(int x,) -> ()", "expected a type"},
      {"f(int x)", "expected `->`"},
      {"f() -> int, int", "expected the end"},
      {"f(int x, float x) -> ()", "a second parameter named x"},
      {"f(..., int x) -> ()", "must come last"},
      {"f(*, int x, ...) -> ()", "expected a type"},
      {"f(int x=1.5) -> ()", "the default of x is not of type int"},
      {"f(int x=one) -> ()", "expected a default value"},
      {"f(str x=\"open) -> ()", "expected `\"`"},
      {"f(int[999999999] x=0) -> ()", "at most 64"},
      {"f(Dict(str) x) -> ()", "expected `,`"},
      {"f(Tensor(a x", "expected `)`"},
      {"f() -> " + std::string(100000, '('), "nested too deeply"},
      {"f() -> int" + std::string(100000, '?'), "nested too deeply"},
      {"f(Any x=" + std::string(100000, '['), "nested too deeply"}};
  for (const auto& [text, problem] : cases) {
    EXPECT_THAT(Schema::Parse(text).status(), FailsWith(Code::kInvalidArgument, problem));
  }
}

struct Table final : Object {
  std::string_view class_name() const override { return "my::Table"; }
};

TEST(TypeTest, AcceptsItsValuesAndNoOthers) {
  const Value tensor = Tensor::Empty({});
  const Value table = MakeRef<Table>();
  const struct {
    const char* type;
    Value::Items accepted;
    Value::Items refused;
  } cases[] = {
      {"Any", {Value(), 1, table}, {}},
      {"None", {Value()}, {0}},
      {"bool", {true}, {1}},
      {"int", {1}, {true, 1.0, Value()}},
      {"float", {1, 1.5}, {true, "1"}},
      {"Scalar", {1, 1.5, true}, {tensor}},
      {"ScalarType", {6}, {8, "float32"}},
      {"str", {"a"}, {Value::Bytes("a")}},
      {"bytes", {Value::Bytes("a")}, {"a"}},
      {"Tensor?[]", {Value::List({tensor, Value()}), Value::Tuple({})}, {tensor, Ints({1})}},
      {"(int, str)",
       {Value::Tuple({1, "a"})},
       {Ints({1}), Ints({1, 2}), Value::Tuple({1, "a", 2})}},
      {"Dict(str, int)",
       {Value::Dict({{"a", 1}})},
       {Value::Dict({{1, 1}}), Value::Dict({{"a", "b"}})}},
      {"Future(int)", {Future<Value>::Ready(1)}, {1}},
      {"my::Table?", {table, Value()}, {tensor}},
      {"Object", {table}, {1}},
      {"RRef", {}, {table}}};
  for (const auto& each : cases) {
    const Type type = TypeOf(each.type);
    for (const Value& value : each.accepted) EXPECT_TRUE(type.Accepts(value)) << each.type << value;
    for (const Value& value : each.refused) EXPECT_FALSE(type.Accepts(value)) << each.type << value;
  }
}

constexpr char kScale[] = "scale(int x, float by=2., int[2] pad=0, *, str mode=\"up\") -> int";

Value::Items Bound(std::string_view declaration, Arguments arguments) {
  ThrowIfError(Bind(Parse(declaration), arguments));
  EXPECT_TRUE(arguments.keywords.empty());
  return {arguments.positional.begin(), arguments.positional.end()};
}

// S4
TEST(BinderTest, FillsFromTheLeftThenByKeywordThenByDefault) {
  EXPECT_THAT(Bound(kScale, MakeArguments(1)), ElementsAre(1, 2.0, Ints({0, 0}), "up"));
  EXPECT_THAT(Bound(kScale, MakeArguments(1, 3, 4)), ElementsAre(1, 3, Ints({4, 4}), "up"));
  EXPECT_THAT(Bound(kScale, MakeArguments(Kw("mode", "down"), Kw("pad", Shape{5}), Kw("x", 7))),
              ElementsAre(7, 2.0, Ints({5}), "down"));
}

TEST(BinderTest, AnEllipsisTakesAnyFurtherValues) {
  constexpr char kLog[] = "log(int level=0, ...) -> ()";
  EXPECT_THAT(Bound(kLog, {}), ElementsAre(0));
  EXPECT_THAT(Bound(kLog, MakeArguments(1, "a", 2.5)), ElementsAre(1, "a", 2.5));
  WEFT_EXPECT_ERROR(Bound(kLog, MakeArguments("a", 1)), kInvalidArgument, "\"level\"");
}

// S5
TEST(BinderTest, AMissingArgumentIsNamedWithTheDeclaration) {
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(Kw("by", 1))), kInvalidArgument,
                    "scale: missing argument \"x\"", kScale);
}

// S6
TEST(BinderTest, UnknownAndRepeatedKeywordsAreNamed) {
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1, Kw("z", 1))), kInvalidArgument,
                    "unknown keyword \"z\"", kScale);
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1, Kw("x", 1))), kInvalidArgument,
                    "\"x\" is given twice");
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1, Kw("by", 1), Kw("by", 2))), kInvalidArgument,
                    "\"by\" is given twice");
}

// S7
TEST(BinderTest, SurplusAndWronglyTypedArgumentsAreRefused) {
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1, 2, Shape{}, "up")), kInvalidArgument,
                    "got 4, takes at most 3", kScale);
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1.5)), kInvalidArgument,
                    "\"x\" must be int, not float", kScale);
  WEFT_EXPECT_ERROR(Bound(kScale, MakeArguments(1, Kw("pad", Value::List({1, "a"})))),
                    kInvalidArgument, "\"pad\" must be int[2], not list holding str");
}

TEST(BinderTest, AFailureLeavesTheArgumentsAsTheyWere) {
  Arguments arguments = MakeArguments(1, 2, 3, Kw("mode", 4));
  EXPECT_FALSE(TryBind(Parse(kScale), arguments));
  EXPECT_THAT(arguments.positional, ElementsAre(1, 2, 3));
  EXPECT_THAT(arguments.keywords, ElementsAre(::testing::Pair("mode", 4)));
}

}  // namespace
}  // namespace weft
