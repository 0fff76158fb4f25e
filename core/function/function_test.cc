#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include "core/function/make_function.h"
#include "core/function/registry.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

struct Counter final : Object {
  static constexpr std::string_view kClassName = "Counter";
  std::string_view class_name() const override { return kClassName; }
  int count = 0;
};

// Claims to be of a class that it is not.
struct Impostor final : Object {
  std::string_view class_name() const override { return Counter::kClassName; }
};

TEST(ValueTest, PrintsEveryKind) {
  const Value value = Value::List(
      {Value(), true, -1, 2.5, "a\n", Value::Bytes("\xFF"), Tensor::Empty({2}),
       Value::Tuple({1, 2}), Value::Dict({{"k", 1}}), Future<Value>::Ready(1), MakeRef<Counter>()});
  EXPECT_EQ(::testing::PrintToString(value),
            R"([None, True, -1, 2.5, "a\n", b"\xff", float32[2], (1, 2), {"k": 1}, <Future>, )"
            "<Counter>]");
}

TEST(ValueTest, EqualityNeedsTheSameKind) {
  const Tensor tensor = Tensor::Empty({});
  EXPECT_EQ(Value::List({"a", tensor}), Value::List({"a", tensor}));
  EXPECT_NE(Value(tensor), Value(tensor.Alias()));
  EXPECT_NE(Value(1), Value(true));
  EXPECT_NE(Value("a"), Value::Bytes("a"));
  EXPECT_NE(Value::List({1}), Value::List({2}));
}

TEST(ValueTest, EmptyHandlesBecomeNone) {
  EXPECT_TRUE(Value(Tensor()).is_none());
  EXPECT_TRUE(Value(Ref<Object>()).is_none());
  EXPECT_TRUE(Value(Future<Value>()).is_none());
}

TEST(ValueTest, CopiesShareAndTheLastOneLetsGo) {
  const Tensor tensor = Tensor::Empty({});
  const Ref<Counter> counter = MakeRef<Counter>();
  {
    Value::Items values = {tensor, counter};
    const Value::Items copies = values;
    std::swap(values[0], values[1]);
    EXPECT_EQ(&values[0].ToObject(), counter.get());
    EXPECT_EQ(values[1].ToTensor().identity(), tensor.identity());
    values[0] = Value::List(copies);
    values[0] = values[0].items()[1];
    EXPECT_EQ(values[0], copies[1]);
  }
  EXPECT_TRUE(tensor.is_sole_owner());
  EXPECT_TRUE(counter->unique());
}

TEST(ValueTest, AnAccessorOfTheWrongKindNamesBoth) {
  WEFT_EXPECT_ERROR(Value("a").ToInt(), kInvalidArgument, "expected int, got str");
  WEFT_EXPECT_ERROR(Value().ToTensor(), kInvalidArgument, "expected Tensor, got None");
  WEFT_EXPECT_ERROR(Value(MakeRef<Counter>()).items(), kInvalidArgument, "list, got Counter");
  WEFT_EXPECT_ERROR(Value(1).ToFuture(), kInvalidArgument, "expected Future, got int");
  EXPECT_EQ(Value(2).ToFloat(), 2.0);
}

template <class T>
void ExpectRoundTrip(const T& original, const std::string& type_name) {
  const Value value = ToValue(original);
  EXPECT_TRUE(value.As<T>() == original) << value;
  EXPECT_EQ(ValueTraits<T>::TypeName(), type_name);
  EXPECT_TRUE(ValueOrThrow(Schema::Parse("f(" + type_name + " x) -> ()"))
                  .parameters()[0]
                  .type.Accepts(value));
}

TEST(ValueTraitsTest, TypesSurviveARoundTripAndMatchTheirNames) {
  ExpectRoundTrip(int8_t{-128}, "int");
  ExpectRoundTrip(1.5F, "float");
  ExpectRoundTrip(DType::kBFloat16, "ScalarType");
  ExpectRoundTrip(Shape{2, 3}, "int[]");
  ExpectRoundTrip(std::vector{true, false}, "bool[]");
  ExpectRoundTrip(std::vector<std::optional<std::string>>{"a", std::nullopt}, "str?[]");
  ExpectRoundTrip(std::tuple(Value("a"), MakeRef<Counter>()), "(Any, Counter)");
  ExpectRoundTrip(std::map<std::string, double>{{"a", 1}, {"b", 2}}, "Dict(str, float)");
}

