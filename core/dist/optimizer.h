#pragma once

#include <vector>

#include "core/dist/pass_state.h"
#include "core/optim/optimizer.h"
#include "core/rref/protocol.h"

// A distributed optimizer is a list of RRefs: one local optimizer on each owner of parameters.
// Both operations wait for every owner, then throw the first Error if there was any.
namespace weft::dist {

// Adds the functions that make and step this worker's optimizers.
void AddOptimizerFunctions(Registry& functions);

std::vector<RRef> CreateOptimizers(rref::Protocol& rrefs, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters, Duration timeout);

void StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers, PassState& pass,
                    Duration timeout);

}  // namespace weft::dist
