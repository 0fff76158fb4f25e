#include "core/autograd/saved_tensor.h"

#include <utility>

#include "core/base/error.h"

namespace weft::autograd {

SavedTensor::SavedTensor(const Tensor& tensor) {
  if (!tensor.defined()) return;
  tensor_ = tensor.Alias();
  version_ = tensor.storage()->version();
}

SavedTensor::SavedTensor(SavedTensor&& other) noexcept { *this = std::move(other); }

SavedTensor& SavedTensor::operator=(SavedTensor&& other) noexcept {
  tensor_ = std::move(other.tensor_);
  version_ = other.version_;
  released_ = other.released_;
  return *this;
}

Tensor SavedTensor::Get(std::string_view node_name) const {
  const std::lock_guard lock(mutex_);
  if (released_) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the gradient of %s needs a value that an earlier backward freed; use "
                  "retain_graph to run backward through a graph more than once",
                  node_name));
  }
  if (tensor_.defined() && tensor_.storage()->version() != version_) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the gradient of %s needs a %s that was modified in place after it was saved "
                  "(version %d, now %d)",
                  node_name, Describe(tensor_), version_, tensor_.storage()->version()));
  }
  return tensor_;
}

void SavedTensor::Release() {
  Tensor freed_after_unlocking;
  const std::lock_guard lock(mutex_);
  released_ |= tensor_.defined();
  std::swap(tensor_, freed_after_unlocking);
}

}  // namespace weft::autograd
