// As in TorchScript, a string is a sequence of bytes, and only ASCII letters have a case.

#include <algorithm>
#include <bitset>
#include <cstring>

#include "absl/strings/ascii.h"
#include "core/script/library/library.h"
#include "core/script/library/slicing.h"
#include "core/script/runtime/task.h"
#include "core/script/runtime/text.h"

namespace weft::script {
namespace {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;
constexpr Text kSpace = " \t\n\r\v\f";

// These two take linear time, which those of std::string do not.
size_t Search(Text text, Text part, size_t from = 0) {
  if (from > text.size()) return kNowhere;
  if (part.empty()) return from;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : kNowhere;
}

std::string Reversed(Text text) { return {text.rbegin(), text.rend()}; }

size_t SearchBackwards(Text text, Text part) {
  const size_t found = Search(Reversed(text), Reversed(part));
  return found != kNowhere ? text.size() - found - part.size() : kNowhere;
}

void Append(Value::Items& result, Text piece) {
  CheckItemCount(result.size() + 1);
  result.emplace_back(piece);
}

// For a method of (self, part, start, end): the part of self that it looks at.
struct Window {
  explicit Window(NativeCall& c) {
    const SliceOf slice(c[0].ToString().size(), c[2], c[3], {});
    first = slice.first;
    text = Text(c[0].ToString()).substr(first, slice.count);
  }
  size_t first;
  Text text;
};

template <bool backwards, bool must_find>
Value Find(NativeCall& c) {
  const Window window(c);
  const size_t found = backwards ? SearchBackwards(window.text, c[1].ToString())
                                 : Search(window.text, c[1].ToString());
  if (found == kNowhere && must_find) Throw(absl::NotFoundError("ValueError: substring not found"));
  return found == kNowhere ? -1 : static_cast<int64_t>(window.first + found);
}

Value Count(NativeCall& c) {
  const Text text = Window(c).text;
  const Text part = c[1].ToString();
  int64_t count = 0;
  for (size_t at = 0; (at = Search(text, part, at)) != kNowhere;
       at += std::max<size_t>(part.size(), 1))
    ++count;
  return count;
}

Value Replace(NativeCall& c) {
  const Text text = c[0].ToString();
  const Text old = c[1].ToString();
  std::string result;
  size_t copied = 0;
  size_t at = 0;
  for (auto left = static_cast<uint64_t>(c[3].ToInt());
       left > 0 && (at = Search(text, old, at)) != kNowhere; --left) {
    AppendText(result, text.substr(copied, at - copied));
    AppendText(result, c[2].ToString());
    copied = at + old.size();
    at += std::max<size_t>(old.size(), 1);
  }
  AppendText(result, text.substr(copied));
  return result;
}

// A negative `most` is no limit.
Value::Items Split(Text text, const std::optional<std::string>& separator, int64_t most) {
  if (separator && separator->empty()) Throw(InvalidArgument("ValueError: empty separator"));
  Value::Items pieces;
  for (auto left = static_cast<uint64_t>(most);; --left) {
    if (!separator) text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    if (!separator && text.empty()) return pieces;
    const size_t end = left == 0   ? kNowhere
                       : separator ? Search(text, *separator)
                                   : text.find_first_of(kSpace);
    Append(pieces, text.substr(0, end));
    if (end == kNowhere) return pieces;
    text.remove_prefix(end + (separator ? separator->size() : 1));
  }
}

Value SplitBackwards(NativeCall& c) {
  const auto separator = c[1].is_none() ? std::nullopt : std::optional(Reversed(c[1].ToString()));
  Value::Items pieces = Split(Reversed(c[0].ToString()), separator, c[2].ToInt());
  for (Value& piece : pieces) piece = Reversed(piece.ToString());
  std::ranges::reverse(pieces);
  return List::Of(std::move(pieces));
}

Value SplitLines(NativeCall& c) {
  Value::Items lines;
  for (Text text = c[0].ToString(); !text.empty();) {
    const size_t end = std::min(text.find_first_of("\n\r\v\f"), text.size());
    const size_t next = std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
    Append(lines, text.substr(0, c[1].ToBool() ? next : end));
    text.remove_prefix(next);
  }
  return List::Of(std::move(lines));
}

template <bool backwards>
Value Partition(NativeCall& c) {
  const Text text = c[0].ToString();
  const size_t at =
      backwards ? SearchBackwards(text, c[1].ToString()) : Search(text, c[1].ToString());
  if (at == kNowhere)
    return backwards ? Value::Tuple({"", "", c[0]}) : Value::Tuple({c[0], "", ""});
  return Value::Tuple({text.substr(0, at), c[1], text.substr(at + c[1].ToString().size())});
}

template <bool left, bool right>
Value Strip(NativeCall& c) {
  std::bitset<256> stripped;
  for (const unsigned char byte : c[1].is_none() ? kSpace : Text(c[1].ToString()))
    stripped[byte] = true;
  Text text = c[0].ToString();
  while (left && !text.empty() && stripped[static_cast<unsigned char>(text.front())])
    text.remove_prefix(1);
  while (right && !text.empty() && stripped[static_cast<unsigned char>(text.back())])
    text.remove_suffix(1);
  return text;
}

Value Join(NativeCall& c) {
  std::string result;
  const Value::Items pieces = ItemsOf(c[1]);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) AppendText(result, c[0].ToString());
    AppendText(result, pieces[i].ToString());
  }
  return result;
}

