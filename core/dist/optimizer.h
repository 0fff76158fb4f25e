#pragma once

#include <optional>
#include <vector>

#include "core/dist/pass_state.h"
#include "core/optim/optimizer.h"
#include "core/rref/protocol.h"

// A distributed optimizer is a list of RRefs: one local optimizer on each owner of parameters.
namespace weft::dist {

// Gives the worker's own algorithm of that name, or null.
using FindRule = UpdateRule (*)(const CallContext& context, const std::string& algorithm);

// Adds the functions that make and step this worker's optimizers.
void AddOptimizerFunctions(Registry& functions, FindRule find_rule);

// Returns at once.
std::vector<RRef> CreateOptimizers(rref::Protocol& rrefs, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters, Duration timeout);

// Steps the local one on this thread. Ready once every owner has answered, with the first failure.
Future<Done> StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                            PassState& pass, std::optional<double> lr, Duration timeout);

// As ClipGradNorm, for the gradients that `pass` holds for the optimizers' parameters.
Future<Value> ClipGradients(const std::shared_ptr<rref::Protocol>& rrefs,
                            const std::vector<RRef>& optimizers, PassState& pass, double max_norm,
                            Duration timeout);

}  // namespace weft::dist
