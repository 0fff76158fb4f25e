#include "core/net/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <system_error>

#include "absl/strings/numbers.h"
#include "core/base/status_macros.h"

namespace weft::net {
namespace {

constexpr size_t kUnixNameOffset = offsetof(sockaddr_un, sun_path) + 1;

std::string ErrorText(int error_number) { return std::generic_category().message(error_number); }

// `end` is the address of either end.
void SendWithoutDelay(const Fd& socket, const Address& end) {
  if (end.family() == AF_UNIX) return;
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // Loopback has no congestion, yet where BBR is the default its pacing costs large tensors a fifth
  // of their speed. Every kernel has this one.
  constexpr char kUnpaced[] = "reno";
  if (end.is_loopback())
    setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, kUnpaced, sizeof kUnpaced - 1);
}

void ShareAddress(const Fd& socket) {
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

absl::StatusOr<Fd> OpenSocket(const Address& address) {
  Fd fd(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return SystemFailure(errno, "cannot open a socket");
  return fd;
}

absl::Status ConnectFailure(int error_number) {
  return Failure(error_number == ECONNREFUSED ? Code::kNotFound : Code::kUnavailable, "%s",
                 ErrorText(error_number));
}

absl::StatusOr<size_t> Moved(ssize_t result) {
  if (result >= 0) return static_cast<size_t>(result);
  if (errno == EAGAIN || errno == EINTR) return size_t{0};
  return absl::UnavailableError(ErrorText(errno));
}

absl::StatusOr<size_t> Received(ssize_t result) {
  if (result == 0) return absl::UnavailableError("the other end closed the connection");
  return Moved(result);
}

// A message of one buffer with room for one descriptor.
struct MessageWithFd {
  explicit MessageWithFd(const iovec& part) : bytes(part) {
    header.msg_iov = &bytes;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }
  iovec bytes;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{};
};

}  // namespace

Fd::~Fd() {
  if (valid()) close(fd_);
}

absl::StatusOr<std::vector<Address>> Address::Resolve(const std::string& host, int port) {
  if (port < 0 || port > 65535) return InvalidArgument("port %d is not in 0 to 65535", port);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    return Failure(Code::kUnavailable, "cannot resolve \"%s\": %s", host, gai_strerror(error));
  }
  std::vector<Address> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    Address& address = addresses.emplace_back();
    std::memcpy(&address.storage_, entry->ai_addr, entry->ai_addrlen);
    address.size_ = entry->ai_addrlen;
  }
  freeaddrinfo(found);
  return addresses;
}

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  Address address;
  if (text.starts_with('@') && text.size() <= sizeof(sockaddr_un::sun_path)) {
    address.storage_.ss_family = AF_UNIX;
    text.copy(reinterpret_cast<char*>(&address.storage_) + kUnixNameOffset, text.size() - 1, 1);
    address.size_ = kUnixNameOffset + text.size() - 1;
    return address;
  }
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon != std::string::npos && absl::SimpleAtoi(text.substr(colon + 1), &port)) {
    std::string host = text.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    in6_addr literal{};
    const std::string unscoped = bracketed ? host.substr(0, host.find('%')) : host;
    if (inet_pton(bracketed ? AF_INET6 : AF_INET, unscoped.c_str(), &literal) == 1) {
      WEFT_ASSIGN_OR_RETURN(const std::vector<Address> resolved, Resolve(host, port));
      return resolved.front();
    }
  }
  return InvalidArgument("\"%s\" is not a socket address", text);
}

absl::StatusOr<Address> Address::OfSocket(const Fd& socket) {
  Address address;
  address.size_ = sizeof address.storage_;
  if (getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address.storage_), &address.size_)) {
    return SystemFailure(errno, "cannot read a socket's address");
  }
  return address;
}

Address Address::OfIp(const sockaddr& raw) {
  Address address;
  address.size_ = raw.sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  std::memcpy(&address.storage_, &raw, address.size_);
  return address;
}

std::string Address::ToString() const {
  if (family() == AF_UNIX) return host();
  return family() == AF_INET6 ? absl::StrFormat("[%s]:%d", host(), port())
                              : absl::StrFormat("%s:%d", host(), port());
}

std::string Address::host() const {
  if (family() == AF_UNIX) {
    const size_t length = size_ > kUnixNameOffset ? size_ - kUnixNameOffset : 0;
    return std::string("@").append(reinterpret_cast<const char*>(raw()) + kUnixNameOffset, length);
  }
  char host[NI_MAXHOST] = "?";
  getnameinfo(raw(), size_, host, sizeof host, nullptr, 0, NI_NUMERICHOST);
  return host;
}

int Address::port() const {
  if (family() == AF_INET) return ntohs(ipv4().sin_port);
  return family() == AF_INET6 ? ntohs(ipv6().sin6_port) : 0;
}

