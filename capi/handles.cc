#include "capi/handles.h"

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/rref/rref.h"

namespace weft::capi {
namespace {

// Below the kind, a handle is a generation, a shard and an index.
constexpr int kIndexBits = 26;
constexpr int kShardBits = 4;
constexpr int kGenerationShift = kIndexBits + kShardBits;
constexpr uint64_t kMaxSlots = uint64_t{1} << kIndexBits;
constexpr uint32_t kLastGeneration = (1U << (WEFT_KIND_SHIFT - kGenerationShift)) - 1;
constexpr uint32_t kNoSlot = ~0U;

struct Slot {
  Value held;
  // 0 while the slot is free.
  weft_handle handle = 0;
  uint32_t generation = 0;
  uint32_t next_free = kNoSlot;
};

// Each thread makes its handles in one shard, so that threads seldom meet at a lock.
struct alignas(128) Shard {
  std::mutex mutex;
  std::vector<Slot> slots;
  uint32_t first_free = kNoSlot;
  uint64_t live = 0;
};
using Shards = std::array<Shard, size_t{1} << kShardBits>;

// Never destroyed, because the host's threads may outlive main().
Shards& AllShards() {
  static auto* const shards = new Shards;
  return *shards;
}

size_t OwnShard() {
  static std::atomic<size_t> threads{0};
  thread_local const size_t shard = threads++ % AllShards().size();
  return shard;
}

Shard& ShardOf(weft_handle handle) {
  return AllShards()[(handle >> kIndexBits) % AllShards().size()];
}

// Needs the lock.
Slot& SlotOf(Shard& shard, weft_handle handle) {
  const size_t index = handle % kMaxSlots;
  if (index >= shard.slots.size() || shard.slots[index].handle != handle) {
    Throw(InvalidArgument("the handle %#x has been freed, or was never made", handle));
  }
  return shard.slots[index];
}

Value Load(weft_handle handle) {
  if (handle == 0) return {};
  Shard& shard = ShardOf(handle);
  const std::lock_guard lock(shard.mutex);
  return SlotOf(shard, handle).held;
}

// As a number, since a stray handle may have any.
uint64_t KindOf(weft_handle handle) { return handle >> WEFT_KIND_SHIFT; }

const char* NameOf(weft_kind kind) {
  switch (kind) {
    case WEFT_KIND_HOST_OBJECT:
      return "a host object";
    case WEFT_KIND_ERROR:
      return "an error";
    case WEFT_KIND_WORKER:
      return "a worker";
    case WEFT_KIND_REQUEST:
      return "a request";
    case WEFT_KIND_QUEUE:
      return "a queue";
    default:
      return "a context";
  }
}

}  // namespace

weft_handle NewHandle(weft_kind kind, Value held) {
  const size_t own = OwnShard();
  Shard& shard = AllShards()[own];
  const std::lock_guard lock(shard.mutex);
  if (shard.first_free == kNoSlot) {
    if (shard.slots.size() == kMaxSlots) {
      Throw(Failure(Code::kResourceExhausted, "%d handles exist; free those you no longer need",
                    shard.live));
    }
    shard.slots.emplace_back();
    shard.first_free = shard.slots.size() - 1;
  }
  const uint32_t index = shard.first_free;
  Slot& slot = shard.slots[index];
  shard.first_free = slot.next_free;
  ++shard.live;
  slot.held = std::move(held);
  slot.handle = uint64_t{kind} << WEFT_KIND_SHIFT |
                uint64_t{++slot.generation} << kGenerationShift | own << kIndexBits | index;
  return slot.handle;
}

weft_value NewValueHandle(Value value) {
  if (value.is_none()) return 0;
  auto kind = static_cast<weft_kind>(value.kind());
  if (kind == WEFT_KIND_OBJECT) {
    if (RRef::IsIn(value)) kind = WEFT_KIND_RREF;
    if (dynamic_cast<HostObject*>(&value.ToObject()) != nullptr) kind = WEFT_KIND_HOST_OBJECT;
  }
  return NewHandle(kind, std::move(value));
}

void FreeHandle(weft_handle handle) {
  if (handle == 0) return;
  Shard& shard = ShardOf(handle);
  std::unique_lock lock(shard.mutex);
  Slot& slot = SlotOf(shard, handle);
  const Value held = std::move(slot.held);
  slot.handle = 0;
  --shard.live;
  // A slot that has used up its generations is retired, so a stale handle never comes back to life.
  if (slot.generation < kLastGeneration) {
    slot.next_free = std::exchange(shard.first_free, handle % kMaxSlots);
  }
  lock.unlock();
  if (KindOf(handle) >= WEFT_KIND_ERROR) static_cast<Resource&>(held.ToObject()).OnFreed();
}

uint64_t HandleCount() {
  uint64_t count = 0;
  for (Shard& shard : AllShards()) {
    const std::lock_guard lock(shard.mutex);
    count += shard.live;
  }
  return count;
}

Value ValueOf(weft_value handle) {
  Value held = Load(handle);
  if (KindOf(handle) >= WEFT_KIND_ERROR) ThrowWrongType("a value", held);
  return held;
}

Value HeldBy(weft_handle handle, weft_kind kind) {
  Value held = Load(handle);
  if (KindOf(handle) != kind) ThrowWrongType(NameOf(kind), held);
  return held;
}

}  // namespace weft::capi
