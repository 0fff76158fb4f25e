#include "core/rpc/envelope.h"

#include "core/base/error.h"

namespace weft::rpc {
namespace {

constexpr uint8_t kLazy = 1;
constexpr uint8_t kUncounted = 2;

}  // namespace

void RequestHeader::WriteTo(ByteWriter& bytes) const {
  bytes.Varint(caller);
  bytes.Varint(scope);
  bytes.Fixed<uint8_t>((lazy ? kLazy : 0) | (uncounted ? kUncounted : 0));
  bytes.String(function);
}

RequestHeader RequestHeader::ReadFrom(ByteReader& bytes) {
  RequestHeader header;
  header.caller = bytes.Varint();
  header.scope = bytes.Varint();
  const auto flags = bytes.Fixed<uint8_t>();
  header.lazy = flags & kLazy;
  header.uncounted = flags & kUncounted;
  header.function = bytes.String();
  return header;
}

CallNumber CallNumber::TakeFrom(std::string_view& request) {
  if (request.size() < sizeof(CallNumber)) return {};
  ByteReader tail(request.substr(request.size() - sizeof(CallNumber)));
  request.remove_suffix(sizeof(CallNumber));
  return tail.Fixed<CallNumber>();
}

void ReplyHeader::WriteTo(ByteWriter& bytes) const {
  bytes.Varint(call);
  bytes.Fixed(static_cast<uint8_t>(status.code()));
  if (status.ok()) return;
  const Origin origin = OriginOf(status);
  bytes.String({status.message().data(), status.message().size()});
  bytes.String(origin.worker);
  bytes.String(origin.function);
}

ReplyHeader ReplyHeader::ReadFrom(ByteReader& bytes) {
  ReplyHeader header;
  header.call = bytes.Varint();
  const auto code = static_cast<Code>(bytes.Fixed<uint8_t>());
  if (code == Code::kOk) return header;
  const std::string message(bytes.String());
  const Origin origin{std::string(bytes.String()), std::string(bytes.String())};
  header.status = WithOrigin(absl::Status(code, message), origin);
  return header;
}

}  // namespace weft::rpc
