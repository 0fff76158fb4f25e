#pragma once

#include "capi/context.h"
#include "core/function/registry.h"

namespace weft::capi {

// The host of a local function's CallContext.
struct Invocation final : CallHost {
  Invocation(const Setting& setting, Duration patience) : setting(setting), patience(patience) {}

  const Setting& setting;
  // How long to wait for a future that the function returns. One that waits itself spends it.
  Duration patience;
};

// What weft_invoke reaches: the operators, and the rest of the C++ API as functions in weft::. No
// worker serves the latter, so a peer cannot, for one, read a file through them.
const Registry& LocalFunctions();

}  // namespace weft::capi
