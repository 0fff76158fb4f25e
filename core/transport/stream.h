#pragma once

#include <sys/uio.h>

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/net/socket.h"

namespace weft::transport {

enum class Side : uint8_t { kDialer, kAcceptor };

// Ordered bytes in both directions, which is all that a transport has to supply. Nothing blocks.
// One thread at a time may write; everything else is the poller's.
class Stream {
 public:
  virtual ~Stream() = default;

  // Each returns the bytes moved: 0 if it would have to wait, and an error once the stream ends.
  virtual absl::StatusOr<size_t> Read(char* out, size_t size) = 0;
  virtual absl::StatusOr<size_t> Write(const iovec* parts, size_t count) = 0;

  // Becomes readable when the stream may have something new.
  virtual const net::Fd& socket() const = 0;
  // Whether the bytes themselves go through socket(). If so, each write is a system call worth
  // sharing, and room to write shows as the socket being writable.
  virtual bool uses_socket_for_data() const = 0;

  // A stream that is polled in memory makes its socket readable only between these two.
  virtual void RequestWakeUp(bool /*also_for_room*/) {}
  virtual void CancelWakeUp() {}
  virtual void OnSocketReadable() {}
};

// One of our own transports: a way to turn a connected socket into a Stream.
struct Transport {
  std::string_view name;
  // An address to bind that is free.
  absl::StatusOr<net::Address> (*listen_address)();
  // What the acceptor passes to the dialer over the socket; an invalid Fd if nothing.
  absl::StatusOr<net::Fd> (*create_shared)();
  absl::StatusOr<std::unique_ptr<Stream>> (*open)(net::Fd socket, const net::Fd& shared, Side side);
};

extern const Transport kSharedMemory;
extern const Transport kTcp;

}  // namespace weft::transport
