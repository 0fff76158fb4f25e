#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/ref.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "core/tensor/storage.h"

namespace weft {

struct SparseParts;

// A cheap shared handle to a strided view of a Storage, or to a sparse tensor (sparse.h). Copies
// are the same tensor. Reading from many threads is safe; a write needs the caller's own ordering.
// Bad input throws Error.
class Tensor {
 public:
  // An undefined tensor, as for an absent gradient. Only defined() and identity() work on it.
  Tensor() = default;

  // Dense and uninitialised.
  static Tensor Empty(ShapeView shape, DType dtype = DType::kFloat32, Device device = {});
  // A dense copy of `values`, whose count must fit `shape`.
  template <class T>
  static Tensor FromData(absl::Span<const T> values, ShapeView shape) {
    return FromBytes(values.data(), values.size() * sizeof(T), shape, kDTypeOf<T>);
  }
  static Tensor FromBytes(const void* data, size_t bytes, ShapeView shape, DType dtype);
  // Uses your memory, which holds the elements densely, and calls `on_release` from any thread once
  // nothing does. If this throws, it never calls that.
  static Tensor Adopt(void* data, size_t bytes, ShapeView shape, DType dtype,
                      std::function<void()> on_release);
  // A view, checked to lie within `storage`. Strides are not negative; `offset` is in elements.
  static Tensor FromStorage(Ref<Storage> storage, DType dtype, ShapeView shape, ShapeView strides,
                            int64_t offset);

  bool defined() const { return static_cast<bool>(impl_); }
  // Equal for copies of one handle, and different for views of it.
  const void* identity() const { return impl_.get(); }

  DType dtype() const { return impl_->dtype; }
  Device device() const { return impl_->device; }
  ShapeView shape() const { return impl_->shape; }
  ShapeView strides() const { return impl_->strides; }
  int64_t offset() const { return impl_->offset; }
  int64_t rank() const { return static_cast<int64_t>(impl_->shape.size()); }
  // A negative `dim` counts from the end.
  int64_t size(int64_t dim) const;
  int64_t numel() const { return impl_->numel; }
  size_t nbytes() const { return static_cast<size_t>(numel()) * ElementSize(dtype()); }
  bool is_contiguous() const { return impl_->contiguous; }
  // A sparse tensor has an empty storage, and refuses every access to its elements.
  bool is_sparse() const { return impl_->sparse; }
  const Ref<Storage>& storage() const { return impl_->storage; }

  // The first element, on the CPU. Whoever writes through it to a tensor that autograd may have
  // saved calls storage()->BumpVersion().
  char* raw_data() const {
    if (is_sparse()) ThrowSparse();
    return storage()->data() + offset() * ElementSize(dtype());
  }
  template <class T>
  T* data() const {
    ExpectDType(kDTypeOf<T>);
    return reinterpret_cast<T*>(raw_data());
  }

  // Writes the elements to `out` in row-major order: nbytes() bytes, at any alignment. For a tensor
  // on a device, it and the next two wait for the current stream.
  void CopyTo(void* out) const;
  template <class T>
  std::vector<T> ToVector() const {
    ExpectDType(kDTypeOf<T>);
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<uint8_t> bytes(numel());
      CopyTo(bytes.data());
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      std::vector<T> values(numel());
      CopyTo(values.data());
      return values;
    }
  }
  // The one element of a tensor of any dtype.
  double Item() const;

  // These four know nothing of gradients: the result has no history.
  Tensor Alias() const;
  Tensor DenseCopy() const;
  // An alias if the tensor is contiguous, and a dense copy otherwise.
  Tensor Dense() const;
  // An alias if the tensor is on that device, and a dense copy there otherwise.
  Tensor On(Device device) const;

  bool requires_grad() const { return impl_ && (impl_->requires_grad || history_is_stale()); }

  // Internal, from here on.

  const SparseParts& sparse_parts() const;
  // `parts` must have been checked against `shape`; use SparseCoo().
  static Tensor FromSparseParts(ShapeView shape, SparseParts parts);
  // Whether this handle is the only way to reach the elements.
  bool is_sole_owner() const {
    return impl_->unique() && impl_->storage->unique() && !impl_->storage->borrowed();
  }
  // The same view of `storage`, which has the size of its own.
  Tensor AliasOn(Ref<Storage> storage) const;

  // The rest is for core/autograd, which alone knows what is in the slot.
  Ref<RefCounted>& autograd_slot() const { return impl_->autograd; }
  void set_requires_grad(bool required) const { impl_->requires_grad = required; }
  // A view follows the tensor that it was first taken of, its base: a recorded write to either is
  // a write to both. Undefined for any other tensor.
  Tensor base() const { return Tensor(impl_->follows ? impl_->base : nullptr); }
  void FollowAsView(const Tensor& source) const;
  // Other threads may be looking at the base, so only the first form lets go of it. That one is for
  // a view that nobody else has.
  void ForgetBase() const {
    StopFollowing();
    impl_->base = nullptr;
  }
  void StopFollowing() const { impl_->follows = false; }
  // For a view that has been given the history that follows from its base's present one.
  void CatchUp() const { impl_->rewrites = impl_->base->rewrites.load(); }
  // For a base whose history a write has replaced, which makes that of its views stale.
  void CountRewrite() const { ++impl_->rewrites; }
  bool history_is_stale() const {
    return impl_->follows && impl_->base->rewrites != impl_->rewrites;
  }

 private:
  struct Impl final : RefCounted {
    Impl(Ref<Storage> storage, DType dtype, ShapeView shape, Shape strides, int64_t offset,
         int64_t numel, bool contiguous)
        : dtype(dtype),
          contiguous(contiguous),
          device(storage->device()),
          storage(std::move(storage)),
          shape(shape.begin(), shape.end()),
          strides(std::move(strides)),
          offset(offset),
          numel(numel) {}

    DType dtype;
    bool contiguous;
    bool sparse = false;
    std::atomic<bool> requires_grad{false};
    std::atomic<bool> follows{false};
    Device device;
    // For a view, its base's when it was taken.
    std::atomic<uint32_t> rewrites{0};
    Ref<Storage> storage;
    Shape shape;
    Shape strides;
    int64_t offset;
    int64_t numel;
    Ref<RefCounted> autograd;
    Ref<Impl> base;
  };

  explicit Tensor(Ref<Impl> impl) : impl_(std::move(impl)) {}

  void ExpectDType(DType expected) const {
    if (!defined() || dtype() != expected) ThrowWrongDType(expected);
  }
  [[noreturn]] void ThrowSparse() const;
  [[noreturn]] void ThrowWrongDType(DType expected) const;

  Ref<Impl> impl_;
};

// "float32[2, 3]", or "float32[2, 3] on cuda:0", for messages.
std::string Describe(const Tensor& tensor);

}  // namespace weft
