#include "core/transport/stream.h"

namespace weft::transport {
namespace {

class TcpStream final : public Stream {
 public:
  explicit TcpStream(net::Fd socket) : socket_(std::move(socket)) {}

  absl::StatusOr<size_t> Read(char* out, size_t size) override {
    return net::Receive(socket_, out, size);
  }
  absl::StatusOr<size_t> Write(const iovec* parts, size_t count) override {
    return net::Send(socket_, parts, count);
  }
  const net::Fd& socket() const override { return socket_; }
  bool uses_socket_for_data() const override { return true; }

 private:
  const net::Fd socket_;
};

}  // namespace

constinit const Transport kTcp = {
    .name = "tcp",
    .listen_address = [] { return net::Address::Parse("127.0.0.1:0"); },
    .create_shared = []() -> absl::StatusOr<net::Fd> { return net::Fd(); },
    .open = [](net::Fd socket, const net::Fd&, Side) -> absl::StatusOr<std::unique_ptr<Stream>> {
      return std::make_unique<TcpStream>(std::move(socket));
    },
};

}  // namespace weft::transport