TEST(ValueTraitsTest, WhatDoesNotFitIsRefused) {
  using Pair = std::tuple<int, int>;
  WEFT_EXPECT_ERROR(Value(128).As<int8_t>(), kInvalidArgument, "from -128 to 127, got 128");
  WEFT_EXPECT_ERROR(Value(-1).As<uint64_t>(), kInvalidArgument, "got -1");
  WEFT_EXPECT_ERROR(ToValue(UINT64_MAX), kInvalidArgument, "got 18446744073709551615");
  WEFT_EXPECT_ERROR(Value(8).As<DType>(), kInvalidArgument, "8 is not");
  WEFT_EXPECT_ERROR(Value::Tuple({1}).As<Pair>(), kInvalidArgument, "(int, int), got 1 items");
  WEFT_EXPECT_ERROR(Value(1).As<Ref<Counter>>(), kInvalidArgument, "expected Counter, got int");
}

TEST(ValueTraitsTest, MakeArgumentsPacksValuesAndKeywords) {
  const Arguments packed = MakeArguments(1, "a", std::nullopt, Kw("k", 2.5));
  const Arguments passed_through = MakeArguments(packed);
  EXPECT_THAT(passed_through.positional, ElementsAre(1, "a", Value()));
  EXPECT_THAT(passed_through.keywords, ElementsAre(::testing::Pair("k", 2.5)));
  EXPECT_TRUE(MakeArguments().positional.empty());
}

struct Host final : CallHost {
  static int NumberIn(const CallContext& context) {
    return static_cast<Host*>(context.host)->number;
  }
  int number = 3;
};

class RegistryTest : public ::testing::Test {
 protected:
  RegistryTest() {
    parent_.emplace();
    times_parent_was_asked_for_ = 0;
  }

  template <class F>
  void Add(std::string_view name_or_schema, F callable) {
    registry_.Add(MakeFunction(name_or_schema, std::move(callable)));
  }
  template <class... A>
  Value Call(std::string_view name, A&&... arguments) {
    Host host;
    CallContext context{.host = &host};
    return ValueOrThrow(
        registry_.Call(name, context, MakeArguments(std::forward<A>(arguments)...)));
  }

  static inline std::optional<Registry> parent_;
  static inline int times_parent_was_asked_for_ = 0;
  Registry registry_{[]() -> const Registry& {
    ++times_parent_was_asked_for_;
    return *parent_;
  }};
};

TEST_F(RegistryTest, TheParentIsAskedForOnlyWhenNothingHereAcceptsACall) {
  Add("same", [](int64_t x) { return x; });
  EXPECT_EQ(Call("same", 3), Value(3));
  EXPECT_EQ(times_parent_was_asked_for_, 0);
  parent_->Add(MakeFunction("other", [] { return 4; }));
  EXPECT_EQ(Call("other"), Value(4));
}

int64_t Subtract(int64_t a, int64_t b) noexcept { return a - b; }

TEST_F(RegistryTest, InfersASchemaFromTheSignature) {
  EXPECT_EQ(MakeFunction("sub", Subtract).schema.declaration(), "sub(int arg0, int arg1) -> int");
  const auto callable = [](CallContext&, const Counter&, const Tensor&, absl::Span<Value>) {};
  EXPECT_EQ(MakeFunction("f", callable).schema.declaration(),
            "f(Counter arg0, Tensor arg1, ...) -> ()");
}

TEST_F(RegistryTest, AFullSchemaGivesNamesAndDefaults) {
  Add("sub(int a, int b=1) -> int", Subtract);
  EXPECT_EQ(Call("sub", 5), 4);
  EXPECT_EQ(Call("sub", Kw("b", 2), Kw("a", 9)), 7);
  WEFT_EXPECT_ERROR(Add("f(int a) -> int", Subtract), kInvalidArgument, "(int arg0, int arg1)");
  WEFT_EXPECT_ERROR(Add("f(int a, int b, ...) -> int", Subtract), kInvalidArgument, "parameters");
  WEFT_EXPECT_ERROR(Add("two words", Subtract), kInvalidArgument, "two words");
}

TEST_F(RegistryTest, ParametersAreNotCopied) {
  Add("borrow", [](const Tensor& a, const Value& b) {
    return a.is_sole_owner() && b.ToTensor().is_sole_owner();
  });
  Add("take", [](Tensor tensor) {
    EXPECT_TRUE(tensor.is_sole_owner());
    return tensor;
  });
  Add("view", [](std::string_view text) { return text.substr(1); });
  EXPECT_EQ(Call("borrow", Tensor::Empty({}), Tensor::Empty({})), true);
  EXPECT_EQ(Call("take", Tensor::FromData<float>({4}, {})).ToTensor().Item(), 4);
  EXPECT_EQ(Call("view", "abc"), "bc");
}

