#include "core/tensor/storage.h"

#include <algorithm>
#include <new>
#include <type_traits>

#include "core/base/error.h"
#include "core/base/span.h"
#include "core/tensor/block_cache.h"
#include "core/tensor/device/allocator.h"
#include "core/tensor/device/block.h"

namespace weft {
namespace {

constexpr size_t kCacheCapacity = size_t{512} << 20;
constinit BlockCache cache(kCacheCapacity);
static_assert(std::is_trivially_destructible_v<BlockCache>, "tensors may outlive main()");
static_assert(BlockCache::kAlignment % Storage::kAlignment == 0);

constinit std::atomic<size_t> memory_used{0};
constinit std::atomic<size_t> memory_limit{0};

// Counts `bytes` as used, or throws.
void Charge(size_t bytes) {
  const size_t limit = memory_limit.load(std::memory_order_relaxed);
  if (limit == 0) {
    memory_used.fetch_add(bytes, std::memory_order_relaxed);
    return;
  }
  size_t used = memory_used.load(std::memory_order_relaxed);
  do {
    if (used > limit || bytes > limit - used) {
      Throw(Failure(Code::kResourceExhausted,
                    "cannot allocate %d bytes for a tensor: %d are in use, and the limit is %d",
                    bytes, used, limit));
    }
  } while (!memory_used.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
}

void Refund(size_t bytes) { memory_used.fetch_sub(bytes, std::memory_order_relaxed); }

void FitCacheInLimit() {
  const size_t limit = memory_limit.load(std::memory_order_relaxed);
  if (limit != 0) cache.EvictDownTo(limit - std::min(limit, MemoryUsed()));
}

// The elements follow the object in one allocation, aligned by hand because the aligned forms of
// malloc miss its per-thread cache.
class SmallStorage final : public Storage {
 public:
  static Ref<Storage> Make(size_t bytes) {
    char* block = static_cast<char*>(recycler::Allocate(BlockBytes(bytes)));
    char* data = block + sizeof(SmallStorage);
    data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
    return Ref<Storage>::Adopt(::new (block) SmallStorage(data, bytes));
  }

  ~SmallStorage() override { Refund(size()); }

  // The default would tell the allocator that the block has the size of the object alone.
  static void operator delete(SmallStorage* storage, std::destroying_delete_t) {
    const size_t bytes = BlockBytes(storage->size());
    storage->~SmallStorage();
    recycler::Free(storage, bytes);
  }

 private:
  static size_t BlockBytes(size_t bytes) { return sizeof(SmallStorage) + kAlignment + bytes; }

  SmallStorage(char* data, size_t size) : Storage(data, size) {}
};

class CachedStorage final : public Storage {
 public:
  explicit CachedStorage(size_t bytes) : Storage(TakeBlock(bytes), bytes) {}
  ~CachedStorage() override {
    cache.Free(own_data(), size());
    Refund(size());
  }

 private:
  static char* TakeBlock(size_t bytes) {
    char* block = cache.Allocate(bytes);
    if (block == nullptr) throw std::bad_alloc();
    FitCacheInLimit();
    return block;
  }
};

}  // namespace

char* Storage::IndirectData() const {
  if (!device_.is_cpu()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the elements are on %s, where the host cannot reach them; copy the tensor to "
                  "the CPU first",
                  device_.name()));
  }
  const Memory memory = tracked() ? CurrentEdition() : Memory{data_, block_};
  if (memory.block != nullptr) memory.block->Synchronize();
  return memory.data;
}

Ref<Storage> Storage::Allocate(size_t bytes, Device device) {
  if (profile::MayRecord()) profile::RecordAllocation(bytes);
  if (!device.is_cpu()) return device::Allocate(device, bytes);
  Charge(bytes);
  try {
    if (bytes < BlockCache::kSmallestBlock) return SmallStorage::Make(bytes);
    return MakeRef<CachedStorage>(bytes);
  } catch (const std::bad_alloc&) {
    Refund(bytes);
    Throw(Failure(Code::kResourceExhausted, "cannot allocate %d bytes for a tensor", bytes));
  }
}

size_t MemoryUsed() { return memory_used.load(std::memory_order_relaxed); }

size_t SetMemoryLimit(size_t bytes) {
  const size_t replaced = memory_limit.exchange(bytes);
  FitCacheInLimit();
  return replaced;
}

}  // namespace weft
