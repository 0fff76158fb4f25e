#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "core/autograd/graph.h"

namespace weft::autograd {

// The hooks of a node or of a leaf, in the order added. Thread-safe.
class HookList final : public RefCounted {
 public:
  enum class Moment : uint8_t { kGradient, kAccumulated, kAccumulatorRan };
  using Hook = std::function<Tensor(const Tensor&)>;

  // Returns a number for Remove().
  uint64_t Add(Moment moment, uint32_t output, Hook hook);
  void Remove(uint64_t id);
  // A copy, so that they run outside the lock.
  std::vector<Hook> At(Moment moment, uint32_t output = 0) const;

 private:
  struct Entry {
    uint64_t id;
    Moment moment;
    uint32_t output;
    Hook hook;
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  uint64_t added_ = 0;
};

}  // namespace weft::autograd
