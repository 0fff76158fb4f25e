// The two ways to fill a pattern with values.

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/script/runtime/data.h"
#include "core/script/runtime/text.h"
#include "core/script/syntax/source.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

constexpr int kMaxWidth = 10'000;

// How to show one value.
struct Style {
  char fill = ' ';
  char align = '\0';
  char sign = '-';
  int width = 0;
  bool commas = false;
  int precision = -1;
  size_t least_digits = 0;
  char type = '\0';
};

// Takes the first character of `text` if it is one of `choices`, and otherwise returns 0.
char TakeOneOf(std::string_view& text, std::string_view choices) {
  if (text.empty() || choices.find(text[0]) == std::string_view::npos) return '\0';
  const char taken = text[0];
  text.remove_prefix(1);
  return taken;
}

int TakeCount(std::string_view& text) {
  int count = 0;
  while (const char digit = TakeOneOf(text, "0123456789")) {
    count = 10 * count + (digit - '0');
    if (count > kMaxWidth)
      Throw(InvalidArgument("ValueError: a number in a format may be at most %d", kMaxWidth));
  }
  return count;
}

// What both kinds of pattern end with.
void TakeSizesAndType(std::string_view& text, Style& style) {
  if (TakeOneOf(text, "0") != '\0' && style.align == '\0') {
    style.fill = '0';
    style.align = '=';
  }
  style.width = TakeCount(text);
  style.commas = TakeOneOf(text, ",") != '\0';
  if (TakeOneOf(text, ".") != '\0') style.precision = TakeCount(text);
  style.type = TakeOneOf(text, "sdixXobcfFeEgG");
}

// Without the sign.
std::string Digits(const Value& number, const Style& style) {
  const int precision = style.precision < 0 ? 6 : style.precision;
  const double real = std::abs(FloatOf(number));
  switch (absl::ascii_tolower(style.type)) {
    case 'f':
      return absl::StrFormat("%.*f", precision, real);
    case 'e':
      return absl::StrFormat("%.*e", precision, real);
    case 'g':
      return absl::StrFormat("%.*g", precision, real);
    case '%':
      return absl::StrFormat("%.*f%%", precision, 100 * real);
    default:
      break;
  }
  if (number.kind() == Kind::kFloat) {
    if (style.type == '\0')
      return style.precision < 0 ? Repr(real) : absl::StrFormat("%.*g", precision, real);
    if (style.type == 'd' || style.type == 'i') return absl::StrFormat("%.0f", std::trunc(real));
    Throw(InvalidArgument("ValueError: the format `%c` is not for a float", style.type));
  }
  const int64_t integer = number.kind() == Kind::kBool ? number.ToBool() : number.ToInt();
  const uint64_t magnitude = integer < 0 ? -static_cast<uint64_t>(integer) : integer;
  const int base = style.type == 'b'                        ? 2
                   : style.type == 'o'                      ? 8
                   : absl::ascii_tolower(style.type) == 'x' ? 16
                                                            : 10;
  char digits[64];
  return {digits, std::to_chars(digits, std::end(digits), magnitude, base).ptr};
}

std::string Styled(Value value, const Style& style) {
  const bool wants_number = style.type != '\0' && style.type != 's';
  if (wants_number && value.kind() == Kind::kTensor) value = ItemOf(value.ToTensor());
  const bool is_number =
      style.type != 's' && (value.kind() == Kind::kInt || value.kind() == Kind::kFloat ||
                            (wants_number && value.kind() == Kind::kBool));
  std::string sign;
  std::string text;
  if (style.type == 'c') {
    if (value.kind() != Kind::kInt) {
      text = Str(value);
    } else if (!AppendUtf8(value.ToInt(), text)) {
      Throw(InvalidArgument("OverflowError: %%c arg not in range(0x110000)"));
    }
  } else if (is_number) {
    text = Digits(value, style);
    text.insert(0, style.least_digits - std::min(style.least_digits, text.size()), '0');
    if (absl::ascii_isupper(style.type)) absl::AsciiStrToUpper(&text);
    size_t end = style.commas ? std::min(text.find_first_not_of("0123456789"), text.size()) : 0;
    while (end > 3) text.insert(end -= 3, ",");
    const bool negative = std::signbit(FloatOf(value)) && !std::isnan(FloatOf(value));
    if (negative || style.sign != '-') sign = negative ? '-' : style.sign;
  } else if (wants_number) {
    Throw(InvalidArgument("TypeError: the format `%c` requires a number, not %s", style.type,
                          TypeNameOf(value)));
  } else {
    text = Str(value).substr(0, style.precision < 0 ? std::string::npos : style.precision);
  }
  const size_t room = style.width - std::min<size_t>(style.width, sign.size() + text.size());
  const char align = style.align != '\0' ? style.align : is_number ? '>' : '<';
  if (align == '=') return sign + std::string(room, style.fill) + text;
  const size_t before = align == '>' ? room : align == '^' ? room / 2 : 0;
  return std::string(before, style.fill) + sign + text + std::string(room - before, style.fill);
}

