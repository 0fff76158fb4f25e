#include "tests/conformance/scope.h"

#include <stdlib.h>
#include <string.h>

void Check(Scope* scope, weft_error error) {
  if (scope->error == 0) {
    scope->error = error;
  } else {
    weft_free(error);
  }
}

void Fault(Scope* scope, const char* message) {
  Check(scope, weft_error_new(WEFT_INTERNAL, message, strlen(message), NULL, 0, NULL, 0));
}

weft_handle Own(Scope* scope, weft_handle handle) {
  weft_handle* grown = realloc(scope->owned, (scope->count + 1) * sizeof(weft_handle));
  if (grown == NULL) abort();
  scope->owned = grown;
  scope->owned[scope->count++] = handle;
  return handle;
}

weft_handle Keep(Scope* scope, weft_error error) {
  Check(scope, error);
  return error == 0 ? Own(scope, scope->made) : 0;
}

void Unwind(Scope* scope, size_t count) {
  while (scope->count > count) Check(scope, weft_free(scope->owned[--scope->count]));
}

void Close(Scope* scope) {
  Unwind(scope, 0);
  free(scope->owned);
  weft_free(scope->error);
}

weft_value String(Scope* scope, const char* text) {
  return MAKE(scope, weft_string_new, text, strlen(text));
}

size_t ReadText(Scope* scope, weft_value value, char* text) {
  size_t size = 0;
  Check(scope, weft_string_get(value, text, kMaxText, &size));
  if (size < kMaxText) return size;
  Fault(scope, "too long a text");
  return 0;
}

size_t ReadItems(Scope* scope, weft_value container, weft_value* items) {
  size_t count = 0;
  Check(scope, weft_container_get(container, items, kMaxItems, &count));
  if (count > kMaxItems) {
    Fault(scope, "too many items");
    return 0;
  }
  for (size_t i = 0; i < count; ++i) Own(scope, items[i]);
  return count;
}

weft_value Item(Scope* scope, weft_value container, size_t index) {
  weft_value items[kMaxItems] = {0};
  ReadItems(scope, container, items);
  return items[index];
}

weft_value Invoke(Scope* scope, const char* function, const weft_value* arguments, size_t count) {
  return MAKE(scope, weft_invoke, scope->context, function, strlen(function), arguments, count, 0,
              WEFT_FOREVER);
}
