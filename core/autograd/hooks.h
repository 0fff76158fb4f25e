#pragma once

#include <cstdint>
#include <functional>

#include "core/tensor/tensor.h"

// Functions that backward calls, in the order added, whether it is local, compiled or distributed.
// They run on the thread that does that part of the backward, and what they throw fails it. A hook
// that holds its own tensor keeps that alive until it is removed.
namespace weft {

// The hook stays when this is dropped.
class Hook {
 public:
  Hook(Ref<RefCounted> list, uint64_t id) : list_(std::move(list)), id_(id) {}
  void Remove() const;

 private:
  Ref<RefCounted> list_;
  uint64_t id_;
};

// Gets a copy of the whole gradient of `tensor`, if it has one. It returns a replacement of the
// same shape and dtype, or an undefined tensor to change nothing.
Hook AddGradientHook(const Tensor& tensor, std::function<Tensor(const Tensor&)> hook);

// Gets the leaf, each time a gradient has been stored for it.
Hook AddPostAccumulationHook(const Tensor& leaf, std::function<void(const Tensor&)> hook);

// Gets the leaf last, once in each backward that reaches it, even if no gradient came.
Hook AddPostHook(const Tensor& leaf, std::function<void(const Tensor&)> hook);

}  // namespace weft
