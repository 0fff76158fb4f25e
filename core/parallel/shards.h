#pragma once

// How rows are dealt to shards, and what a shard's worker serves.

#include <cstdint>
#include <string_view>

#include "core/worker/caller.h"

namespace weft::parallel {

// One of `count` shards. A tensor that is not sharded is the only shard of itself.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;

  int64_t RowsOf(int64_t whole) const { return whole / count + (index < whole % count ? 1 : 0); }
};

// Copies the rows that two shards of one tensor have in common, however each was dealt.
void CopyCommonRows(const Tensor& to, Shard its, const Tensor& from, Shard theirs);

}  // namespace weft::parallel
