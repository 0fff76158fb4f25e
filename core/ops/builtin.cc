#include "core/ops/builtin.h"

// The list is generated, and holds a WEFT_BUILTIN(id) for each WEFT_OP.

namespace weft {

namespace ops::definitions {
#define WEFT_BUILTIN(id) Function Define_##id();
#include "core/ops/builtin_list.inc"
#undef WEFT_BUILTIN
}  // namespace ops::definitions

const Registry& BuiltinOperators() {
  static const Registry* const kRegistry = [] {
    auto* registry = new Registry;
#define WEFT_BUILTIN(id) registry->Add(ops::definitions::Define_##id());
#include "core/ops/builtin_list.inc"
#undef WEFT_BUILTIN
    return registry;
  }();
  return *kRegistry;
}

}  // namespace weft
