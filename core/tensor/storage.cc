#include "core/tensor/storage.h"

#include <new>
#include <type_traits>

#include "core/base/error.h"
#include "core/tensor/block_cache.h"

namespace weft {
namespace {

constexpr size_t kCacheCapacity = size_t{512} << 20;
constinit BlockCache cache(kCacheCapacity);
static_assert(std::is_trivially_destructible_v<BlockCache>, "tensors may outlive main()");
static_assert(BlockCache::kAlignment % Storage::kAlignment == 0);

// The elements follow the object in one allocation, aligned by hand because the aligned forms of
// malloc miss its per-thread cache.
class SmallStorage final : public Storage {
 public:
  static Ref<Storage> Make(size_t bytes) {
    char* block = static_cast<char*>(operator new(sizeof(SmallStorage) + kAlignment + bytes));
    char* data = block + sizeof(SmallStorage);
    data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
    return Ref<Storage>::Adopt(::new (block) SmallStorage(data, bytes));
  }

  // The default would tell the allocator that the block has the size of the object alone.
  static void* operator new(size_t bytes) { return ::operator new(bytes); }
  static void operator delete(void* block) { ::operator delete(block); }

 private:
  SmallStorage(char* data, size_t size) : Storage(data, size) {}
};

class CachedStorage final : public Storage {
 public:
  explicit CachedStorage(size_t bytes) : Storage(TakeBlock(bytes), bytes) {}
  ~CachedStorage() override { cache.Free(data(), size()); }

 private:
  static char* TakeBlock(size_t bytes) {
    if (char* block = cache.Allocate(bytes)) return block;
    throw std::bad_alloc();
  }
};

}  // namespace

Ref<Storage> Storage::Allocate(size_t bytes) {
  try {
    if (bytes < BlockCache::kSmallestBlock) return SmallStorage::Make(bytes);
    return MakeRef<CachedStorage>(bytes);
  } catch (const std::bad_alloc&) {
    Throw(Failure(Code::kResourceExhausted, "cannot allocate %d bytes for a tensor", bytes));
  }
}

}  // namespace weft
