// Conversions, arithmetic beyond the interpreter's own, and the math module.

#include "absl/strings/numbers.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <numbers>
#include <numeric>

#include "absl/strings/ascii.h"
#include "core/script/library/intrinsics.h"
#include "core/script/library/library.h"
#include "core/script/runtime/arithmetic.h"
#include "core/script/runtime/task.h"
#include "core/script/runtime/text.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

int64_t Truncate(double number) {
  if (!(number >= -0x1p63 && number < 0x1p63)) {
    Throw(Failure(Code::kOutOfRange, "OverflowError: cannot convert float %s to integer",
                  Repr(number)));
  }
  return static_cast<int64_t>(number);
}

int64_t IntOf(const Value& number) {
  if (number.kind() == Kind::kFloat) return Truncate(number.ToFloat());
  return number.kind() == Kind::kBool ? number.ToBool() : number.ToInt();
}

bool AreInts(NativeCall& c) { return c[0].kind() != Kind::kFloat && c[1].kind() != Kind::kFloat; }

double ModuloFloats(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double FloorDivideFloats(double a, double b) { return std::floor(a / b); }

// An int if both operands are, and otherwise a float.
template <auto on_ints, auto on_floats>
Value OnNumbers(NativeCall& c) {
  return AreInts(c) ? Value(on_ints(IntOf(c[0]), IntOf(c[1])))
                    : Value(on_floats(FloatOf(c[0]), FloatOf(c[1])));
}

constexpr Native kFloorDivide = OnNumbers<FloorDivideInts, FloorDivideFloats>;
constexpr Native kModulo = OnNumbers<ModuloInts, ModuloFloats>;

Value Power(NativeCall& c) {
  if (FloatOf(c[0]) == 0 && FloatOf(c[1]) < 0) {
    Throw(InvalidArgument("ZeroDivisionError: 0.0 cannot be raised to a negative power"));
  }
  return std::pow(FloatOf(c[0]), FloatOf(c[1]));
}

Value Negate(NativeCall& c) {
  return c[0].kind() == Kind::kFloat ? Value(-c[0].ToFloat()) : Value(SubtractInts(0, IntOf(c[0])));
}

Value Absolute(NativeCall& c) { return std::signbit(FloatOf(c[0])) ? Negate(c) : c[0]; }

int64_t ShiftCount(const Value& count) {
  if (count.ToInt() < 0) Throw(InvalidArgument("ValueError: negative shift count"));
  return count.ToInt();
}

Value ParseInt(NativeCall& c) {
  std::string text(absl::StripAsciiWhitespace(c[0].ToString()));
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    Throw(InvalidArgument("ValueError: invalid literal for int() with base 10: %s",
                          Repr(text.substr(0, 200))));
  }
  return number;
}

Value ParseFloat(NativeCall& c) {
  double number = 0;
  if (!absl::SimpleAtod(c[0].ToString(), &number)) {
    Throw(InvalidArgument("ValueError: could not convert string to float: %s",
                          Repr(c[0].ToString().substr(0, 200))));
  }
  return number;
}

Value InBase(int64_t number, std::string_view prefix, std::string_view pattern) {
  std::string digits = Format(pattern, {number});
  return digits.insert(number < 0 ? 1 : 0, prefix);
}

Value Factorial(NativeCall& c) {
  if (c[0].ToInt() < 0 || c[0].ToInt() > 20)
    Throw(InvalidArgument("ValueError: factorial() is defined from 0 to 20"));
  int64_t product = 1;
  for (int64_t factor = 2; factor <= c[0].ToInt(); ++factor) product *= factor;
  return product;
}

uint64_t Magnitude(int64_t number) { return number < 0 ? SubtractInts(0, number) : number; }

// The least or the greatest of two arguments or more.
template <int sign>
Value Extreme(NativeCall& c) {
  Value best = c[0];
  Walk walk(c.task);
  bool has_float = best.kind() == Value::Kind::kFloat;
  for (size_t i = 1; i < c.size(); ++i) {
    if (sign * Compare(c[i], best, walk) > 0) best = c[i];
    has_float |= c[i].kind() == Value::Kind::kFloat;
  }
  return has_float ? Value(FloatOf(best)) : best;
}

#define WEFT_MATH(name)                                                  \
  {                                                                      \
    "math." #name "(x: float) -> float",                                 \
        [](NativeCall& c) -> Value { return std::name(c[0].ToFloat()); } \
  }
