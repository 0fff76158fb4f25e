#ifndef TESTS_CONFORMANCE_SCOPE_H_
#define TESTS_CONFORMANCE_SCOPE_H_

#include "weft.h"

// Owns handles, and keeps the first error, so that a run of calls needs one check at its end.
typedef struct {
  weft_context context;
  weft_error error;
  weft_handle made;
  weft_handle* owned;
  size_t count;
} Scope;

// Calls a function whose last parameter is its output, and gives that, or 0.
#define MAKE(scope, function, ...) Keep(scope, function(__VA_ARGS__, &(scope)->made))

enum { kMaxText = 256, kMaxItems = 64 };

void Check(Scope* scope, weft_error error);
// Reports a fault of the program or of the library, which no instruction may expect.
void Fault(Scope* scope, const char* message);
weft_handle Own(Scope* scope, weft_handle handle);
weft_handle Keep(Scope* scope, weft_error error);
// Frees the handles but the first `count`, newest first.
void Unwind(Scope* scope, size_t count);
// Frees everything, the error included.
void Close(Scope* scope);

weft_value String(Scope* scope, const char* text);
// `text` has room for kMaxText bytes. Returns the size.
size_t ReadText(Scope* scope, weft_value value, char* text);
// `items` has room for kMaxItems. Returns their number.
size_t ReadItems(Scope* scope, weft_value container, weft_value* items);
weft_value Item(Scope* scope, weft_value container, size_t index);
weft_value Invoke(Scope* scope, const char* function, const weft_value* arguments, size_t count);

#endif  // TESTS_CONFORMANCE_SCOPE_H_
