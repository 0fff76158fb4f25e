#include "core/base/recycler.h"

#include <pthread.h>

#include <array>
#include <cstdint>
#include <new>
#include <utility>

namespace weft::recycler {
namespace {

constexpr size_t kStep = 16;
constexpr size_t kLargestBlock = 512;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// A sanitizer has to see every block come and go, at its own size.
constexpr bool kRecycles = false;
#else
constexpr bool kRecycles = true;
#endif
constexpr size_t kMostKept = size_t{256} << 10;

struct FreeBlock {
  FreeBlock* next;
};

struct Shelves {
  // By size, in steps.
  std::array<FreeBlock*, kLargestBlock / kStep + 1> newest{};
  // None until the thread's exit is sure to empty them, and none after that.
  size_t room = 0;
  bool opened = false;
};
constinit thread_local Shelves shelves;

size_t StepsIn(size_t bytes) { return bytes <= kStep ? 1 : (bytes + kStep - 1) / kStep; }

void Empty(void*) {
  shelves.room = 0;
  for (FreeBlock*& block : shelves.newest) {
    while (block != nullptr) ::operator delete(std::exchange(block, block->next));
  }
}

// Not by a destructor, since registering one aborts the process if there is no memory.
[[gnu::cold]] void OpenShelves() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, Empty) == 0;
  shelves.opened = true;
  if (has_key && pthread_setspecific(key, &shelves) == 0) shelves.room = kMostKept;
}

}  // namespace

void* Allocate(size_t bytes) {
  if (!kRecycles || bytes > kLargestBlock) return ::operator new(bytes);
  const size_t steps = StepsIn(bytes);
  FreeBlock*& block = shelves.newest[steps];
  if (block == nullptr) return ::operator new(steps* kStep);
  shelves.room += steps * kStep;
  return std::exchange(block, block->next);
}

void Free(void* block, size_t bytes) noexcept {
  const size_t steps = StepsIn(bytes);
  if (!kRecycles || bytes > kLargestBlock || shelves.room < steps * kStep) {
    if (!shelves.opened) OpenShelves();
    return ::operator delete(block);
  }
  shelves.room -= steps * kStep;
  shelves.newest[steps] = new (block) FreeBlock{shelves.newest[steps]};
}

}  // namespace weft::recycler
