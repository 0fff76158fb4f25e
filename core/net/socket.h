#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace weft::net {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// An IPv4, IPv6 or abstract Unix socket address.
class Address {
 public:
  // Every address of a host name or literal; never empty. May block on the resolver.
  static absl::StatusOr<std::vector<Address>> Resolve(const std::string& host, int port);
  // The inverse of ToString(). Never blocks.
  static absl::StatusOr<Address> Parse(const std::string& text);
  static absl::StatusOr<Address> OfSocket(const Fd& socket);
  // `raw` is a whole address of IPv4 or IPv6.
  static Address OfIp(const sockaddr& raw);

  // "127.0.0.1:29500", "[::1]:29500" or "@name".
  std::string ToString() const;
  // The same without the port and brackets.
  std::string host() const;
  // 0 for a Unix address.
  int port() const;
  bool is_loopback() const;
  // 0.0.0.0 or ::, which listens on every address of this host.
  bool is_wildcard() const;
  // Such an IPv6 address is of use only with the number of an interface, its scope.
  bool is_link_local() const;
  uint32_t scope() const;

  Address WithPort(int port) const;
  // Changes only a link-local address.
  Address WithScope(uint32_t scope) const;

  int family() const { return storage_.ss_family; }
  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }

 private:
  const sockaddr_in& ipv4() const { return *reinterpret_cast<const sockaddr_in*>(&storage_); }
  const sockaddr_in6& ipv6() const { return *reinterpret_cast<const sockaddr_in6*>(&storage_); }

  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

// The sockets that these return never block, are closed on exec and send without delay.

// Binds that address alone; "::" takes in IPv4 too. A port in use is ALREADY_EXISTS.
absl::StatusOr<Fd> Listen(const Address& address);

// Binds a free loopback port without listening. While the socket lives the system gives that port
// to nobody, yet Listen() can still ask for it by number.
absl::StatusOr<Fd> ReserveLoopbackPort();

// Starts to connect. Once the socket is writable, ConnectOutcome() tells how that went. Both give
// NOT_FOUND if nothing listens there.
absl::StatusOr<Fd> StartConnect(const Address& address);
absl::Status ConnectOutcome(const Fd& socket);

// An invalid Fd if no connection is waiting.
absl::StatusOr<Fd> Accept(const Fd& listener);

// Who made the other end of a Unix socket, in this process's numbering.
struct PeerProcess {
  pid_t id = 0;
  uid_t user = 0;
};
absl::StatusOr<PeerProcess> PeerOf(const Fd& socket);

// Each returns the bytes moved, which are 0 if it would have to wait. The end of the stream is
// UNAVAILABLE like any other failure. Neither raises SIGPIPE.
absl::StatusOr<size_t> Receive(const Fd& socket, char* out, size_t size);
absl::StatusOr<size_t> Send(const Fd& socket, const iovec* parts, size_t count);

// The same for a Unix socket, with a descriptor attached to the bytes. An invalid `attachment`
// sends none, and receiving none leaves it as it was.
absl::StatusOr<size_t> ReceiveWithFd(const Fd& socket, char* out, size_t size, Fd& attachment);
absl::StatusOr<size_t> SendWithFd(const Fd& socket, const iovec& bytes, const Fd& attachment);

}  // namespace weft::net