Value Repeat(Text text, int64_t times) {
  std::string result;
  if (text.empty() || times <= 0) return result;
  CheckStringSize(times);
  CheckStringSize(text.size() * times);
  result.reserve(text.size() * times);
  while (times-- > 0) result += text;
  return result;
}

// Sets each letter in upper case if `wants_upper(letter, the byte before it or 0, position)`.
template <class F>
Value Recase(NativeCall& c, F wants_upper) {
  std::string text = c[0].ToString();
  for (size_t i = 0; i < text.size(); ++i) {
    const bool upper = wants_upper(text[i], i > 0 ? text[i - 1] : '\0', i);
    text[i] = upper ? absl::ascii_toupper(text[i]) : absl::ascii_tolower(text[i]);
  }
  return text;
}

template <bool (*is)(unsigned char)>
Value AllAre(NativeCall& c) {
  return !c[0].ToString().empty() && std::ranges::all_of(c[0].ToString(), is);
}

Value CodeOf(NativeCall& c) {
  const Text text = c[0].ToString();
  int64_t code = text.empty() ? -1 : static_cast<unsigned char>(text[0]);
  if (text.size() == 1) return code;
  if (text.size() > 1 && text.size() <= 4) {
    code &= 0x7F >> text.size();
    for (const char byte : text.substr(1)) code = code << 6 | (byte & 0x3F);
  }
  if (std::string again; !AppendUtf8(code, again) || again != text) {
    Throw(
        InvalidArgument("TypeError: String for ord() must be 1 character, found %d", text.size()));
  }
  return code;
}

Value Print(NativeCall& c) {
  std::string line;
  for (size_t i = 0; i < c.size(); ++i) AppendText(line, (i > 0 ? " " : "") + Str(c[i]));
  c.task.program().print(line);
  return {};
}

}  // namespace