TEST_F(RegistryTest, AMethodGetsItsObjectByReference) {
  Add("Counter.add", [](Counter& counter, int amount) { counter.count += amount; });
  const Ref<Counter> counter = MakeRef<Counter>();
  EXPECT_TRUE(Call("Counter.add", counter, 2).is_none());
  EXPECT_EQ(counter->count, 2);
  WEFT_EXPECT_ERROR(Call("Counter.add", MakeRef<Impostor>(), 2), kInvalidArgument, "Counter");
  WEFT_EXPECT_ERROR(Call("Counter", counter, 2), kNotFound, "\"Counter\"");
}

TEST_F(RegistryTest, AContextParameterIsNotPartOfTheSchema) {
  struct Request {
    explicit Request(CallContext& context) : number(Host::NumberIn(context)) {}
    int number;
  };
  Add("plain", [](const CallContext& context) { return Host::NumberIn(context); });
  Add("wrapped", [](Request& request, int x) { return request.number + x; });
  EXPECT_EQ(Call("plain"), 3);
  EXPECT_EQ(Call("wrapped", 10), 13);
}

TEST_F(RegistryTest, ASpanTakesTheRemainingValues) {
  Add("rest", [](int, absl::Span<Value> rest) { return Value::Items(rest.begin(), rest.end()); });
  EXPECT_EQ(Call("rest", 1), Value::List({}));
  EXPECT_EQ(Call("rest", 1, "a", 2), Value::List({"a", 2}));
}

TEST_F(RegistryTest, AFunctionMayAnswerLater) {
  const Promise<Value> promise;
  Add("later", [&] { return promise.future(); });
  const auto future = Call("later").As<Future<Value>>();
  EXPECT_FALSE(future.ready());
  promise.Set(5);
  EXPECT_EQ(future.Get(), 5);
}

TEST_F(RegistryTest, OverloadsAreTriedInOrderAndThenInTheParent) {
  Add("aten::f.Float(float x) -> str", [](double) { return "Float"; });
  Add("aten::f.Int(int x) -> str", [](int) { return "Int"; });
  Add("aten::f(str x) -> str", [](const std::string&) { return "plain"; });
  parent_->Add(
      MakeFunction("aten::f.Scalar(Scalar x) -> str", [](const Value&) { return "parent"; }));
  EXPECT_EQ(Call("aten::f", 1), "Float");
  EXPECT_EQ(Call("aten::f.Int", 1), "Int");
  EXPECT_EQ(Call("aten::f", Kw("x", "a")), "plain");
  EXPECT_EQ(Call("aten::f", true), "parent");
  EXPECT_TRUE(registry_.Contains("aten::f.Scalar"));
  EXPECT_FALSE(parent_->Contains("aten::f.Int"));
  WEFT_EXPECT_ERROR(Call("aten::f.Int", 1.5), kInvalidArgument, "must be int, not float");
  WEFT_EXPECT_ERROR(Call("aten::f"), kInvalidArgument, "no overload of aten::f", "f.Int",
                    "f.Scalar");
  WEFT_EXPECT_ERROR(Call("aten::f.Other", 1), kNotFound, "aten::f.Other");
}

TEST_F(RegistryTest, ANameIsAddedOnce) {
  Add("f", [] { return 1; });
  WEFT_EXPECT_ERROR(Add("f", Subtract), kAlreadyExists, "\"f\"");
  WEFT_EXPECT_ERROR(registry_.Add({}), kInvalidArgument, "a body");
  EXPECT_EQ(Call("f"), 1);
}

TEST_F(RegistryTest, WhatABodyThrowsBecomesAStatus) {
  Add("ours", [] { Throw(absl::AbortedError("no")); });
  Add("theirs", [] { throw std::runtime_error("boom"); });
  WEFT_EXPECT_ERROR(Call("ours"), kAborted, "no");
  WEFT_EXPECT_ERROR(Call("theirs"), kUnknown, "boom");
}

TEST_F(RegistryTest, ABodyMayAddFunctionsWhileOthersCall) {
  Add("define", [this](int i) { Add("f" + std::to_string(i), [i] { return i; }); });
  std::vector<std::jthread> threads(4);
  for (int first = 0; std::jthread & thread : threads) {
    thread = std::jthread([this, first = first++] {
      for (int i = first; i < 4000; i += 4) {
        Call("define", i);
        EXPECT_EQ(Call("f" + std::to_string(i)), i);
      }
    });
  }
}

}  // namespace
}  // namespace weft
