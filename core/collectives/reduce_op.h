#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

// How a collective combines the members' elements. Integer sums wrap, a sum of bools is their "or",
// a mean needs floating point, and a NaN wins a minimum or a maximum.
enum class ReduceOp : uint8_t { kSum, kMean, kMin, kMax };

// "sum", "mean", "min" or "max".
std::string_view ReduceOpName(ReduceOp op);
// Throws INVALID_ARGUMENT for any other name.
ReduceOp ReduceOpNamed(std::string_view name);

}  // namespace weft
