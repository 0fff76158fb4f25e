#include "core/base/bytes.h"

#include <algorithm>

namespace weft {

void ByteWriter::Grow(size_t extra) {
  // The slack keeps the few bytes that follow a large item from doubling the buffer.
  const size_t capacity = std::max(capacity_ * 2, size_ + extra + sizeof inline_);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::memcpy(larger.get(), data_, size_);
  heap_ = std::move(larger);
  data_ = heap_.get();
  capacity_ = capacity;
}

}  // namespace weft
