#pragma once

#include <vector>

#include "core/script/compiler/emitter.h"

namespace weft::script {

// What is known of a variable at one point of the code.
struct Variable {
  // Null unless it has a value of one type on every path to here.
  TypeRef type = nullptr;
  // What it was first given, which a block further in than `depth` must keep to. `type` may be
  // narrower, after a test or an assignment.
  TypeRef declared = nullptr;
  int depth = 0;
  // With no `type` these say why: it is `declared` on one path, and this, or unset, on another.
  TypeRef rival = nullptr;
};

struct Scope {
  // Becomes what is known where the paths of the two meet.
  void Merge(const Scope& other, TypeTable& types);

  bool reachable = false;
  // By number. Those beyond the end are unset.
  std::vector<Variable> variables;
};

// A label, and what is known on the paths that jump to it.
struct Junction {
  Label label;
  Scope scope;
};

}  // namespace weft::script
