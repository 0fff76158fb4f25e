#include "core/store/client_connection.h"

#include <poll.h>

#include <algorithm>
#include <climits>

namespace weft::store {
namespace {

using std::chrono::steady_clock;

// How long a request that does not block may go without a byte moving.
constexpr Duration kSilenceLimit = std::chrono::seconds(30);
constexpr uint32_t kNonce = 0x54464557;

bool AwaitEvents(const net::Fd& socket, short events, TimePoint deadline) {
  pollfd watched{socket.get(), events, 0};
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    const auto wait = static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
    if (poll(&watched, 1, wait) > 0) return true;
  } while (steady_clock::now() < deadline);
  return false;
}

absl::StatusOr<net::Fd> Connect(const net::Address& address, TimePoint deadline) {
  WEFT_ASSIGN_OR_RETURN(net::Fd socket, net::StartConnect(address));
  if (!AwaitEvents(socket, POLLOUT, deadline)) return absl::UnavailableError("no answer");
  WEFT_RETURN_IF_ERROR(net::ConnectOutcome(socket));
  WEFT_ASSIGN_OR_RETURN(const net::Address local, net::Address::OfSocket(socket));
  if (local.ToString() == address.ToString()) {
    // While nobody listens, the system may pick the store's port for our end, and TCP then joins
    // the socket to itself. A reset frees the port at once, where a close would hold it a minute.
    const linger reset{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    return absl::UnavailableError("nothing listens there");
  }
  return socket;
}

}  // namespace

absl::StatusOr<ClientConnection> ClientConnection::Open(const net::Address& address,
                                                        Duration timeout) {
  absl::StatusOr<net::Fd> socket = Connect(address, DeadlineAfter(steady_clock::now(), timeout));
  if (!socket.ok()) {
    return Failure(Code::kUnavailable, "cannot reach the store at %s: %s", address.ToString(),
                   socket.status().message());
  }
  ClientConnection connection(*std::move(socket), address);
  WEFT_RETURN_IF_ERROR(connection.Send(
      {{.op = Op::kValidate, .number = kMagic}, {.op = Op::kPing, .number = kNonce}}));
  if (connection.AwaitReply(DeadlineAfter(steady_clock::now(), timeout))) {
    WEFT_ASSIGN_OR_RETURN(const uint32_t echo, connection.Read<uint32_t>());
    if (echo == kNonce) return connection;
  }
  return Failure(Code::kFailedPrecondition,
                 "%s accepts connections but does not answer as a store; another program may hold "
                 "that port",
                 address.ToString());
}

absl::Status ClientConnection::Send(std::initializer_list<Request> requests) {
  ByteWriter bytes;
  for (const Request& request : requests) WEFT_RETURN_IF_ERROR(Encode(request, bytes));
  for (std::string_view rest = bytes.view(); !rest.empty();) {
    const iovec part{const_cast<char*>(rest.data()), rest.size()};
    const absl::StatusOr<size_t> sent = net::Send(socket_, &part, 1);
    if (!sent.ok()) return Lost(sent.status().message());
    if (*sent == 0) WEFT_RETURN_IF_ERROR(AwaitProgress(POLLOUT));
    rest.remove_prefix(*sent);
  }
  return absl::OkStatus();
}

absl::Status ClientConnection::SendAndConfirm(Request request) {
  WEFT_RETURN_IF_ERROR(Send({std::move(request), {.op = Op::kPing, .number = kNonce}}));
  return Expect(kNonce);
}

bool ClientConnection::AwaitReply(TimePoint deadline) const {
  return AwaitEvents(socket_, POLLIN, deadline);
}

absl::StatusOr<std::string> ClientConnection::ReadBlob() {
  WEFT_ASSIGN_OR_RETURN(const uint64_t size, Read<uint64_t>());
  if (size > kMaxValueBytes) {
    return Lost(
        absl::StrFormat("it sent a value of %d bytes; the limit is %d", size, kMaxValueBytes));
  }
  std::string blob(size, '\0');
  WEFT_RETURN_IF_ERROR(ReadBytes(blob.data(), size));
  return blob;
}

absl::Status ClientConnection::ReadBytes(char* out, size_t size) {
  for (size_t filled = 0; filled < size;) {
    const absl::StatusOr<size_t> received = net::Receive(socket_, out + filled, size - filled);
    if (!received.ok()) return Lost(received.status().message());
    if (*received == 0) WEFT_RETURN_IF_ERROR(AwaitProgress(POLLIN));
    filled += *received;
  }
  return absl::OkStatus();
}

absl::Status ClientConnection::AwaitProgress(short events) const {
  if (AwaitEvents(socket_, events, steady_clock::now() + kSilenceLimit)) return absl::OkStatus();
  return Lost("no answer for " + FormatDuration(kSilenceLimit));
}

absl::Status ClientConnection::Lost(absl::string_view cause) const {
  return Failure(Code::kUnavailable, "lost the store at %s: %s", address_.ToString(), cause);
}

}  // namespace weft::store
