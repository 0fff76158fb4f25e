#include "core/tensor/tensor.h"

#include <bit>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/tensor/device/copy.h"
#include "core/tensor/device/map.h"
#include "core/tensor/half.h"
#include "core/tensor/sparse.h"
#include "core/tensor/strided_copy.h"

namespace weft {
namespace {

// Whether the view stays within `capacity` elements. `shape` is known to be valid.
bool Fits(ShapeView shape, ShapeView strides, int64_t offset, bool empty, int64_t capacity) {
  if (strides.size() != shape.size() || offset < 0 || offset > capacity) return false;
  if (std::any_of(strides.begin(), strides.end(), [](int64_t s) { return s < 0; })) return false;
  if (empty) return true;
  int64_t last = offset;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      return false;
    }
  }
  return last < capacity;
}

bool IsRowMajor(ShapeView shape, ShapeView strides) {
  int64_t expected = 1;
  for (size_t dim = shape.size(); dim-- > 0;) {
    if (shape[dim] != 1 && strides[dim] != expected) return false;
    expected *= shape[dim];
  }
  return true;
}

// A shift, because this is on the path of every call and a division is slow.
int64_t ElementsIn(size_t bytes, DType dtype) {
  return static_cast<int64_t>(bytes >> std::countr_zero(ElementSize(dtype)));
}

device::Place PlaceOf(const Tensor& tensor) {
  return {tensor.storage(), tensor.offset() * ElementSize(tensor.dtype())};
}

// Holds no bytes itself.
class SparseStorage final : public Storage {
 public:
  explicit SparseStorage(SparseParts parts) : Storage(nullptr, 0), parts(std::move(parts)) {}

  const SparseParts parts;
};

void ExpectBytes(size_t bytes, ShapeView shape, DType dtype) {
  if (const size_t needed = DenseBytes(shape, dtype); bytes != needed) {
    Throw(InvalidArgument("%s%s takes %d elements (%d bytes), but the data has %d (%d bytes)",
                          DTypeName(dtype), ToString(shape), ElementsIn(needed, dtype), needed,
                          ElementsIn(bytes, dtype), bytes));
  }
}

class AdoptedStorage final : public Storage {
 public:
  AdoptedStorage(char* data, size_t size) : Storage(data, size) {}
  ~AdoptedStorage() override {
    if (on_release) on_release();
  }

  std::function<void()> on_release;
};

}  // namespace

Tensor Tensor::FromSparseParts(ShapeView shape, SparseParts parts) {
  const DType dtype = parts.values.dtype();
  Tensor tensor(MakeRef<Impl>(MakeRef<SparseStorage>(std::move(parts)), dtype, shape,
                              Shape(shape.size()), 0, ElementsIn(DenseBytes(shape, dtype), dtype),
                              false));
  tensor.impl_->sparse = true;
  return tensor;
}

const SparseParts& Tensor::sparse_parts() const {
  if (!defined() || !is_sparse()) Throw(InvalidArgument("%s is not sparse", Describe(*this)));
  return static_cast<const SparseStorage&>(*storage()).parts;
}

void Tensor::FollowAsView(const Tensor& source) const {
  impl_->base = source.impl_->follows ? source.impl_->base : source.impl_;
  impl_->rewrites.store(impl_->base->rewrites, std::memory_order_relaxed);
  impl_->follows.store(true, std::memory_order_relaxed);
}

Tensor Tensor::Empty(ShapeView shape, DType dtype, Device device) {
  const size_t bytes = DenseBytes(shape, dtype);
  return Tensor(MakeRef<Impl>(Storage::Allocate(bytes, device), dtype, shape, DenseStrides(shape),
                              0, ElementsIn(bytes, dtype), true));
}

Tensor Tensor::FromBytes(const void* data, size_t bytes, ShapeView shape, DType dtype) {
  ExpectBytes(bytes, shape, dtype);
  Tensor tensor = Empty(shape, dtype);
  if (bytes > 0) std::memcpy(tensor.raw_data(), data, bytes);
  return tensor;
}

Tensor Tensor::Adopt(void* data, size_t bytes, ShapeView shape, DType dtype,
                     std::function<void()> on_release) {
  ExpectBytes(bytes, shape, dtype);
  const auto storage = MakeRef<AdoptedStorage>(static_cast<char*>(data), bytes);
  Tensor tensor = FromStorage(storage, dtype, shape, DenseStrides(shape), 0);
  storage->on_release = std::move(on_release);
  return tensor;
}

