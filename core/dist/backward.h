#pragma once

#include "core/dist/pass_state.h"
#include "core/rref/protocol.h"

// Backward across workers, in two waves that spread from the roots and echo back:
//
//   1. Count. Each worker's engine learns which of its sent edges will get a gradient. What the
//      roots do not reach is never counted, so an unused call cannot hold anything up.
//   2. Deliver. Each counted edge gets exactly one gradient, possibly undefined.
//
// A worker answers a wave's call once its own nested calls have been answered, so a wave is over
// when the root's are. What it has for its caller travels in that answer.
//
// The root skips the first wave if every reply that it reaches said where it leads back to. It then
// knows each peer's edges, and announces them with its first gradients.
namespace weft::dist {

// Adds the functions that serve other workers' waves.
void AddBackwardFunctions(Registry& functions);

struct BackwardRequest {
  bool retain_graph = false;
  bool deterministic = false;
  // Its timeout is for the whole backward.
  rpc::CallOptions options;
};

// Ready when every worker has finished. One that fails or is cancelled leaves no gradients. This
// worker's share runs on the calling thread until it has waited `patience` for another worker, and
// then on the executor. Throws Error if it cannot start.
Future<Done> Backward(PassState& pass, absl::Span<const Tensor> roots,
                      const BackwardRequest& request, Duration patience);

// The same from the tensor behind `root`, whose owner is the root of the waves.
Future<Done> Backward(PassState& pass, const RRef& root, const BackwardRequest& request);

}  // namespace weft::dist
