#include "core/transport/pipe_guard.h"

#include <nop/utility/pedantic_buffer_reader.h>
#include <tensorpipe/common/error.h>
#include <tensorpipe/common/nop.h>
#include <tensorpipe/core/nop_types.h>

#include "core/base/error.h"
#include "core/link/link.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

// The key under which a pipe's answer registers its second connection.
constexpr uint64_t kDescriptorReplyConnection = 1;

class StatusError final : public tp::BaseError {
 public:
  explicit StatusError(const absl::Status& status) : message_(status.message()) {}
  std::string what() const override { return message_; }

 private:
  std::string message_;
};

bool IsCpu(const tp::Device& device) { return device.type == "cpu" && device.index == 0; }

template <class Map, class Key>
const typename Map::mapped_type* OnlyEntry(const Map& map, const Key& key) {
  return map.size() == 1 && map.begin()->first == key ? &map.begin()->second : nullptr;
}

bool AreOurChannels(const decltype(tp::Brochure::channelDeviceDescriptors)& channels) {
  const auto* devices = OnlyEntry(channels, kPipeChannel);
  const auto* descriptor = devices ? OnlyEntry(*devices, tp::Device("cpu", 0)) : nullptr;
  return descriptor != nullptr && *descriptor == kPipeDeviceDescriptor;
}

bool IsExpected(const tp::Packet& packet) { return !packet.empty(); }

bool IsExpected(const tp::Brochure& brochure) {
  const std::string* domain = OnlyEntry(brochure.transportDomainDescriptors, kPipeTransport);
  return domain != nullptr && *domain == kPipeTransport &&
         AreOurChannels(brochure.channelDeviceDescriptors);
}

bool IsExpected(const tp::BrochureAnswer& answer, size_t channel_connections) {
  const tp::Device cpu("cpu", 0);
  const auto* connections = OnlyEntry(answer.channelRegistrationIds, kPipeChannel);
  const std::string* channel = OnlyEntry(answer.channelForDevicePair, std::pair(cpu, cpu));
  return answer.transport == kPipeTransport && answer.transportDomainDescriptor == kPipeTransport &&
         OnlyEntry(answer.transportRegistrationIds, kDescriptorReplyConnection) != nullptr &&
         connections != nullptr && connections->size() == channel_connections &&
         AreOurChannels(answer.channelDeviceDescriptors) && channel != nullptr &&
         *channel == kPipeChannel;
}

// One payload, which is the envelope, and a tensor for each attachment.
bool IsExpected(const tp::Descriptor& descriptor) {
  if (descriptor.payloads.size() != 1 || descriptor.tensors.size() > kMaxAttachments) return false;
  uint64_t total = descriptor.payloads.front().length;
  if (total == 0 || total > kMaxMessageBytes) return false;
  for (const tp::Descriptor::Tensor& tensor : descriptor.tensors) {
    if (tensor.length == 0 || tensor.length > kMaxMessageBytes - total ||
        !IsCpu(tensor.sourceDevice) || !tensor.targetDevice || !IsCpu(*tensor.targetDevice)) {
      return false;
    }
    total += tensor.length;
  }
  return true;
}

// The base class would hand memcpy the null pointer of an empty vector.
struct BoundedReader : nop::PedanticBufferReader {
  using PedanticBufferReader::PedanticBufferReader;

  nop::Status<void> Read(uint8_t* byte) { return Read(byte, byte + 1); }
  template <class T>
  nop::Status<void> Read(T* begin, T* end) {
    return begin == end ? nop::Status<void>() : PedanticBufferReader::Read(begin, end);
  }
};

// False also if `message` is of another type.
template <class T, class... Settings>
bool DecodesAs(std::string_view frame, tp::AbstractNopHolder& message, Settings... settings) {
  auto* holder = dynamic_cast<tp::NopHolder<T>*>(&message);
  if (holder == nullptr) return false;
  BoundedReader reader(frame.data(), frame.size());
  return nop::Encoding<T>::Read(&holder->getObject(), &reader) && reader.empty() &&
         IsExpected(holder->getObject(), settings...);
}

}  // namespace

tp::Error PipeError(const absl::Status& status) {
  return {std::make_shared<StatusError>(status), "weft", 0};
}

std::string EncodePipeMessage(const tp::AbstractNopHolder& message) {
  std::string frame(message.getSize(), '\0');
  tp::NopWriter writer(reinterpret_cast<uint8_t*>(frame.data()), frame.size());
  // It can fail only for lack of room.
  static_cast<void>(message.write(writer));
  return frame;
}

absl::Status DecodePipeMessage(std::string_view frame, tp::AbstractNopHolder& message,
                               size_t channel_connections) {
  // A DescriptorReply is never in order, because we always name the target device.
  try {
    if (DecodesAs<tp::Descriptor>(frame, message) || DecodesAs<tp::Packet>(frame, message) ||
        DecodesAs<tp::Brochure>(frame, message) ||
        DecodesAs<tp::BrochureAnswer>(frame, message, channel_connections)) {
      return absl::OkStatus();
    }
  } catch (...) {
    return CurrentExceptionStatus();
  }
  return absl::DataLossError("a malformed or oversized message arrived on the bulk lane");
}

}  // namespace weft::transport