Tensor Tensor::FromStorage(Ref<Storage> storage, DType dtype, ShapeView shape, ShapeView strides,
                           int64_t offset) {
  if (!storage) Throw(InvalidArgument("a view needs a storage"));
  if (!storage->IsAlignedTo(ElementSize(dtype))) {
    Throw(InvalidArgument("the memory for a tensor of %s must be aligned to %d bytes",
                          DTypeName(dtype), ElementSize(dtype)));
  }
  const int64_t numel = ElementsIn(DenseBytes(shape, dtype), dtype);
  if (!Fits(shape, strides, offset, numel == 0, ElementsIn(storage->size(), dtype))) {
    Throw(InvalidArgument("%s%s with strides %s and offset %d is no view of a storage of %d bytes",
                          DTypeName(dtype), ToString(shape), ToString(strides), offset,
                          storage->size()));
  }
  return Tensor(MakeRef<Impl>(std::move(storage), dtype, shape,
                              Shape(strides.begin(), strides.end()), offset, numel,
                              numel == 0 || IsRowMajor(shape, strides)));
}

int64_t Tensor::size(int64_t dim) const {
  if (dim < -rank() || dim >= rank()) {
    Throw(InvalidArgument("%s has no dimension %d", Describe(*this), dim));
  }
  return shape()[dim < 0 ? dim + rank() : dim];
}

void Tensor::CopyTo(void* out) const {
  if (numel() == 0) return;
  if (!device().is_cpu()) {
    device::Download(static_cast<char*>(out), PlaceOf(Dense()), nbytes());
  } else if (is_contiguous()) {
    std::memcpy(out, raw_data(), nbytes());
  } else {
    CopyStrided(raw_data(), shape(), strides(), ElementSize(dtype()), static_cast<char*>(out));
  }
}

double Tensor::Item() const {
  if (!defined() || numel() != 1) {
    Throw(InvalidArgument("expected a tensor of one element, got %s", Describe(*this)));
  }
  if (!device().is_cpu()) return On(Device()).Item();
  switch (dtype()) {
    case DType::kUInt8:
      return *data<uint8_t>();
    case DType::kInt8:
      return *data<int8_t>();
    case DType::kInt16:
      return *data<int16_t>();
    case DType::kInt32:
      return *data<int32_t>();
    case DType::kInt64:
      return static_cast<double>(*data<int64_t>());
    case DType::kFloat16:
      return *data<Float16>();
    case DType::kBFloat16:
      return *data<BFloat16>();
    case DType::kFloat32:
      return *data<float>();
    case DType::kFloat64:
      return *data<double>();
    case DType::kBool:
      break;
  }
  return *raw_data() != 0 ? 1 : 0;
}

Tensor Tensor::Alias() const {
  if (is_sparse()) return FromSparseParts(shape(), sparse_parts());
  return AliasOn(storage());
}

Tensor Tensor::AliasOn(Ref<Storage> storage) const {
  return Tensor(MakeRef<Impl>(std::move(storage), dtype(), shape(), impl_->strides, offset(),
                              numel(), is_contiguous()));
}

Tensor Tensor::DenseCopy() const {
  if (is_sparse()) ThrowSparse();
  Tensor copy = Empty(shape(), dtype(), device());
  device().is_cpu() ? CopyTo(copy.raw_data()) : device::CopyElements(copy, *this);
  return copy;
}

Tensor Tensor::On(Device target) const {
  if (device() == target) return Alias();
  const Tensor dense = Dense();
  Tensor copy = Empty(shape(), dtype(), target);
  device::Copy(PlaceOf(copy), PlaceOf(dense), nbytes());
  return copy;
}

Tensor Tensor::Dense() const { return is_contiguous() ? Alias() : DenseCopy(); }

void Tensor::ThrowSparse() const {
  Throw(InvalidArgument("expected a dense tensor, got %s; use to_dense", Describe(*this)));
}

void Tensor::ThrowWrongDType(DType expected) const {
  Throw(InvalidArgument("expected a tensor of %s, got %s", DTypeName(expected), Describe(*this)));
}

std::string Describe(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return (tensor.is_sparse() ? "sparse " : "") + std::string(DTypeName(tensor.dtype())) +
         ToString(tensor.shape()) +
         (tensor.device().is_cpu() ? "" : " on " + tensor.device().name());
}

}  // namespace weft