Style ParseStyle(const std::string_view spec) {
  Style style;
  std::string_view text = spec;
  const bool has_fill = text.size() > 1 && text.substr(1, 1).find_first_of("<>^=") == 0;
  if (has_fill) {
    style.fill = text[0];
    text.remove_prefix(1);
  }
  style.align = TakeOneOf(text, "<>^=");
  if (const char sign = TakeOneOf(text, "+- ")) style.sign = sign;
  if (!has_fill && text.starts_with('0')) style.fill = '0';
  TakeSizesAndType(text, style);
  if (style.type == '\0') style.type = TakeOneOf(text, "%");
  if (!text.empty()) Throw(InvalidArgument("ValueError: the format `%s` is not supported", spec));
  return style;
}

const Value& ValueAt(absl::Span<const Value> values, size_t index) {
  if (index >= values.size()) Throw(InvalidArgument("Too few arguments for format string"));
  return values[index];
}

// `text` follows an opening brace. Python would read a name, an attribute, an index or a
// conversion.
void RefuseUnsupportedField(std::string_view text) {
  const size_t end = text.find_first_of("{}");
  if (end == std::string_view::npos || text[end] != '}') return;
  const std::string_view head = text.substr(0, text.find_first_of(":}"));
  const auto is_of_field = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_.[]!").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(head, absl::ascii_isdigit) || !std::ranges::all_of(head, is_of_field))
    return;
  Throw(Failure(Code::kUnimplemented,
                "the field `{%s}` of a format is not supported in scripts; use an f-string or "
                "repr(), or write a brace twice to show it",
                text.substr(0, end)));
}

}  // namespace

std::string Format(std::string_view pattern, absl::Span<const Value> values) {
  std::string result;
  size_t next = 0;
  while (!pattern.empty()) {
    std::string_view field = pattern.substr(1);
    const size_t digits =
        pattern[0] == '{' ? field.find_first_not_of("0123456789") : std::string_view::npos;
    if (pattern[0] == '{') RefuseUnsupportedField(field);
    // As in TorchScript, a brace that opens no field stands for itself.
    if (digits == std::string_view::npos || (field[digits] != '}' && field[digits] != ':')) {
      AppendText(result, pattern.substr(0, 1));
      pattern.remove_prefix(pattern.starts_with("{{") || pattern.starts_with("}}") ? 2 : 1);
      continue;
    }
    const size_t close = field.find('}');
    if (close == std::string_view::npos)
      Throw(InvalidArgument("ValueError: a field of the format is never closed"));
    pattern = field.substr(close + 1);
    field = field.substr(0, close);
    const Value& value = ValueAt(values, digits > 0 ? TakeCount(field) : next++);
    AppendText(result, field.size() <= 1 ? Str(value) : Styled(value, ParseStyle(field.substr(1))));
  }
  return result;
}

std::string PercentFormat(std::string_view pattern, absl::Span<const Value> values) {
  std::string result;
  size_t next = 0;
  while (!pattern.empty()) {
    if (TakeOneOf(pattern, "%") == '\0' || pattern.starts_with('%')) {
      AppendText(result, pattern.substr(0, 1));
      pattern.remove_prefix(1);
      continue;
    }
    Style style;
    while (const char flag = TakeOneOf(pattern, "-+ "))
      (flag == '-' ? style.align : style.sign) = flag == '-' ? '<' : flag;
    TakeSizesAndType(pattern, style);
    if (style.type == '\0') {
      Throw(InvalidArgument("ValueError: the format specifier `%%%s` is not supported",
                            pattern.substr(0, 1)));
    }
    if (style.align == '\0') style.align = '>';
    if (std::string_view("dixXo").find(style.type) != std::string_view::npos)
      style.least_digits = std::max(style.precision, 0);
    AppendText(result, Styled(ValueAt(values, next++), style));
  }
  if (next < values.size()) Throw(InvalidArgument("Too many arguments for format string"));
  return result;
}

}  // namespace weft::script