NativeTable StringNatives() {
  using C = NativeCall&;
  const std::string search =
      "(self: str, part: str, start: Optional[int] = None, end: Optional[int] = None) -> ";
  const std::string strip = "(self: str, chars: Optional[str] = None) -> str";
  const std::string split =
      "(self: str, sep: Optional[str] = None, maxsplit: int = -1) -> List[str]";
  return {
      {"str(x: Any) -> str", [](C c) -> Value { return Str(c[0]); }},
      {"repr(x: Any) -> str", [](C c) -> Value { return Repr(c[0]); }},
      {"print(*values) -> None", Print},
      {"len(x: str) -> int", [](C c) -> Value { return c[0].ToString().size(); }},
      {"ord(x: str) -> int", CodeOf},
      {"chr(x: int) -> str",
       [](C c) -> Value {
         std::string text;
         if (!AppendUtf8(c[0].ToInt(), text))
           Throw(InvalidArgument("ValueError: chr() arg not in range(0x110000)"));
         return text;
       }},
      {"str.format(self: str, *values) -> str",
       [](C c) -> Value { return Format(c[0].ToString(), c.From(1)); }},
      {"str.join(self: str, pieces: List[str]) -> str", Join},
      {"str.replace(self: str, old: str, new: str, count: int = -1) -> str", Replace},
      {"str.split" + split,
       [](C c) {
         return List::Of(
             Split(c[0].ToString(), c[1].As<std::optional<std::string>>(), c[2].ToInt()));
       }},
      {"str.rsplit" + split, SplitBackwards},
      {"str.splitlines(self: str, keepends: bool = False) -> List[str]", SplitLines},
      {"str.partition(self: str, sep: str) -> Tuple[str, str, str]", Partition<false>},
      {"str.rpartition(self: str, sep: str) -> Tuple[str, str, str]", Partition<true>},
      {"str.strip" + strip, Strip<true, true>},
      {"str.lstrip" + strip, Strip<true, false>},
      {"str.rstrip" + strip, Strip<false, true>},
      {"str.find" + search + "int", Find<false, false>},
      {"str.rfind" + search + "int", Find<true, false>},
      {"str.index" + search + "int", Find<false, true>},
      {"str.rindex" + search + "int", Find<true, true>},
      {"str.count" + search + "int", Count},
      {"str.startswith" + search + "bool",
       [](C c) -> Value { return Window(c).text.starts_with(c[1].ToString()); }},
      {"str.endswith" + search + "bool",
       [](C c) -> Value { return Window(c).text.ends_with(c[1].ToString()); }},
      {"str.upper(self: str) -> str",
       [](C c) -> Value { return absl::AsciiStrToUpper(c[0].ToString()); }},
      {"str.lower(self: str) -> str",
       [](C c) -> Value { return absl::AsciiStrToLower(c[0].ToString()); }},
      {"str.capitalize(self: str) -> str",
       [](C c) { return Recase(c, [](char, char, size_t i) { return i == 0; }); }},
      {"str.title(self: str) -> str",
       [](C c) {
         return Recase(c, [](char, char before, size_t) { return !absl::ascii_isalpha(before); });
       }},
      {"str.swapcase(self: str) -> str",
       [](C c) {
         return Recase(c, [](char letter, char, size_t) { return absl::ascii_islower(letter); });
       }},
      {"str.isdigit(self: str) -> bool", AllAre<absl::ascii_isdigit>},
      {"str.isdecimal(self: str) -> bool", AllAre<absl::ascii_isdigit>},
      {"str.isnumeric(self: str) -> bool", AllAre<absl::ascii_isdigit>},
      {"str.isalpha(self: str) -> bool", AllAre<absl::ascii_isalpha>},
      {"str.isalnum(self: str) -> bool", AllAre<absl::ascii_isalnum>},
      {"str.isspace(self: str) -> bool", AllAre<absl::ascii_isspace>},
      {"str.isprintable(self: str) -> bool",
       [](C c) -> Value { return std::ranges::all_of(c[0].ToString(), absl::ascii_isprint); }},
      {"operator.add(a: str, b: str) -> str",
       [](C c) -> Value {
         CheckStringSize(c[0].ToString().size() + c[1].ToString().size());
         return c[0].ToString() + c[1].ToString();
       }},
      {"operator.mul(a: str, b: int) -> str",
       [](C c) { return Repeat(c[0].ToString(), c[1].ToInt()); }},
      {"operator.mul(a: int, b: str) -> str",
       [](C c) { return Repeat(c[1].ToString(), c[0].ToInt()); }},
      {"operator.mod(a: str, b: Any) -> str",
       [](C c) -> Value {
         return PercentFormat(c[0].ToString(),
                              c[1].kind() == Value::Kind::kTuple ? c[1].items() : c.From(1));
       }},
      {"operator.contains(self: str, part: str) -> bool",
       [](C c) -> Value { return Search(c[0].ToString(), c[1].ToString()) != kNowhere; }},
      {"operator.getitem(self: str, index: int) -> str",
       [](C c) -> Value {
         return c[0].ToString().substr(PositionOf(c[1].ToInt(), c[0].ToString().size(), "string"),
                                       1);
       }},
      {"operator.getslice(self: str, start: Optional[int], stop: Optional[int], step: "
       "Optional[int]) -> str",
       [](C c) -> Value {
         return SliceOf(c[0].ToString().size(), c[1], c[2], c[3]).From(c[0].ToString());
       }},
  };
}

}  // namespace weft::script