bool Address::is_loopback() const {
  if (family() == AF_INET)
    return ntohl(ipv4().sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (family() != AF_INET6) return true;
  const in6_addr& host = ipv6().sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&host) ||
         (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

bool Address::is_wildcard() const {
  if (family() == AF_INET) return ipv4().sin_addr.s_addr == INADDR_ANY;
  return family() == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&ipv6().sin6_addr);
}

bool Address::is_link_local() const {
  return family() == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&ipv6().sin6_addr);
}

uint32_t Address::scope() const { return is_link_local() ? ipv6().sin6_scope_id : 0; }

Address Address::WithPort(int port) const {
  Address changed = *this;
  if (family() == AF_INET)
    reinterpret_cast<sockaddr_in*>(&changed.storage_)->sin_port = htons(port);
  if (family() == AF_INET6) {
    reinterpret_cast<sockaddr_in6*>(&changed.storage_)->sin6_port = htons(port);
  }
  return changed;
}

Address Address::WithScope(uint32_t scope) const {
  Address changed = *this;
  if (is_link_local()) reinterpret_cast<sockaddr_in6*>(&changed.storage_)->sin6_scope_id = scope;
  return changed;
}

absl::StatusOr<Fd> Listen(const Address& address) {
  WEFT_ASSIGN_OR_RETURN(Fd fd, OpenSocket(address));
  // Lets a restarted worker have its port back while old connections linger.
  ShareAddress(fd);
  if (address.family() == AF_INET6) {
    const int off = 0;
    setsockopt(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  }
  if (bind(fd.get(), address.raw(), address.size()) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    const int error = errno;
    return Failure(error == EADDRINUSE ? Code::kAlreadyExists : Code::kUnavailable,
                   "cannot listen on %s: %s", address.ToString(), ErrorText(error));
  }
  return fd;
}

absl::StatusOr<Fd> ReserveLoopbackPort() {
  WEFT_ASSIGN_OR_RETURN(const Address address, Address::Parse("127.0.0.1:0"));
  WEFT_ASSIGN_OR_RETURN(Fd fd, OpenSocket(address));
  if (bind(fd.get(), address.raw(), address.size()) != 0) {
    return SystemFailure(errno, "cannot find a free port");
  }
  ShareAddress(fd);  // Only now, so that the port chosen was not a shared one.
  return fd;
}

absl::StatusOr<Fd> StartConnect(const Address& address) {
  WEFT_ASSIGN_OR_RETURN(Fd fd, OpenSocket(address));
  SendWithoutDelay(fd, address);
  if (connect(fd.get(), address.raw(), address.size()) != 0 && errno != EINPROGRESS) {
    return ConnectFailure(errno);
  }
  return fd;
}

absl::Status ConnectOutcome(const Fd& socket) {
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  return error == 0 ? absl::OkStatus() : ConnectFailure(error);
}

absl::StatusOr<Fd> Accept(const Fd& listener) {
  Fd fd(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (fd.valid()) {
    if (const absl::StatusOr<Address> own = Address::OfSocket(fd); own.ok())
      SendWithoutDelay(fd, *own);
  } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
    return SystemFailure(errno, "cannot accept a connection");
  }
  return fd;
}

absl::StatusOr<PeerProcess> PeerOf(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return SystemFailure(errno, "cannot identify the peer's process");
  }
  if (peer.pid == 0) return absl::NotFoundError("the peer's process is not visible from this one");
  return PeerProcess{peer.pid, peer.uid};
}

absl::StatusOr<size_t> Receive(const Fd& socket, char* out, size_t size) {
  return Received(recv(socket.get(), out, size, 0));
}

absl::StatusOr<size_t> Send(const Fd& socket, const iovec* parts, size_t count) {
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(parts);
  message.msg_iovlen = count;
  return Moved(sendmsg(socket.get(), &message, MSG_NOSIGNAL));
}

absl::StatusOr<size_t> ReceiveWithFd(const Fd& socket, char* out, size_t size, Fd& attachment) {
  MessageWithFd message({out, size});
  const ssize_t result = recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC);
  const cmsghdr* control = result > 0 ? CMSG_FIRSTHDR(&message.header) : nullptr;
  if (control != nullptr && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS &&
      control->cmsg_len == CMSG_LEN(sizeof(int))) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(control), sizeof fd);
    attachment = Fd(fd);
  }
  return Received(result);
}

absl::StatusOr<size_t> SendWithFd(const Fd& socket, const iovec& bytes, const Fd& attachment) {
  if (!attachment.valid()) return Send(socket, &bytes, 1);
  MessageWithFd message(bytes);
  auto* control = reinterpret_cast<cmsghdr*>(message.control);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  control->cmsg_len = CMSG_LEN(sizeof(int));
  const int fd = attachment.get();
  std::memcpy(CMSG_DATA(control), &fd, sizeof fd);
  return Moved(sendmsg(socket.get(), &message.header, MSG_NOSIGNAL));
}

}  // namespace weft::net
