#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "core/base/recycler.h"

namespace weft {

// Base of the objects that `Ref` shares. The count lives in the object, so a handle is one word
// and can be remade from a plain pointer.
class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  static void* operator new(size_t bytes) { return recycler::Allocate(bytes); }
  static void operator delete(void* block, size_t bytes) { recycler::Free(block, bytes); }
  // Those would otherwise serve a class that needs more alignment than they give.
  static void* operator new(size_t bytes, std::align_val_t to) { return ::operator new(bytes, to); }
  static void operator delete(void* block, std::align_val_t to) { ::operator delete(block, to); }

  void AddRef() const { count_.fetch_add(1, std::memory_order_relaxed); }
  void DropRef() const {
    // A sole owner races with nobody, so it can skip the locked instruction.
    if (unique() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }
  bool unique() const { return count_.load(std::memory_order_acquire) == 1; }

 protected:
  virtual ~RefCounted() = default;

 private:
  mutable std::atomic<int32_t> count_{1};
};

// A shared, nullable handle to a RefCounted. As thread-safe as std::shared_ptr.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  // Shares an object that someone else keeps alive during the call.
  explicit Ref(T* object) : object_(object) {
    if (object_ != nullptr) object_->AddRef();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.Leak()) {}
  template <class U>
  requires std::convertible_to<U*, T*> Ref(Ref<U> other) : object_(other.Leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->DropRef();
  }

  // Takes over a count: that of a new object, or one given up by Leak().
  static Ref Adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  T* Leak() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref& other) const = default;

 private:
  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> MakeRef(Args&&... args) {
  return Ref<T>::Adopt(new T(std::forward<Args>(args)...));
}

}  // namespace weft
