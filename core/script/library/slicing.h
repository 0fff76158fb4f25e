#pragma once

#include <algorithm>

#include "core/function/value.h"
#include "core/script/runtime/arithmetic.h"

namespace weft::script {

// Which of `size` items `[start:stop:step]` names. Each of those is an int or none.
struct SliceOf {
  SliceOf(size_t size, const Value& start, const Value& stop, const Value& stride)
      : step(stride.is_none() ? 1 : stride.ToInt()) {
    const auto length = static_cast<int64_t>(size);
    const int64_t lowest = step < 0 ? -1 : 0;
    const int64_t highest = length + lowest;
    const auto bound = [&](const Value& given, int64_t otherwise) {
      if (given.is_none()) return otherwise;
      return std::clamp(given.ToInt() + (given.ToInt() < 0 ? length : 0), lowest, highest);
    };
    first = bound(start, step < 0 ? highest : lowest);
    count = RangeLength(first, bound(stop, step < 0 ? lowest : highest), step);
  }

  // Of a string or a vector.
  template <class Sequence>
  Sequence From(const Sequence& whole) const {
    Sequence part;
    part.reserve(count);
    for (int64_t i = 0; i < count; ++i) part.push_back(whole[first + i * step]);
    return part;
  }

  int64_t step;
  int64_t first;
  int64_t count;
};

}  // namespace weft::script
