#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace weft {

// An allocator that keeps freed blocks for reuse, because faulting in fresh pages costs several
// times more than filling them. Thread-safe. It is constant-initialised and has no destructor, so
// a global one works at any point in a process's life; any other needs a last Trim().
class BlockCache {
 public:
  static constexpr size_t kAlignment = 64;
  // Smaller requests are rounded up to this.
  static constexpr size_t kSmallestBlock = size_t{1} << 14;

  // Keeps at most `capacity` bytes of free blocks, giving up first those unused for longest.
  constexpr explicit BlockCache(size_t capacity) : capacity_(capacity) {}

  // Null if the system has no such block to give.
  char* Allocate(size_t bytes);
  // `bytes` is what Allocate was asked for.
  void Free(char* block, size_t bytes);

  // Return free blocks to the system: until at most `limit` bytes are left, or all of them.
  void EvictDownTo(size_t limit);
  void Trim() { EvictDownTo(0); }
  size_t cached_bytes() const;

 private:
  struct FreeBlock;
  struct FreeList {
    FreeBlock* newest = nullptr;
    FreeBlock* oldest = nullptr;
  };
  // Four sizes to each doubling, from kSmallestBlock to the whole address space.
  static constexpr size_t kClassCount = 4 * (47 - 14) + 1;

  void Unlink(FreeBlock& block);

  const size_t capacity_;
  mutable std::mutex mutex_;
  std::array<FreeList, kClassCount> lists_{};
  size_t cached_bytes_ = 0;
  uint64_t frees_ = 0;
};

}  // namespace weft
