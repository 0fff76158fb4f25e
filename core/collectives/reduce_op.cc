#include "core/collectives/reduce_op.h"

#include <array>

#include "core/base/error.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"sum", "mean", "min", "max"};

}  // namespace

std::string_view ReduceOpName(ReduceOp op) { return kNames.at(static_cast<size_t>(op)); }

ReduceOp ReduceOpNamed(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<ReduceOp>(i);
  }
  Throw(InvalidArgument("unknown reduction \"%s\"; choose from sum, mean, min, max", name));
}

}  // namespace weft
