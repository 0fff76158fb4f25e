#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/base/ref.h"
#include "core/tensor/device.h"

namespace weft {

class Editions;
namespace device {
class Block;
}

// A block of memory that tensors view.
class Storage : public RefCounted {
 public:
  static constexpr size_t kAlignment = 64;

  // Uninitialised, aligned memory from the caching allocator. Throws RESOURCE_EXHAUSTED.
  static Ref<Storage> Allocate(size_t bytes, Device device = {});

  // For the host's use. It throws for a device's memory, and for pinned memory first waits for the
  // copies that are queued.
  char* data() const { return block_ != nullptr || tracked() ? IndirectData() : data_; }
  size_t size() const { return size_; }
  Device device() const { return device_; }

  // Counts writes in place, so that autograd can tell that a value it saved has changed.
  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  void BumpVersion() { version_.fetch_add(1, std::memory_order_relaxed); }

  // Internal, from here on.

  // Of device memory and of pinned memory; otherwise null.
  device::Block* block() const { return tracked() ? CurrentEdition().block : block_; }
  // Only to compare.
  const void* address() const { return tracked() ? CurrentEdition().data : data_; }
  bool IsAlignedTo(size_t bytes) const { return reinterpret_cast<uintptr_t>(data_) % bytes == 0; }

  // Whether another storage has the same memory.
  bool borrowed() const { return borrowed_; }

  // For a parameter of a distributed optimizer; see editions.h.
  bool tracked() const { return editions_.load(std::memory_order_acquire) != nullptr; }
  bool revised() const;
  Ref<Storage> FreezeEdition();
  // While it has claims that were made before it was tracked, no revision writes its own memory.
  void AddEarlyClaims(int count) { early_claims_.fetch_add(count, std::memory_order_acq_rel); }
  Ref<Storage> FreezeOwnMemory();

 protected:
  // A subclass owns the memory and frees it in its destructor.
  Storage(char* data, size_t size, bool borrowed = false, Device device = {},
          device::Block* block = nullptr)
      : borrowed_(borrowed), device_(device), block_(block), data_(data), size_(size) {}
  // The memory that it was made with.
  char* own_data() const { return data_; }
  ~Storage() override {
    if (tracked()) DeleteEditions();
  }

 private:
  friend class Editions;
  struct Memory {
    char* data;
    device::Block* block;
  };
  [[gnu::cold]] char* IndirectData() const;
  [[gnu::cold]] Memory CurrentEdition() const;
  [[gnu::cold]] void DeleteEditions();

  std::atomic<uint32_t> version_{0};
  std::atomic<int32_t> early_claims_{0};
  const bool borrowed_;
  const Device device_;
  device::Block* const block_;
  std::atomic<Editions*> editions_{nullptr};
  char* const data_;
  const size_t size_;
};

// The bytes of the CPU's that Storage::Allocate has handed out and not got back, in the process.
size_t MemoryUsed();
// Makes Allocate refuse to take that above `bytes`, and keeps the allocator's cache within what is
// left. 0 lifts the limit. Returns the limit that it replaces.
size_t SetMemoryLimit(size_t bytes);

}  // namespace weft
