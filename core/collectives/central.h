#pragma once

#include <vector>

#include "core/collectives/operation.h"

namespace weft::collectives {

// The algorithm for values and small tensors: the leader works out each member's result from what
// they all brought. It reduces in rank order. Throws Error if a tensor is not as was agreed.
std::vector<Value> ComputeCentrally(const Operation& agreed, const std::vector<WorkerInfo>& members,
                                    const std::vector<Value>& inputs);

}  // namespace weft::collectives
