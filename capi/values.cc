#include "capi/boundary.h"
#include "core/function/value_traits.h"

namespace weft::capi {
namespace {

// Deeper values could not travel, and freeing a very deep one would overflow the stack.
constexpr int kMaxDepth = 64;

Value MakeContainer(int32_t kind, Value::Items items) {
  if (kind == WEFT_KIND_LIST) return Value::List(std::move(items));
  if (kind == WEFT_KIND_TUPLE) return Value::Tuple(std::move(items));
  if (kind != WEFT_KIND_DICT) Throw(InvalidArgument("%d is not the kind of a container", kind));
  if (items.size() % 2 != 0) {
    Throw(InvalidArgument("a dict needs a value for each key, but got %d items", items.size()));
  }
  Value::Entries entries;
  entries.reserve(items.size() / 2);
  for (size_t i = 0; i < items.size(); i += 2) {
    entries.emplace_back(std::move(items[i]), std::move(items[i + 1]));
  }
  return Value::Dict(std::move(entries));
}

// Writes nothing unless it can write all.
void NewItemHandles(const Value& container, absl::Span<weft_value> out) {
  absl::InlinedVector<PendingHandle, 8> handles;
  handles.reserve(out.size());
  if (container.kind() == Value::Kind::kDict) {
    for (const auto& [key, item] : container.entries()) {
      handles.emplace_back(NewValueHandle(key));
      handles.emplace_back(NewValueHandle(item));
    }
  } else {
    for (const Value& item : container.items()) handles.emplace_back(NewValueHandle(item));
  }
  for (size_t i = 0; i < out.size(); ++i) out[i] = handles[i].HandOver();
}

}  // namespace

extern "C" {

WEFT_API weft_error weft_bool_new(int32_t flag, weft_value* out) {
  return ProduceValue(out, [&] { return flag != 0; });
}

WEFT_API weft_error weft_int_new(int64_t number, weft_value* out) {
  return ProduceValue(out, [&] { return number; });
}

WEFT_API weft_error weft_float_new(double number, weft_value* out) {
  return ProduceValue(out, [&] { return number; });
}

WEFT_API weft_error weft_string_new(const char* text, size_t text_size, weft_value* out) {
  return ProduceValue(out, [&] { return TextOf(text, text_size, "text"); });
}

WEFT_API weft_error weft_bytes_new(const void* data, size_t data_size, weft_value* out) {
  return ProduceValue(out, [&] {
    return Value::Bytes(std::string(TextOf(static_cast<const char*>(data), data_size, "data")));
  });
}

WEFT_API weft_error weft_container_new(int32_t kind, const weft_value* handles, size_t count,
                                       weft_value* out) {
  return ProduceValue(out, [&] {
    Value::Items items;
    items.reserve(count);
    for (const weft_value handle : SpanOf(handles, count, "handles")) {
      items.push_back(ValueOf(handle));
    }
    Value container = MakeContainer(kind, std::move(items));
    if (container.depth() > kMaxDepth) {
      Throw(InvalidArgument("containers cannot be nested more than %d deep", kMaxDepth));
    }
    return container;
  });
}

WEFT_API weft_error weft_int_list_new(const int64_t* numbers, size_t count, weft_value* out) {
  return ProduceValue(out, [&] {
    const absl::Span<const int64_t> items = SpanOf(numbers, count, "numbers");
    return Value::List({items.begin(), items.end()});
  });
}

WEFT_API weft_error weft_bool_get(weft_value value, int32_t* flag) {
  return Produce(flag, [&] { return ValueOf(value).ToBool(); });
}

WEFT_API weft_error weft_int_get(weft_value value, int64_t* number) {
  return Produce(number, [&] { return ValueOf(value).ToInt(); });
}

WEFT_API weft_error weft_float_get(weft_value value, double* number) {
  return Produce(number, [&] { return ValueOf(value).ToFloat(); });
}

WEFT_API weft_error weft_string_get(weft_value value, char* buffer, size_t capacity, size_t* size) {
  return Produce(size, [&] {
    const Value text = ValueOf(value);
    CopyText(text.ToString(), SpanOf(buffer, capacity, "buffer"));
    return text.ToString().size();
  });
}

WEFT_API weft_error weft_container_get(weft_value value, weft_value* items, size_t capacity,
                                       size_t* size) {
  return Produce(size, [&] {
    const Value container = ValueOf(value);
    const size_t count = container.kind() == Value::Kind::kDict ? 2 * container.entries().size()
                                                                : container.items().size();
    if (count <= capacity) NewItemHandles(container, SpanOf(items, count, "items"));
    return count;
  });
}

WEFT_API weft_error weft_value_duplicate(weft_value value, weft_value* out) {
  return ProduceValue(out, [&] { return ValueOf(value); });
}

}  // extern "C"
}  // namespace weft::capi
