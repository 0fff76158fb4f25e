#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/base/ref.h"

namespace weft {

// A block of memory that tensors view.
class Storage : public RefCounted {
 public:
  static constexpr size_t kAlignment = 64;

  // Uninitialised, aligned memory from the caching allocator. Throws RESOURCE_EXHAUSTED.
  static Ref<Storage> Allocate(size_t bytes);

  char* data() const { return data_; }
  size_t size() const { return size_; }

  // Counts writes in place, so that autograd can tell that a value it saved has changed.
  uint32_t version() const { return version_.load(std::memory_order_relaxed); }
  void BumpVersion() { version_.fetch_add(1, std::memory_order_relaxed); }

 protected:
  // A subclass owns the memory and frees it in its destructor.
  Storage(char* data, size_t size) : data_(data), size_(size) {}

 private:
  std::atomic<uint32_t> version_{0};
  char* const data_;
  const size_t size_;
};

// The bytes that Storage::Allocate has handed out and not got back, in the whole process.
size_t TensorMemoryUsed();
// Makes Allocate refuse to take that above `bytes`, and keeps the allocator's cache within what is
// left. 0 lifts the limit. Returns the limit that it replaces.
size_t LimitTensorMemory(size_t bytes);

}  // namespace weft
