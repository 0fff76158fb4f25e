#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "core/tensor/tensor.h"

namespace weft::autograd {

// A value that a node keeps for its gradient. It has no history, so a node may save its own
// output without forming a cycle. Get() and Release() may race with each other.
class SavedTensor {
 public:
  SavedTensor() = default;
  explicit SavedTensor(const Tensor& tensor);
  SavedTensor(SavedTensor&& other) noexcept;
  SavedTensor& operator=(SavedTensor&& other) noexcept;

  // What was saved, which may be undefined. Throws FAILED_PRECONDITION, naming the node, if it
  // has since been released or modified in place.
  Tensor Get(std::string_view node_name) const;
  void Release();

 private:
  mutable std::mutex mutex_;
  Tensor tensor_;
  uint32_t version_ = 0;
  bool released_ = false;
};

}  // namespace weft::autograd