#define WEFT_MATH2(name)                                                                 \
  {                                                                                      \
    "math." #name "(x: float, y: float) -> float",                                       \
        [](NativeCall& c) -> Value { return std::name(c[0].ToFloat(), c[1].ToFloat()); } \
  }

// The overloads of a function of two numbers whose result is an int only if both are.
void AddForNumbers(NativeTable& table, const std::string& name, Native native) {
  for (const char* types :
       {"(a: int, b: int) -> int", "(a: float, b: float) -> float", "(a: int, b: float) -> float",
        "(a: float, b: int) -> float", "(a: number, b: number) -> number"}) {
    table.push_back({name + types, native});
  }
}

}  // namespace

NativeTable NumberNatives() {
  using C = NativeCall&;
  NativeTable table = {
      {"int(x: Union[number, bool]) -> int", [](C c) -> Value { return IntOf(c[0]); }},
      {"int(x: Tensor) -> int", [](C c) -> Value { return IntOf(ItemOf(c[0].ToTensor())); }},
      {"int(x: str) -> int", ParseInt},
      {"float(x: Union[number, bool]) -> float", [](C c) -> Value { return FloatOf(c[0]); }},
      {"float(x: Tensor) -> float", [](C c) -> Value { return FloatOf(ItemOf(c[0].ToTensor())); }},
      {"float(x: str) -> float", ParseFloat},
      {"bool(x: Any) -> bool", [](C c) -> Value { return Truth(c[0]); }},
      {"hex(x: int) -> str", [](C c) { return InBase(c[0].ToInt(), "0x", "{:x}"); }},
      {"oct(x: int) -> str", [](C c) { return InBase(c[0].ToInt(), "0o", "{:o}"); }},
      {"bin(x: int) -> str", [](C c) { return InBase(c[0].ToInt(), "0b", "{:b}"); }},
      {"round(x: float) -> float", [](C c) -> Value { return std::nearbyint(c[0].ToFloat()); }},
      {"round(x: float, digits: int) -> float",
       [](C c) -> Value {
         const double scale = std::pow(10.0, static_cast<double>(c[1].ToInt()));
         const double rounded = std::nearbyint(c[0].ToFloat() * scale) / scale;
         return std::isfinite(rounded) ? rounded : c[0].ToFloat();
       }},
      {"pow(a: number, b: number) -> float", Power},
      {"divmod(a: int, b: int) -> Tuple[int, int]",
       [](C c) {
         return Value::Tuple({kFloorDivide(c), kModulo(c)});
       }},
      {"divmod(a: float, b: float) -> Tuple[float, float]",
       [](C c) {
         if (c[1].ToFloat() == 0) ThrowDivisionByZero();
         return Value::Tuple({kFloorDivide(c), kModulo(c)});
       }},
      {"operator.pow(a: number, b: number) -> float", Power},
      {"operator.truediv(a: number, b: number) -> float",
       [](C c) -> Value { return FloatOf(c[0]) / FloatOf(c[1]); }},
      {"operator.invert(a: int) -> int", [](C c) -> Value { return ~c[0].ToInt(); }},
      {"operator.bool_and(a: bool, b: bool) -> bool",
       [](C c) -> Value { return c[0].ToBool() && c[1].ToBool(); }},
      {"operator.bool_or(a: bool, b: bool) -> bool",
       [](C c) -> Value { return c[0].ToBool() || c[1].ToBool(); }},
      {"operator.bool_xor(a: bool, b: bool) -> bool",
       [](C c) -> Value { return c[0].ToBool() != c[1].ToBool(); }},
      {"operator.lshift(a: int, b: int) -> int",
       [](C c) -> Value {
         return ShiftCount(c[1]) > 63 ? 0 : static_cast<uint64_t>(c[0].ToInt()) << c[1].ToInt();
       }},
      {"operator.rshift(a: int, b: int) -> int",
       [](C c) -> Value { return c[0].ToInt() >> std::min<int64_t>(ShiftCount(c[1]), 63); }},
      {"math.floor(x: Union[number, bool]) -> int",
       [](C c) -> Value {
         return c[0].kind() == Kind::kInt ? c[0].ToInt() : Truncate(std::floor(FloatOf(c[0])));
       }},
      {"math.ceil(x: Union[number, bool]) -> int",
       [](C c) -> Value {
         return c[0].kind() == Kind::kInt ? c[0].ToInt() : Truncate(std::ceil(FloatOf(c[0])));
       }},
      {"math.trunc(x: number) -> int", [](C c) -> Value { return IntOf(c[0]); }},
      {"math.isnan(x: float) -> bool", [](C c) -> Value { return std::isnan(c[0].ToFloat()); }},
      {"math.isinf(x: float) -> bool", [](C c) -> Value { return std::isinf(c[0].ToFloat()); }},
      {"math.isfinite(x: float) -> bool",
       [](C c) -> Value { return std::isfinite(c[0].ToFloat()); }},
      {"math.gcd(a: int, b: int) -> int",
       [](C c) -> Value { return std::gcd(Magnitude(c[0].ToInt()), Magnitude(c[1].ToInt())); }},
      {"math.factorial(x: int) -> int", Factorial},
      {"math.gamma(x: float) -> float", [](C c) -> Value { return std::tgamma(c[0].ToFloat()); }},
      {"math.lgamma(x: float) -> float",
       [](C c) -> Value {
         int sign = 0;
         return lgamma_r(c[0].ToFloat(), &sign);
       }},
      WEFT_MATH(sqrt),
      WEFT_MATH(exp),
      WEFT_MATH(expm1),
      WEFT_MATH(log),
      WEFT_MATH(log2),
      WEFT_MATH(log10),
      WEFT_MATH(log1p),
      WEFT_MATH(sin),
      WEFT_MATH(cos),
      WEFT_MATH(tan),
      WEFT_MATH(asin),
      WEFT_MATH(acos),
      WEFT_MATH(atan),
      WEFT_MATH(sinh),
      WEFT_MATH(cosh),
      WEFT_MATH(tanh),
      WEFT_MATH(asinh),
      WEFT_MATH(acosh),
      WEFT_MATH(atanh),
      WEFT_MATH(erf),
      WEFT_MATH(erfc),
      WEFT_MATH(fabs),
      WEFT_MATH2(pow),
      WEFT_MATH2(atan2),
      WEFT_MATH2(fmod),
      WEFT_MATH2(copysign),
      WEFT_MATH2(hypot),
      WEFT_MATH2(remainder),
      {"time.perf_counter() -> float",
       [](C c) -> Value { return SecondsOf(c.task.caller().Now().time_since_epoch()); }},
  };
  for (const std::string type : {"int", "float", "number"}) {
    table.push_back({absl::StrFormat("abs(x: %s) -> %s", type, type), Absolute});
    table.push_back({absl::StrFormat("operator.neg(x: %s) -> %s", type, type), Negate});
  }
  AddForNumbers(table, "operator.add", OnNumbers<AddInts, std::plus<double>{}>);
  AddForNumbers(table, "operator.sub", OnNumbers<SubtractInts, std::minus<double>{}>);
  AddForNumbers(table, "operator.mul", OnNumbers<MultiplyInts, std::multiplies<double>{}>);
  AddForNumbers(table, "operator.floordiv", kFloorDivide);
  AddForNumbers(table, "operator.mod", kModulo);
  AddForNumbers(table, "min", Extreme<-1>);
  AddForNumbers(table, "max", Extreme<1>);
  for (const char* types : {"(a: str, b: str) -> str", "(a: List[T], b: List[T]) -> List[T]",
                            "(a: bool, b: bool) -> bool"}) {
    table.push_back({std::string("min") + types, Extreme<-1>});
    table.push_back({std::string("max") + types, Extreme<1>});
  }
  return table;
}

namespace intrinsics {

Value LengthOfRange(NativeCall& call) {
  return RangeLength(call[0].ToInt(), call[1].ToInt(), call[2].ToInt());
}

Value ToNumber(NativeCall& call) {
  Value number = call[0].kind() == Kind::kTensor ? ItemOf(call[0].ToTensor()) : call[0];
  if (call.site.type->is(Type::Kind::kFloat)) return FloatOf(number);
  if (call.site.type->is(Type::Kind::kNumber)) return number;
  if (number.kind() == Kind::kFloat && number.ToFloat() != std::trunc(number.ToFloat())) {
    Throw(InvalidArgument("TypeError: expected an int, but found %s", Repr(number)));
  }
  return IntOf(number);
}

}  // namespace intrinsics
}  // namespace weft::script
