#include "core/collectives/plan.h"

#include <algorithm>

namespace weft::collectives {
namespace {

// The data is cut into a *block* for each member, and each block into *chunks*. A chunk makes its
// way in *hops*, and chunk and hop together number the piece.
class Planner {
 public:
  Planner(const Operation& agreed, int members, int position, int64_t piece_bytes)
      : agreed_(agreed),
        members_(members),
        position_(position),
        chunk_size_(piece_bytes /
                    static_cast<int64_t>(ElementSize(agreed.dtype.value_or(DType::kUInt8)))),
        total_(agreed.numel() * (agreed.kind == Kind::kAllGather ? members : 1)) {}

  Plan Make() && {
    const Kind kind = agreed_.kind;
    if (members_ == 1 || kind == Kind::kBroadcast) {
      PlanChain();
    } else if (kind == Kind::kAllToAll) {
      PlanDirect();
    } else {
      PlanRing(/*reduces=*/kind != Kind::kAllGather, /*gathers=*/kind != Kind::kReduceScatter);
    }
    return std::move(plan_);
  }

 private:
  int Behind(int steps) const { return ((position_ - steps) % members_ + members_) % members_; }
  int64_t Piece(int64_t chunk, int hop) const { return chunk * 2 * members_ + hop; }
  int64_t ChunksIn(int64_t count) const { return (count + chunk_size_ - 1) / chunk_size_; }

  Span Block(int owner) const {
    const int64_t share = total_ / members_;
    const int64_t rest = total_ % members_;
    return {owner * share + std::min<int64_t>(owner, rest), share + (owner < rest ? 1 : 0)};
  }
  // The last may be empty, in a block that is one element shorter than the first.
  Span Chunk(Span block, int64_t chunk) const {
    const int64_t start = chunk * chunk_size_;
    return {block.offset + start, std::min(chunk_size_, block.count - start)};
  }

  void PlanChain() {
    const Span all{0, total_};
    const bool is_root = position_ == agreed_.root;
    const bool is_last = Behind(-1) == agreed_.root;
    if (is_root) plan_.kept = all;
    for (int64_t chunk = 0; chunk < ChunksIn(total_); ++chunk) {
      const Span span = Chunk(all, chunk);
      if (!is_root) {
        plan_.fetches.push_back({Behind(1), chunk, span.count, std::nullopt, span.offset,
                                 is_last ? std::nullopt : std::optional(chunk)});
      } else if (!is_last) {
        plan_.offers.push_back({chunk, span});
      }
    }
  }

  void PlanDirect() {
    plan_.kept = Block(position_);
    plan_.kept_at = plan_.kept.offset;
    for (int hop = 1; hop < members_; ++hop) {
      for (int64_t chunk = 0; chunk < ChunksIn(plan_.kept.count); ++chunk) {
        plan_.offers.push_back({Piece(chunk, hop), Chunk(Block(Behind(-hop)), chunk)});
        const Span span = Chunk(Block(Behind(hop)), chunk);
        plan_.fetches.push_back(
            {Behind(hop), Piece(chunk, hop), span.count, std::nullopt, span.offset, std::nullopt});
      }
    }
  }

  // A block starts just after its owner, is complete when it has come round to it, and then goes
  // round once more to be copied. A few chunks make the whole way before the next ones start.
  void PlanRing(bool reduces, bool gathers) {
    const int lap = members_ - 1;
    const int first = reduces ? 0 : lap;
    const int end = gathers ? 2 * lap : lap;
    const Span own = Block(position_);
    if (!reduces) {
      plan_.kept = {0, own.count};
      plan_.kept_at = own.offset;
    }
    const int64_t chunks = ChunksIn(Block(0).count);
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      plan_.offers.push_back(
          {Piece(chunk, first), Chunk(reduces ? Block(Behind(1)) : plan_.kept, chunk)});
    }
    for (int64_t batch = 0; batch < chunks; batch += kPiecesInFlight) {
      for (int hop = first; hop < end; ++hop) {
        for (int64_t chunk = batch; chunk < std::min(batch + kPiecesInFlight, chunks); ++chunk) {
          const Span span = Chunk(Block(Behind(hop + 2)), chunk);
          Plan::Fetch fetch{Behind(1), Piece(chunk, hop), span.count};
          if (hop < lap) fetch.combined_with = span.offset;
          if (hop >= lap - 1) fetch.stored_at = span.offset - (gathers ? 0 : own.offset);
          if (hop < end - 1) fetch.passed_on_as = Piece(chunk, hop + 1);
          plan_.fetches.push_back(fetch);
        }
      }
    }
  }

  const Operation& agreed_;
  const int members_;
  const int position_;
  const int64_t chunk_size_;
  const int64_t total_;
  Plan plan_;
};

}  // namespace

Plan MakePlan(const Operation& agreed, int members, int position, int64_t piece_bytes) {
  return Planner(agreed, members, position, piece_bytes).Make();
}

}  // namespace weft::collectives
