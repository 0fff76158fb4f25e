#include "core/dist/received.h"

#include <algorithm>

namespace weft::dist {
namespace {

// The search only saves a round trip, which a larger graph would not notice.
constexpr size_t kMaxNodesSearched = 128;

}  // namespace

void Received::Apply(absl::Span<Tensor>, absl::Span<Tensor>) {
  Throw(absl::InternalError("a boundary of the graph was run"));
}

std::optional<EdgeIds> EdgesLeadingBack(const autograd::Edge& start, PassId pass,
                                        rpc::PeerId receiver) {
  EdgeIds edges;
  absl::InlinedVector<const autograd::Node*, 16> reached;
  if (start.node) reached.push_back(start.node.get());
  for (size_t next = 0; next < reached.size(); ++next) {
    const autograd::Node& node = *reached[next];
    if (node.is_boundary()) {
      const auto& received = static_cast<const Received&>(node);
      if (received.pass != pass || received.sender->id != receiver) return std::nullopt;
      edges.push_back(received.edge);
    }
    for (const autograd::Edge& input : node.inputs()) {
      if (input.node && std::ranges::find(reached, input.node.get()) == reached.end()) {
        reached.push_back(input.node.get());
      }
      if (reached.size() > kMaxNodesSearched) return std::nullopt;
    }
  }
  return edges;
}

}  // namespace weft::dist
