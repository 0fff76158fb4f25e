#include "core/tensor/dlpack.h"

#include <dlpack/dlpack.h>

#include "core/base/error.h"

namespace weft {
namespace {

// kDLBool, which is newer than Debian's header.
constexpr uint8_t kBoolCode = 6;

DLDataType DataTypeOf(DType dtype) {
  uint8_t code = IsFloating(dtype) ? kDLFloat : kDLInt;
  if (dtype == DType::kUInt8) code = kDLUInt;
  if (dtype == DType::kBFloat16) code = kDLBfloat;
  if (dtype == DType::kBool) code = kBoolCode;
  return {code, static_cast<uint8_t>(8 * ElementSize(dtype)), 1};
}

DType DTypeOf(DLDataType type) {
  for (const DType dtype : kAllDTypes) {
    const DLDataType own = DataTypeOf(dtype);
    if (own.code == type.code && own.bits == type.bits && own.lanes == type.lanes) return dtype;
  }
  Throw(InvalidArgument("DLPack: no dtype has code %d, %d bits and %d lanes", type.code, type.bits,
                        type.lanes));
}

// From the first element to the end of the last.
size_t BytesSpanned(ShapeView shape, ShapeView strides, DType dtype) {
  if (DenseBytes(shape, dtype) == 0) return 0;
  int64_t elements = 1;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    int64_t reach = 0;
    if (strides[dim] < 0 || __builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach) ||
        __builtin_add_overflow(elements, reach, &elements)) {
      Throw(InvalidArgument("DLPack: the strides %s are negative or too large", ToString(strides)));
    }
  }
  return DenseBytes({elements}, dtype);
}

struct Export {
  DLManagedTensor managed{};
  Ref<Storage> storage;
  Shape shape;
  Shape strides;
};

class ImportedStorage final : public Storage {
 public:
  ImportedStorage(char* data, size_t size) : Storage(data, size) {}
  ~ImportedStorage() override {
    if (owner != nullptr && owner->deleter != nullptr) owner->deleter(owner);
  }

  DLManagedTensor* owner = nullptr;
};

}  // namespace

DLManagedTensor* ToDlpack(const Tensor& tensor) {
  char* const data = tensor.raw_data();
  auto* held = new Export{.storage = tensor.storage(),
                          .shape = {tensor.shape().begin(), tensor.shape().end()},
                          .strides = {tensor.strides().begin(), tensor.strides().end()}};
  held->managed = {
      .dl_tensor = {.data = data,
                    .device = {kDLCPU, 0},
                    .ndim = static_cast<int>(tensor.rank()),
                    .dtype = DataTypeOf(tensor.dtype()),
                    .shape = held->shape.data(),
                    .strides = held->strides.data()},
      .manager_ctx = held,
      .deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); },
  };
  return &held->managed;
}

Tensor FromDlpack(DLManagedTensor* managed) {
  if (managed == nullptr) Throw(InvalidArgument("DLPack: the tensor is a null pointer"));
  const DLTensor& from = managed->dl_tensor;
  if (from.device.device_type != kDLCPU) {
    Throw(Failure(Code::kUnimplemented, "DLPack: device type %d is not the CPU",
                  from.device.device_type));
  }
  if (from.ndim < 0 || std::cmp_greater(from.ndim, kMaxRank) ||
      (from.ndim > 0 && from.shape == nullptr)) {
    Throw(InvalidArgument("DLPack: there is no shape of %d dimensions", from.ndim));
  }
  const DType dtype = DTypeOf(from.dtype);
  const ShapeView shape(from.shape, from.ndim);
  const bool empty = DenseBytes(shape, dtype) == 0;
  const Shape strides = from.strides == nullptr || empty
                            ? DenseStrides(shape)
                            : Shape(from.strides, from.strides + from.ndim);
  if (from.data == nullptr && !empty) Throw(InvalidArgument("DLPack: the data is a null pointer"));
  const auto storage =
      MakeRef<ImportedStorage>(empty ? nullptr : static_cast<char*>(from.data) + from.byte_offset,
                               BytesSpanned(shape, strides, dtype));
  Tensor tensor = Tensor::FromStorage(storage, dtype, shape, strides, 0);
  storage->owner = managed;
  return tensor;
}

}  // namespace weft
