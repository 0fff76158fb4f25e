#pragma once

#include "core/script/syntax/ast.h"

namespace weft::script {

// The library's own source may also give a function a dotted name and `*rest`.
enum class Dialect : uint8_t { kUser, kLibrary };

// Throws Error at the first mistake.
ModuleSyntax Parse(const Source& source, Dialect dialect = Dialect::kUser);

// The type that the string at `at` spells, as in `def copy(self) -> "Point"`.
Expr ParseQuotedType(const Source& source, Offset at, size_t length);

}  // namespace weft::script
