#include "core/worker/platform.h"

#include "core/base/status_macros.h"
#include "core/rpc/rendezvous.h"
#include "core/store/tcp_store.h"

namespace weft {
namespace {

absl::StatusOr<std::unique_ptr<Store>> Connect(const std::string& host, int port, Duration timeout,
                                               const std::atomic<bool>& abandoned) {
  absl::StatusOr<std::unique_ptr<Store>> store;
  const absl::Status waited = rpc::WaitInSlices(timeout, abandoned, [&](Duration slice) {
    return (store = ConnectToStore(host, port, slice)).status();
  });
  if (absl::IsDeadlineExceeded(waited)) {
    return Failure(waited.code(), "no store answered at %s:%d within %s", host, port,
                   FormatDuration(timeout));
  }
  WEFT_RETURN_IF_ERROR(waited);
  return store;
}

}  // namespace

Platform::Platform(const WorkerOptions& options)
    : options_(options),
      reactor_(ValueOrThrow(net::Reactor::Create())),
      network_(ValueOrThrow(transport::OpenNetwork(reactor_, {.transports = options.transports}))),
      scheduler_(
          MakeRef<net::Scheduler>(reactor_, net::Scheduler::Options{.threads = options.threads})) {}

rpc::Membership Platform::Meet(const std::atomic<bool>& abandoned) {
  const rpc::Member self{options_.name, network_->address()};
  if (options_.world_size == 1) return ValueOrThrow(rpc::Membership::Create({self}, 0));
  const auto meet = [&]() -> absl::StatusOr<rpc::Membership> {
    const std::string& host = options_.store_host;
    const int port = *options_.store_port;
    const Duration timeout = CheckedTimeout(options_.join_timeout);
    if (*options_.hosts_store) {
      WEFT_ASSIGN_OR_RETURN(store_server_, StoreServer::Start(host, port));
    }
    WEFT_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, Connect(host, port, timeout, abandoned));
    store_ = WithPrefix("weft/" + options_.group, std::move(store));
    return rpc::JoinStaticGroup(*store_, self, *options_.rank, *options_.world_size, timeout,
                                abandoned);
  };
  absl::StatusOr<rpc::Membership> group = meet();
  if (!group.ok()) {
    Throw(Failure(group.status().code(), "worker \"%s\" cannot join its group: %s", options_.name,
                  group.status().message()));
  }
  return *std::move(group);
}

void Platform::Leave() {
  const std::lock_guard lock(store_mutex_);
  // This fails if the store has gone, and then there is nothing to remove.
  if (store_ && !store_server_) rpc::LeaveStaticGroup(*store_, *options_.rank).IgnoreError();
  store_.reset();
  store_server_.reset();
}

void Platform::Close() {
  if (std::exchange(closed_, true)) return;
  scheduler_->Stop();
  network_->Close();
  reactor_->Close();
  scheduler_->Join();
  store_.reset();
  store_server_.reset();
}

}  // namespace weft
