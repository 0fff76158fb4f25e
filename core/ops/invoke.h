#pragma once

#include <string_view>
#include <utility>

#include "core/function/function.h"
#include "core/function/value_traits.h"

namespace weft {

// The untyped form of Invoke().
Value InvokeOperator(std::string_view name, Arguments arguments);

// Runs any operator by its ATen name, as in Invoke("aten::cumsum", x, Kw("dim", 0)). Without an
// overload, the name means the first that accepts the arguments. Throws Error.
template <class R = Tensor, class... A>
R Invoke(std::string_view name, A&&... arguments) {
  return InvokeOperator(name, MakeArguments(std::forward<A>(arguments)...)).template As<R>();
}

}  // namespace weft
