#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "core/autograd/graph.h"

namespace weft::autograd {

// A value that a node keeps for its gradient. It holds the elements and the edge rather than the
// tensor, which a later write could make a result of this very node. Get() and Release() may race.
class SavedTensor {
 public:
  SavedTensor() = default;
  // `output` says which of the node's own outputs the tensor is, if any.
  explicit SavedTensor(const Tensor& tensor, std::optional<uint32_t> output = {});
  SavedTensor(SavedTensor&& other) noexcept;
  ~SavedTensor() {
    if (claims_) tensor_.storage()->AddEarlyClaims(-1);
  }

  // What was saved, which may be undefined; with its history if IsRecording(). Throws
  // FAILED_PRECONDITION, naming `owner`, if it has since been released or modified in place.
  Tensor Get(Node& owner) const;
  void Release();

 private:
  class Lock;

  // An alias with no history, or else a leaf itself.
  Tensor tensor_;
  // Of a parameter that other trainers may step: the elements as they were.
  Ref<Storage> frozen_;
  Ref<Node> node_;
  uint32_t output_ = 0;
  uint32_t version_ = 0;
  bool is_own_output_ = false;
  // It may be a parameter that no optimizer has yet.
  bool claims_ = false;
  bool released_ = false;
  mutable std::atomic<bool> locked_{false};
};

}  // namespace weft::autograd
