#pragma once

#include <string_view>

#include "absl/types/span.h"
#include "capi/handles.h"

// What every entry point does: check the caller's pointers, and turn exceptions into errors.
namespace weft::capi {

// Never 0, even if there is no memory left for it.
weft_error NewError(const absl::Status& status) noexcept;
weft_error CurrentExceptionError() noexcept;
// Throws for a handle that is no error's.
absl::Status StatusIn(weft_error error);

template <class Body>
weft_error Guard(Body body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    return CurrentExceptionError();
  }
}

[[noreturn]] void ThrowNull(const char* parameter);

// Check every output before writing any.
template <class T>
T& Required(T* pointer, const char* parameter) {
  if (pointer == nullptr) ThrowNull(parameter);
  return *pointer;
}

template <class T>
absl::Span<T> SpanOf(T* items, size_t count, const char* parameter) {
  if (items == nullptr && count > 0) ThrowNull(parameter);
  return {items, count};
}

inline std::string_view TextOf(const char* text, size_t size, const char* parameter) {
  return {SpanOf(text, size, parameter).data(), size};
}

// For an entry point whose only output is `out`: gives that what `make` returns.
template <class T, class Make>
weft_error Produce(T* out, Make make) noexcept {
  return Guard([&] {
    T& place = Required(out, "the output");
    place = make();
  });
}

template <class Make>
weft_error ProduceValue(weft_value* out, Make make) noexcept {
  return Produce(out, [&] { return NewValueHandle(make()); });
}

// Copies as much as fits, and a terminator if there is room.
void CopyText(std::string_view text, absl::Span<char> buffer);

}  // namespace weft::capi
