#include "core/tensor/block_cache.h"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <new>

namespace weft {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Large blocks start at different distances into their first page. Otherwise the elements that an
// operator reads and writes together would all compete for one set of each cache.
constexpr size_t kStaggerStep = 4096 + 512;
constexpr size_t kStaggerBytes = size_t{1} << 16;
constinit std::atomic<size_t> large_blocks{0};

constexpr size_t ClassBytes(size_t size_class) {
  return (BlockCache::kSmallestBlock / 4 * (4 + size_class % 4)) << (size_class / 4);
}

// The smallest class that holds `bytes`.
size_t ClassOf(size_t bytes) {
  if (bytes <= BlockCache::kSmallestBlock) return 0;
  const size_t doublings = std::bit_width((bytes - 1) / BlockCache::kSmallestBlock) - 1;
  const size_t quarters = ((bytes - 1) >> doublings) / (BlockCache::kSmallestBlock / 4);
  return 4 * doublings + (quarters - 4) + 1;
}

char* TakeFromSystem(size_t bytes) {
  if (bytes < kHugePage) {
    return static_cast<char*>(std::aligned_alloc(BlockCache::kAlignment, bytes));
  }
  bytes += kStaggerBytes;
  // Only an aligned range gets huge pages, so map extra and cut off both ends.
  void* mapping =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t head = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* block = static_cast<char*>(mapping) + head;
  if (head > 0) munmap(mapping, head);
  munmap(block + bytes, kHugePage - head);
  madvise(block, bytes, MADV_HUGEPAGE);
  return block + large_blocks++ % (kStaggerBytes / kStaggerStep) * kStaggerStep;
}

void ReturnToSystem(void* block, size_t bytes) {
  if (bytes < kHugePage) {
    std::free(block);
  } else {
    const size_t stagger = reinterpret_cast<uintptr_t>(block) % kHugePage;
    munmap(static_cast<char*>(block) - stagger, bytes + kStaggerBytes);
  }
}

}  // namespace

// Lives at the start of the block that it describes.
struct BlockCache::FreeBlock {
  FreeBlock* newer;
  FreeBlock* older;
  size_t size_class;
  uint64_t freed_at;
};

char* BlockCache::Allocate(size_t bytes) {
  const size_t size_class = ClassOf(bytes);
  if (size_class >= kClassCount) return nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (FreeBlock* block = lists_[size_class].newest) {
      Unlink(*block);
      return reinterpret_cast<char*>(block);
    }
  }
  if (char* block = TakeFromSystem(ClassBytes(size_class))) return block;
  Trim();
  return TakeFromSystem(ClassBytes(size_class));
}

void BlockCache::Free(char* block, size_t bytes) {
  const size_t size_class = ClassOf(bytes);
  if (ClassBytes(size_class) > capacity_) return ReturnToSystem(block, ClassBytes(size_class));
  {
    const std::lock_guard lock(mutex_);
    FreeList& list = lists_[size_class];
    auto* freed = new (block) FreeBlock{nullptr, list.newest, size_class, frees_++};
    (list.newest != nullptr ? list.newest->newer : list.oldest) = freed;
    list.newest = freed;
    cached_bytes_ += ClassBytes(size_class);
    if (cached_bytes_ <= capacity_) return;
  }
  EvictDownTo(capacity_);
}

size_t BlockCache::cached_bytes() const {
  const std::lock_guard lock(mutex_);
  return cached_bytes_;
}

void BlockCache::Unlink(FreeBlock& block) {
  FreeList& list = lists_[block.size_class];
  (block.newer != nullptr ? block.newer->older : list.newest) = block.older;
  (block.older != nullptr ? block.older->newer : list.oldest) = block.newer;
  cached_bytes_ -= ClassBytes(block.size_class);
}

void BlockCache::EvictDownTo(size_t limit) {
  for (;;) {
    FreeBlock* oldest = nullptr;
    {
      const std::lock_guard lock(mutex_);
      if (cached_bytes_ <= limit) return;
      for (const FreeList& list : lists_) {
        if (list.oldest == nullptr) continue;
        if (oldest == nullptr || list.oldest->freed_at < oldest->freed_at) oldest = list.oldest;
      }
      Unlink(*oldest);
    }
    ReturnToSystem(oldest, ClassBytes(oldest->size_class));
  }
}

}  // namespace weft
