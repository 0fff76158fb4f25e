#include "core/store/store_server.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"
#include "core/net/acceptor.h"
#include "core/store/server_session.h"

namespace weft {
namespace {

using store::ServerSession;

constexpr Duration kLastRepliesTimeout = std::chrono::seconds(1);

// Takes the first of a name's addresses that this machine has.
absl::StatusOr<net::Fd> ListenOn(const std::string& host, int port) {
  WEFT_ASSIGN_OR_RETURN(const std::vector<net::Address> addresses,
                        net::Address::Resolve(host, port));
  absl::StatusOr<net::Fd> listener;
  for (const net::Address& address : addresses) {
    listener = net::Listen(address);
    if (listener.ok()) break;
    if (absl::IsAlreadyExists(listener.status())) {
      return Failure(Code::kAlreadyExists,
                     "the store cannot listen on %s, because that port is in use; stop the program "
                     "that holds it, or give every worker another port (MASTER_PORT)",
                     address.ToString());
    }
  }
  return listener;
}

class ThreadedServer final : public StoreServer {
 public:
  ThreadedServer(std::shared_ptr<net::Reactor> reactor, net::Fd listener, int port)
      : reactor_(std::move(reactor)),
        port_(port),
        thread_(&ThreadedServer::Run, this, std::move(listener)) {}

  ~ThreadedServer() override {
    stopping_ = true;
    reactor_->Wake();
    thread_.join();
  }

  int port() const override { return port_; }

 private:
  void Run(net::Fd listener) {
    {
      const net::Acceptor acceptor(*reactor_, std::move(listener),
                                   [this](net::Fd socket) { StartSession(std::move(socket)); });
      while (!stopping_) reactor_->Sleep();
    }
    const TimePoint deadline = reactor_->Now() + kLastRepliesTimeout;
    while (std::ranges::any_of(sessions_, &ServerSession::has_unsent_replies) &&
           reactor_->Now() < deadline) {
      reactor_->Sleep(deadline);
    }
    sessions_.clear();
  }

  void StartSession(net::Fd socket) {
    sessions_.insert(
        std::make_unique<ServerSession>(*reactor_, std::move(socket), table_,
                                        [this](ServerSession* ended) { sessions_.erase(ended); }));
  }

  const std::shared_ptr<net::Reactor> reactor_;
  const int port_;
  std::atomic<bool> stopping_{false};
  // Only the thread uses these two.
  store::KeyValueTable table_;
  absl::flat_hash_set<std::unique_ptr<ServerSession>> sessions_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<StoreServer>> StoreServer::Start(const std::string& host, int port) {
  WEFT_ASSIGN_OR_RETURN(net::Fd listener, ListenOn(host, port));
  WEFT_ASSIGN_OR_RETURN(const net::Address bound, net::Address::OfSocket(listener));
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<net::Reactor> reactor, net::Reactor::Create());
  return std::make_unique<ThreadedServer>(std::move(reactor), std::move(listener), bound.port());
}

}  // namespace weft
