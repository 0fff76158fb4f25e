#include "core/worker/meeting.h"

#include "core/base/status_macros.h"
#include "core/rpc/rendezvous.h"
#include "core/rpc/roster.h"
#include "core/store/tcp_store.h"

namespace weft {

Meeting::Meeting(const WorkerOptions& options, std::string address)
    : options_(options), self_{options.name, std::move(address), options.rank.value_or(kNoRank)} {
  if (options.client && self_.name.empty()) {
    self_.name = absl::StrFormat("client-%x", rpc::IdOf(self_.address));
  }
}

Duration Meeting::TimeLeft() const {
  const Duration timeout = CheckedTimeout(options_.join_timeout);
  return timeout == kNoLimit ? timeout : timeout - (std::chrono::steady_clock::now() - began_);
}

void Meeting::ThrowCannotJoin(const absl::Status& cause) const {
  const std::string who = self_.name.empty() ? "the worker" : "worker \"" + self_.name + "\"";
  Throw(Failure(cause.code(), "%s cannot join its group: %s", who, cause.message()));
}

std::shared_ptr<rpc::Membership> Meeting::Meet(const std::atomic<bool>& abandoned) {
  absl::StatusOr<std::shared_ptr<rpc::Membership>> group = TryToMeet(abandoned);
  if (!group.ok()) ThrowCannotJoin(group.status());
  return *std::move(group);
}

absl::StatusOr<std::shared_ptr<rpc::Membership>> Meeting::TryToMeet(
    const std::atomic<bool>& abandoned) {
  if (!options_.store && !options_.store_port) return rpc::Membership::Static({self_}, self_);
  WEFT_RETURN_IF_ERROR(Reach(abandoned));
  const Duration timeout = CheckedTimeout(options_.join_timeout);
  std::optional<int> size = options_.world_size;
  if (options_.client) {
    WEFT_ASSIGN_OR_RETURN(size, rpc::AwaitWorldSize(*store_, timeout, abandoned));
  } else {
    WEFT_RETURN_IF_ERROR(rpc::AgreeOnWorldSize(*store_, size));
  }
  if (!size) return rpc::Membership::Dynamic({"joining", self_.address});
  auto group = rpc::JoinStaticGroup(*store_, self_, *size, timeout, abandoned);
  // It needs nothing more from there, and the store's host should not wait for it.
  if (options_.client) store_.reset();
  return group;
}

absl::Status Meeting::Reach(const std::atomic<bool>& abandoned) {
  std::shared_ptr<Store> store = options_.store;
  if (!store) {
    const std::string& host = options_.store_host;
    const int port = *options_.store_port;
    const Duration timeout = CheckedTimeout(options_.join_timeout);
    if (*options_.hosts_store) {
      WEFT_ASSIGN_OR_RETURN(server_, StoreServer::Start(host, port));
    }
    const absl::Status waited = rpc::WaitInSlices(timeout, abandoned, [&](Duration slice) {
      WEFT_ASSIGN_OR_RETURN(store, ConnectToStore(host, port, slice));
      return absl::OkStatus();
    });
    if (absl::IsDeadlineExceeded(waited)) {
      return Failure(waited.code(), "no store answered at %s:%d within %s", host, port,
                     FormatDuration(timeout));
    }
    WEFT_RETURN_IF_ERROR(waited);
  }
  store_ = WithPrefix("weft/" + options_.group, std::move(store));
  return absl::OkStatus();
}

std::shared_ptr<Store> Meeting::store() {
  const std::lock_guard lock(mutex_);
  return store_;
}

void Meeting::Enlist(Runtime& runtime) {
  std::shared_ptr<Store> held = store();
  if (!held) ThrowCannotJoin(absl::CancelledError("it was stopped"));
  const absl::Status joined = rpc::Roster(std::move(held), *runtime.agent, runtime.announcer)
                                  .Join(self_, options_.client, [&](const Future<Value>& future) {
                                    return runtime.Await(future, TimeLeft());
                                  });
  if (absl::IsDeadlineExceeded(joined)) {
    ThrowCannotJoin(Failure(joined.code(), "not every member answered within %s",
                            FormatDuration(options_.join_timeout)));
  }
  if (!joined.ok()) ThrowCannotJoin(joined);
}

std::vector<rpc::PeerRef> Meeting::Unlist(Runtime& runtime) {
  std::shared_ptr<Store> held = store();
  if (!held) return {};
  std::vector<rpc::PeerRef> others =
      rpc::Roster(std::move(held), *runtime.agent, runtime.announcer).Leave();
  // Only those that it has dealt with know of a client.
  if (options_.client) others.clear();
  return others;
}

void Meeting::Dissolve() {
  // This fails if the store has gone, and then there is nothing to remove.
  if (const std::shared_ptr<Store> held = store(); held && !*options_.hosts_store) {
    rpc::LeaveStaticGroup(*held, self_.rank).IgnoreError();
  }
  Close();
}

void Meeting::Close() {
  const std::lock_guard lock(mutex_);
  store_.reset();
  server_.reset();
}

}  // namespace weft
