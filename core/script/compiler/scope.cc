#include "core/script/compiler/scope.h"

#include <algorithm>

namespace weft::script {
namespace {

Variable Meet(const Variable& a, const Variable& b, TypeTable& types) {
  if (a.type == nullptr && a.declared != nullptr) return a;
  if (b.type == nullptr && b.declared != nullptr) return b;
  if (a.type == nullptr || b.type == nullptr)
    return {.declared = a.type != nullptr ? a.type : b.type};
  const TypeRef declared = types.Unify(a.declared, b.declared);
  if (declared == nullptr) return {.declared = a.declared, .rival = b.declared};
  return {a.type == b.type ? a.type : types.UnionOf({a.type, b.type}), declared,
          std::min(a.depth, b.depth)};
}

}  // namespace

void Scope::Merge(const Scope& other, TypeTable& types) {
  if (!other.reachable) return;
  if (!reachable) {
    *this = other;
    return;
  }
  variables.resize(std::max(variables.size(), other.variables.size()));
  for (size_t i = 0; i < variables.size(); ++i) {
    variables[i] =
        Meet(variables[i], i < other.variables.size() ? other.variables[i] : Variable(), types);
  }
}

}  // namespace weft::script
