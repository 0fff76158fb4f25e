#ifndef TESTS_CONFORMANCE_GROUP_H_
#define TESTS_CONFORMANCE_GROUP_H_

#include "tests/conformance/scope.h"

// The workers a, b and c, serving the suite's handlers. `scope` owns the handles.
typedef struct Group Group;

Group* StartGroup(Scope* scope);
// 0 for an unknown name.
weft_worker WorkerNamed(const Group* group, const char* name);
// Shuts the workers down, waits until every object is released, and frees `group`.
void EndGroup(Scope* scope, Group* group);

#endif  // TESTS_CONFORMANCE_GROUP_H_
