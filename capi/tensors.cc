#include <algorithm>

#include "capi/boundary.h"
#include "capi/queue.h"
#include "core/function/value_traits.h"
#include "core/tensor/dlpack.h"

namespace weft::capi {
namespace {

static_assert(WEFT_MAX_RANK == kMaxRank);

class Mapping final : public Resource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_MAPPING;
  std::string_view class_name() const override { return "a mapping"; }

  explicit Mapping(Ref<Storage> storage) : storage_(std::move(storage)) {}

 private:
  const Ref<Storage> storage_;
};

DType DTypeOf(int32_t number) { return Value(number).As<DType>(); }

}  // namespace

extern "C" {

WEFT_API weft_error weft_tensor_new(int32_t dtype, const int64_t* shape, size_t rank,
                                    const void* data, size_t data_size, weft_value* out) {
  return ProduceValue(out, [&] {
    const ShapeView sizes = SpanOf(shape, rank, "shape");
    return Tensor::FromBytes(SpanOf(static_cast<const char*>(data), data_size, "data").data(),
                             data_size, sizes, DTypeOf(dtype));
  });
}

WEFT_API weft_error weft_tensor_adopt(int32_t dtype, const int64_t* shape, size_t rank,
                                      void* memory, size_t memory_size, weft_queue queue,
                                      uint64_t tag, weft_value* out) {
  return Produce(out, [&] {
    const ShapeView sizes = SpanOf(shape, rank, "shape");
    Ref<Queue> releases = Find<Queue>(queue);
    char* const data = SpanOf(static_cast<char*>(memory), memory_size, "memory").data();
    // It speaks when its last owner goes, and only if this call has succeeded.
    const auto notice = std::make_shared<ReleaseNotice>();
    const weft_value tensor =
        NewValueHandle(Tensor::Adopt(data, memory_size, sizes, DTypeOf(dtype), [notice] {}));
    notice->Arm(std::move(releases), tag);
    return tensor;
  });
}

WEFT_API weft_error weft_tensor_describe(weft_value tensor, int64_t* sizes, size_t capacity,
                                         int32_t* dtype, size_t* rank) {
  return Produce(rank, [&] {
    const Tensor described = ValueOf(tensor).ToTensor();
    const absl::Span<int64_t> room = SpanOf(sizes, capacity, "sizes");
    Required(dtype, "dtype") = static_cast<int32_t>(described.dtype());
    std::ranges::copy(described.shape().subspan(0, capacity), room.begin());
    return described.shape().size();
  });
}

WEFT_API weft_error weft_tensor_read(weft_value tensor, void* destination,
                                     size_t destination_size) {
  return Guard([&] {
    const Tensor source = ValueOf(tensor).ToTensor();
    if (const size_t needed = DenseBytes(source.shape(), source.dtype());
        needed != destination_size) {
      Throw(
          InvalidArgument("%s takes %d bytes, not %d", Describe(source), needed, destination_size));
    }
    if (destination_size == 0) return;
    Frozen(source).CopyTo(&Required(static_cast<char*>(destination), "destination"));
  });
}

WEFT_API weft_error weft_tensor_map(weft_value tensor, int32_t for_writing, void** address,
                                    size_t* size, weft_handle* mapping) {
  return Produce(mapping, [&] {
    void*& address_out = Required(address, "address");
    size_t& size_out = Required(size, "size");
    const Tensor mapped = ValueOf(tensor).ToTensor();
    if (!mapped.device().is_cpu()) {
      Throw(Failure(Code::kFailedPrecondition, "cannot map %s; read it, or move it to the CPU",
                    Describe(mapped)));
    }
    if (!mapped.is_contiguous()) {
      Throw(Failure(Code::kFailedPrecondition,
                    "cannot map %s, which is not contiguous; read it or map a contiguous clone",
                    Describe(mapped)));
    }
    const weft_handle handle = NewHandle(MakeRef<Mapping>(mapped.storage()));
    if (for_writing != 0) mapped.storage()->BumpVersion();
    address_out = mapped.raw_data();
    size_out = mapped.nbytes();
    return handle;
  });
}

WEFT_API weft_error weft_tensor_to_dlpack(weft_value tensor, DLManagedTensor** managed) {
  return Produce(managed, [&] { return ToDlpack(ValueOf(tensor).ToTensor()); });
}

WEFT_API weft_error weft_tensor_from_dlpack(DLManagedTensor* managed, weft_value* out) {
  return ProduceValue(out, [&] { return FromDlpack(managed); });
}

WEFT_API uint64_t weft_memory_used(void) { return MemoryUsed(); }

WEFT_API uint64_t weft_memory_set_limit(uint64_t bytes) { return SetMemoryLimit(bytes); }

}  // extern "C"
}  // namespace weft::capi
