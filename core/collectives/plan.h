#pragma once

#include <optional>
#include <vector>

#include "core/collectives/elements.h"
#include "core/collectives/operation.h"

namespace weft::collectives {

// How many pieces a member asks for ahead, to cover a link's latency.
inline constexpr int kPiecesInFlight = 3;
// A piece should still be in cache when it is used. One that is larger than a shared-memory ring
// stalls its sender, while a socket's system calls are better spread over more bytes.
inline int64_t PieceBytes(bool shared_memory) { return int64_t{shared_memory ? 256 : 512} << 10; }

// One member's part in a collective of large tensors. Members fetch numbered *pieces* from each
// other, and each piece is fetched once.
struct Plan {
  struct Offer {
    int64_t piece;
    Span input;
  };
  struct Fetch {
    int source;
    int64_t piece;
    int64_t count;
    // Where in the input the elements are that it is combined with, if it is.
    std::optional<int64_t> combined_with;
    // Where in the result it then goes, unless it is an incomplete reduction.
    std::optional<int64_t> stored_at;
    // The piece that it then becomes, unless it has reached everyone.
    std::optional<int64_t> passed_on_as;
  };

  // The pieces that it has from the start.
  std::vector<Offer> offers;
  // No fetch, by any member, waits for one that comes later in these lists.
  std::vector<Fetch> fetches;
  // What goes from its input straight to its result, and where.
  Span kept;
  int64_t kept_at = 0;
};

// An all-to-all is direct. The rest go round a ring, so that each member needs one link, and sends
// under twice its result or its input however many there are.
Plan MakePlan(const Operation& agreed, int members, int position, int64_t piece_bytes);

}  // namespace weft::collectives
