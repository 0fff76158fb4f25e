#ifndef TESTS_CONFORMANCE_INTERPRETER_H_
#define TESTS_CONFORMANCE_INTERPRETER_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Runs a program, which it overwrites. Leaves in `report` what went wrong, or an empty string.
void RunProgram(char* program, char* report, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif  // TESTS_CONFORMANCE_INTERPRETER_H_
