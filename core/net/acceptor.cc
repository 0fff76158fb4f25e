#include "core/net/acceptor.h"

namespace weft::net {
namespace {

constexpr int kAcceptsPerTurn = 64;
constexpr Duration kPauseAfterFailure = std::chrono::milliseconds(50);

}  // namespace

Acceptor::Acceptor(Reactor& reactor, Fd listener, std::function<void(Fd)> on_accept)
    : reactor_(reactor),
      listener_(std::move(listener)),
      on_accept_(std::move(on_accept)),
      watch_(reactor, listener_.get(), [this](bool, bool) { AcceptWaiting(); }) {
  watch_.Set(true, false);
}

Acceptor::~Acceptor() { reactor_.Cancel(resume_); }

void Acceptor::AcceptWaiting() {
  for (int i = 0; i < kAcceptsPerTurn; ++i) {
    absl::StatusOr<Fd> socket = Accept(listener_);
    if (!socket.ok()) {
      // The listener stays readable, so watching it now would spin.
      watch_.Set(false, false);
      resume_ =
          reactor_.RunAt(reactor_.Now() + kPauseAfterFailure, [this] { watch_.Set(true, false); });
      return;
    }
    if (!socket->valid()) return;
    on_accept_(*std::move(socket));
  }
}

}  // namespace weft::net
