#include "core/rpc/codec.h"

#include "core/tensor/device/work.h"
#include "core/tensor/sparse.h"

namespace weft::rpc {
namespace {

using Kind = Value::Kind;

constexpr uint8_t kAttached = 1;
constexpr uint8_t kHasNote = 2;
constexpr uint8_t kSparse = 4;
constexpr uint8_t kCoalesced = 8;
constexpr uint8_t kOnDevice = 16;

// So that adding one to a large envelope does not copy that.
constexpr size_t kUsualTrailerBytes = 256;

}  // namespace

Encoder::~Encoder() {
  for (Task& undo : undo_) undo();
}

void Encoder::Write(const Arguments& arguments) {
  bytes_.Varint(arguments.positional.size());
  for (const Value& value : arguments.positional) Write(value);
  bytes_.Varint(arguments.keywords.size());
  for (const auto& [name, value] : arguments.keywords) {
    bytes_.String(name);
    Write(value);
  }
}

void Encoder::Write(const Value& value, int depth) {
  if (depth > kMaxNesting) {
    Throw(InvalidArgument("a value nested more than %d deep cannot travel", kMaxNesting));
  }
  // A value whose parts are shared may stand for far more than memory holds.
  if (bytes_.size() > kMaxMessageBytes) CheckedSize();
  if (value.kind() == Kind::kObject) {
    if (const auto* live = dynamic_cast<const LiveValue*>(&value.ToObject())) {
      return Write(live->Current(), depth + 1);
    }
    if (const auto* addressed = dynamic_cast<const Addressed*>(&value.ToObject())) {
      bytes_.Fixed(Kind::kTensor);
      return WriteTensor(addressed->tensor, addressed->target);
    }
  }
  bytes_.Fixed(value.kind());
  switch (value.kind()) {
    case Kind::kNone:
      return;
    case Kind::kBool:
      return bytes_.Fixed<uint8_t>(value.ToBool());
    case Kind::kInt:
      return bytes_.Fixed(value.ToInt());
    case Kind::kFloat:
      return bytes_.Fixed(value.ToFloat());
    case Kind::kString:
    case Kind::kBytes:
      return bytes_.String(value.ToString());
    case Kind::kTensor:
      return WriteTensor(value.ToTensor(), TargetOf(value.ToTensor()));
    case Kind::kList:
    case Kind::kTuple:
      bytes_.Varint(value.items().size());
      for (const Value& item : value.items()) Write(item, depth + 1);
      return;
    case Kind::kDict:
      bytes_.Varint(value.entries().size());
      for (const auto& [key, item] : value.entries()) {
        Write(key, depth + 1);
        Write(item, depth + 1);
      }
      return;
    case Kind::kFuture:
      Throw(InvalidArgument("a future cannot travel in a call; send its value instead"));
    case Kind::kObject:
      auto* portable = dynamic_cast<Portable*>(&value.ToObject());
      if (portable == nullptr) {
        Throw(
            InvalidArgument("an object of class %s cannot travel in a call; send an RRef to it, "
                            "such as the one that Remote gives",
                            value.ToObject().class_name()));
      }
      bytes_.String(portable->class_name());
      return portable->Encode(*this);
  }
}

Device Encoder::TargetOf(const Tensor& tensor) const {
  const Device source = tensor.device();
  if (source.is_cpu() && (map_ == nullptr || tensor.is_sparse())) return source;
  const std::optional<Device> target = map_ != nullptr ? map_->Find(source) : std::nullopt;
  if (!target) {
    Throw(InvalidArgument("%s cannot go to worker \"%s\": %s; move it to the CPU, or map it",
                          Describe(tensor), receiver_->name(),
                          role_ == Role::kReply
                              ? "the device map of its call sends nothing to " + source.name()
                              : "the call's device map does not have " + source.name()));
  }
  if (const std::string refusal = receiver_->member.devices.Refusal(*target); !refusal.empty()) {
    Throw(InvalidArgument("%s cannot go to %s on worker \"%s\": %s", Describe(tensor),
                          target->name(), receiver_->name(), refusal));
  }
  return *target;
}

void Encoder::Attach(const Tensor& tensor, Device target) {
  // A parameter may be stepped while the link still reads it. A small tensor passes by value.
  const Tensor frozen = Frozen(tensor);
  const Tensor dense =
      tensor.nbytes() > kMaxInlineTensorBytes ? frozen.Dense() : frozen.DenseCopy();
  Attachment& attachment = attachments_.emplace_back(Attachment{
      dense.storage(), dense.offset() * ElementSize(dense.dtype()), dense.nbytes(), target});
  // Copies to pinned memory are waited for here, so that the poller need not.
  if (dense.device().is_cpu()) return static_cast<void>(dense.raw_data());
  attachment.ready.push_back(DeviceStream::Current(dense.device()).Record());
  std::ranges::copy(device::Publish(*dense.storage()), std::back_inserter(attachment.ready));
}

void Encoder::WriteTensor(const Tensor& tensor, Device target) {
  const SparseParts* sparse = tensor.is_sparse() ? &tensor.sparse_parts() : nullptr;
  const size_t size = sparse != nullptr ? 0 : tensor.nbytes();
  if (size > kMaxMessageBytes) {
    Throw(Failure(Code::kResourceExhausted, "%s exceeds the limit of %d bytes for a message",
                  Describe(tensor), kMaxMessageBytes));
  }
  ByteWriter note;
  if (scope_ != nullptr && tensor.requires_grad()) scope_->OnSend(tensor, *this, note);
  const bool attached = size > (tensor.device().is_cpu() ? kMaxInlineTensorBytes : 0) &&
                        attachments_.size() < kMaxAttachments;
  bytes_.Fixed(tensor.dtype());
  bytes_.Fixed<uint8_t>((attached ? kAttached : 0) | (note.size() > 0 ? kHasNote : 0) |
                        (target.is_cpu() ? 0 : kOnDevice) |
                        (sparse == nullptr ? 0 : kSparse | (sparse->coalesced ? kCoalesced : 0)));
  if (!target.is_cpu()) WriteDevice(target, bytes_);
  bytes_.Varint(tensor.shape().size());
  for (const int64_t extent : tensor.shape()) bytes_.Varint(extent);
  if (sparse != nullptr) {
    WriteTensor(sparse->indices, {});
    WriteTensor(sparse->values, {});
  } else if (attached) {
    Attach(tensor, target);
  } else if (tensor.storage()->tracked()) {
    Frozen(tensor).CopyTo(bytes_.Extend(size));
  } else {
    tensor.CopyTo(bytes_.Extend(size));
  }
  if (note.size() > 0) bytes_.String(note.view());
}

size_t Encoder::CheckedSize() const {
  constexpr size_t kRoomForTrailer = 4096;
  const size_t size = SizeOf(bytes_.view(), attachments_);
  if (size + kRoomForTrailer > kMaxMessageBytes) {
    Throw(Failure(Code::kResourceExhausted, "a message of %d bytes exceeds the limit of %d",
                  size + kRoomForTrailer, kMaxMessageBytes));
  }
  return size;
}

void Encoder::SendOn(Link& link, Urgency urgency) {
  undo_.clear();
  link.Send(bytes_.view(), std::move(attachments_), urgency);
}

Message Encoder::Take() {
  undo_.clear();
  std::string envelope;
  envelope.reserve(bytes_.size() + kUsualTrailerBytes);
  envelope = bytes_.view();
  return {std::move(envelope), std::move(attachments_)};
}

void Decoder::Expect(bool condition) const {
  if (!condition || !bytes_.ok()) Throw(absl::DataLossError("a malformed message arrived"));
}

void Decoder::ExpectEnd() const {
  Expect(bytes_.remaining() == 0 && attachments_used_ == attachments_.size());
  ThrowIfError(device_failure_);
}

Arguments Decoder::ReadArguments() {
  Arguments arguments;
  for (size_t n = bytes_.Count(); n > 0; --n) arguments.positional.push_back(ReadValue());
  for (size_t n = bytes_.Count(); n > 0; --n) {
    const std::string_view name = bytes_.String();
    arguments.keywords.emplace_back(name, ReadValue());
  }
  return arguments;
}

// Containers grow as items arrive: reserving what each level claims would multiply a lie.
Value Decoder::ReadValue(int depth) {
  const auto kind = bytes_.Fixed<Kind>();
  Expect(depth <= kMaxNesting);
  switch (kind) {
    case Kind::kNone:
      return {};
    case Kind::kBool:
      return bytes_.Fixed<uint8_t>() != 0;
    case Kind::kInt:
      return bytes_.Fixed<int64_t>();
    case Kind::kFloat:
      return bytes_.Fixed<double>();
    case Kind::kString:
      return bytes_.String();
    case Kind::kBytes:
      return Value::Bytes(std::string(bytes_.String()));
    case Kind::kTensor:
      return ReadTensor(/*is_part=*/false);
    case Kind::kList:
    case Kind::kTuple: {
      Value::Items items;
      for (size_t n = bytes_.Count(); n > 0; --n) items.push_back(ReadValue(depth + 1));
      return kind == Kind::kList ? Value::List(std::move(items)) : Value::Tuple(std::move(items));
    }
    case Kind::kDict: {
      Value::Entries entries;
      for (size_t n = bytes_.Count(); n > 0; --n) {
        Value key = ReadValue(depth + 1);
        entries.emplace_back(std::move(key), ReadValue(depth + 1));
      }
      return Value::Dict(std::move(entries));
    }
    case Kind::kObject: {
      const auto decoder = objects_.find(bytes_.String());
      Expect(decoder != objects_.end());
      has_read_objects_ = true;
      return decoder->second(*this);
    }
    case Kind::kFuture:
      break;
  }
  Expect(false);
  return {};
}

Tensor Decoder::ReadTensor(bool is_part) {
  const std::optional<DType> known = DTypeFromNumber(bytes_.Fixed<uint8_t>());
  const DType dtype = known.value_or(DType::kUInt8);
  const auto flags = bytes_.Fixed<uint8_t>();
  const Device device = flags & kOnDevice ? ReadDevice(bytes_) : Device();
  const size_t rank = bytes_.Count();
  Expect(known.has_value() && rank <= kMaxRank && !(is_part && flags > kAttached));
  Shape shape(rank);
  for (int64_t& extent : shape) extent = static_cast<int64_t>(bytes_.Varint());
  const size_t size = DenseBytes(shape, dtype);

  Tensor tensor;
  if (flags & kSparse) {
    const Tensor indices = ReadTensor(/*is_part=*/true);
    tensor = SparseCoo(indices, ReadTensor(/*is_part=*/true), shape, flags & kCoalesced);
    Expect(tensor.dtype() == dtype);
  } else if (flags & kAttached) {
    Expect(attachments_used_ < attachments_.size() && attachments_[attachments_used_].size == size);
    tensor = Tensor::FromStorage(std::move(attachments_[attachments_used_++].storage), dtype, shape,
                                 DenseStrides(shape), 0);
  } else {
    const std::string_view data = bytes_.Raw(size);
    Expect(data.size() == size);
    tensor = Tensor::FromBytes(data.data(), size, shape, dtype);
  }
  if (tensor.device() != device) {
    Expect(!tensor.is_sparse() && tensor.device().is_cpu());
    const StreamScope stream(device::kInboundStream);
    try {
      tensor = tensor.On(device);
    } catch (const Error& error) {
      device_failure_ = error.status();
    }
  }
  if (flags & kHasNote) {
    ByteReader note(bytes_.String());
    // There is no scope for a reply that nobody waits for any more.
    if (scope_ != nullptr) scope_->OnReceive(tensor, sender_, note);
    Expect(note.ok());
  }
  return tensor;
}

}  // namespace weft::rpc
