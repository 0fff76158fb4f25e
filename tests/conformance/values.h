#ifndef TESTS_CONFORMANCE_VALUES_H_
#define TESTS_CONFORMANCE_VALUES_H_

#include "tests/conformance/scope.h"

// Literals and equality, as README.md defines them.
weft_value ParseString(Scope* scope, const char* text);
weft_value ParseBytes(Scope* scope, const char* hex);
// `words` are the dtype, the shape and the elements.
weft_value ParseTensor(Scope* scope, const char* const* words, size_t count);
int Equal(Scope* scope, weft_value actual, weft_value expected);

#endif  // TESTS_CONFORMANCE_VALUES_H_
