#include "core/worker/meeting.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/net/host.h"
#include "core/rpc/roster.h"
#include "core/store/memory_store.h"
#include "core/store/signed_store.h"
#include "core/worker/launcher.h"
#include "core/worker/resolution.h"

namespace weft {

Meeting::Meeting(const WorkerOptions& options)
    : options_(options),
      self_{options.name, "", options.rank.value_or(kNoRank), DevicePlanOf(options)} {}

void Meeting::SetAddress(std::string address) {
  self_.address = std::move(address);
  if (options_.client && self_.name.empty()) {
    self_.name = absl::StrFormat("client-%x", rpc::IdOf(self_.address));
  }
}

Duration Meeting::TimeLeft() const {
  const Duration timeout = CheckedTimeout(options_.join_timeout);
  return timeout == kNoLimit ? timeout : timeout - (std::chrono::steady_clock::now() - began_);
}

void Meeting::ThrowCannotJoin(const absl::Status& cause) const {
  const std::string who = self_.name.empty() ? "the worker" : "worker \"" + self_.name + "\"";
  Throw(Failure(
      cause.code(), "%s cannot join its group: %s%s", who, cause.message(),
      confines_store_ && absl::IsDeadlineExceeded(cause)
          ? ". With no secret its store listens on loopback only, so set WEFT_TOKEN everywhere if "
            "there are members on other hosts"
          : ""));
}

std::shared_ptr<rpc::Membership> Meeting::Meet(const std::stop_token& stop) {
  absl::StatusOr<std::shared_ptr<rpc::Membership>> group = TryToMeet(stop);
  if (!group.ok()) ThrowCannotJoin(group.status());
  return *std::move(group);
}

absl::StatusOr<std::shared_ptr<rpc::Membership>> Meeting::TryToMeet(const std::stop_token& stop) {
  if (!options_.store && !options_.store_port) return rpc::Membership::Static({self_}, self_);
  const WaitLimit limit(CheckedTimeout(options_.join_timeout), stop);
  program_store_ = WithPrefix("program", store_);
  std::optional<int> size = options_.world_size;
  if (options_.client) {
    WEFT_ASSIGN_OR_RETURN(size, rpc::AwaitWorldSize(*store_, limit));
  } else {
    WEFT_RETURN_IF_ERROR(rpc::AgreeOnWorldSize(*store_, size));
  }
  if (!size) return rpc::Membership::Dynamic({"joining", self_.address, kNoRank, self_.devices});
  return rpc::JoinStaticGroup(*store_, self_, *size, limit);
}

transport::Placement Meeting::Reach(const std::stop_token& stop) {
  const absl::StatusOr<transport::Placement> placement = TryToReach(stop);
  if (!placement.ok()) ThrowCannotJoin(placement.status());
  return *placement;
}

absl::StatusOr<transport::Placement> Meeting::TryToReach(const std::stop_token& stop) {
  WEFT_ASSIGN_OR_RETURN(const Addressing addressing, Addressing::For(options_));
  std::shared_ptr<Store> store = options_.store;
  std::optional<net::Address> store_address;
  if (!store && options_.store_port) {
    WEFT_ASSIGN_OR_RETURN(ReachedStore reached, Connect(addressing, stop));
    store = std::move(reached.store);
    store_address = reached.address;
    if (!server_) redirect_ = std::move(reached.redirect);
  }
  if (store) {
    const std::string prefix = "weft/" + options_.group + AttemptSuffix();
    store_ = WithSignatures(options_.token, prefix, rpc::DecidesMembership,
                            WithPrefix(prefix, std::move(store)));
  }
  return addressing.PlaceWorker(store_address);
}

absl::StatusOr<ReachedStore> Meeting::Connect(const Addressing& addressing,
                                              const std::stop_token& stop) {
  const net::Security security = StoreSecurityOf(options_);
  if (*options_.hosts_store) {
    WEFT_ASSIGN_OR_RETURN(const std::vector<net::Address> addresses, addressing.PlaceStore());
    WEFT_ASSIGN_OR_RETURN(server_, StoreServer::StartOn(addresses, security));
    confines_store_ = !security.may_leave_loopback() && options_.store_host != addresses[0].host();
  }
  bool is_remote = false;
  absl::StatusOr<ReachedStore> reached =
      ReachStore(options_.store_host, *options_.store_port, CheckedTimeout(options_.join_timeout),
                 security, [&](const std::vector<net::Address>& addresses) {
                   if (stop.stop_requested()) return absl::CancelledError("it was stopped");
                   is_remote = !addresses.empty() && std::ranges::none_of(addresses, net::IsOwn);
                   return addressing.CheckWayTo(addresses);
                 });
  if (!absl::IsDeadlineExceeded(reached.status()) || !is_remote) return reached;
  return Failure(Code::kDeadlineExceeded, "%s; %s", reached.status().message(),
                 server_ ? "this worker hosts the store, but that name leads to another host"
                         : "check that it runs there, that its port is open, and that it has the "
                           "secret, without which it listens on loopback only");
}

std::shared_ptr<Store> Meeting::store() {
  const std::lock_guard lock(mutex_);
  return store_;
}

std::shared_ptr<Store> Meeting::program_store() {
  const std::lock_guard lock(mutex_);
  if (!program_store_) program_store_ = NewMemoryStore();
  return program_store_;
}

void Meeting::Enlist(Runtime& runtime, const std::stop_token& stop) {
  const rpc::Await await = [&](const Future<Value>& future) {
    const absl::Status outcome = runtime.Await(future, TimeLeft());
    return !absl::IsDeadlineExceeded(outcome)
               ? outcome
               : Failure(outcome.code(), "not every member answered within %s",
                         FormatDuration(options_.join_timeout));
  };
  absl::Status joined = TakePlace(runtime, {TimeLeft(), stop}, await);
  // Before the wait for the rest, one of which may bring a new store with it.
  if (joined.ok()) WatchStore(runtime);
  const rpc::Membership& group = runtime.agent->group();
  if (joined.ok() && group.self()->member.successor) {
    joined = rpc::AwaitSuccessors(group, runtime.announcer, await);
  }
  if (!joined.ok()) ThrowCannotJoin(joined);
}

absl::Status Meeting::TakePlace(Runtime& runtime, const WaitLimit& limit, const rpc::Await& await) {
  rpc::Agent& agent = *runtime.agent;
  const bool succeeds = agent.group().self()->member.successor;
  if (!succeeds && !agent.group().is_dynamic()) return absl::OkStatus();
  std::shared_ptr<Store> held = store();
  if (!held) return absl::CancelledError("it was stopped");
  if (succeeds) {
    return rpc::RejoinStaticGroup(*held, agent, runtime.announcer, *options_.world_size, limit,
                                  await);
  }
  return rpc::Roster(std::move(held), agent, runtime.announcer)
      .Join(self_, options_.client, limit, await);
}

void Meeting::WatchStore(Runtime& runtime) {
  const std::lock_guard lock(mutex_);
  if (!store_ || !redirect_) return;
  StoreWatch::Duties duties;
  duties.recover = [this, &runtime, store = store_,
                    redirect = redirect_](const std::stop_token& stop) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const net::Address address, FindStoreAgain());
    redirect(address);
    return RegisterAgain(runtime, store, stop);
  };
  if (options_.client && !runtime.agent->group().is_dynamic()) {
    duties.poll = [&runtime, store = store_] {
      rpc::AdmitSuccessors(*store, *runtime.agent, runtime.announcer);
    };
  }
  watch_ = std::make_unique<StoreWatch>(store_, std::move(duties));
}

void Meeting::StopWatching() {
  std::unique_lock lock(mutex_);
  const std::unique_ptr<StoreWatch> ending = std::move(watch_);
  lock.unlock();
}

absl::StatusOr<net::Address> Meeting::FindStoreAgain() const {
  // One short try, so that a request to stop is not kept waiting.
  WEFT_ASSIGN_OR_RETURN(const ReachedStore reached,
                        ReachStore(options_.store_host, *options_.store_port, Duration::zero(),
                                   StoreSecurityOf(options_)));
  return reached.address;
}

absl::Status Meeting::RegisterAgain(Runtime& runtime, const std::shared_ptr<Store>& store,
                                    const std::stop_token& stop) const {
  // Its place may have gone to a successor.
  if (runtime.announcer.expelled()) return absl::OkStatus();
  const rpc::Membership& group = runtime.agent->group();
  if (!group.is_dynamic()) {
    if (options_.client) return absl::OkStatus();
    return rpc::RestoreStaticMember(*store, group.self()->member, *options_.world_size);
  }
  WEFT_RETURN_IF_ERROR(rpc::AgreeOnWorldSize(*store, std::nullopt));
  return rpc::Roster(store, *runtime.agent, runtime.announcer)
      .Restore([&](const Future<Value>& future) {
        const Promise<Value> outcome;
        outcome.Follow(future);
        const std::stop_callback on_stop(stop, [&] { outcome.Fail(absl::CancelledError()); });
        return runtime.Await(outcome.future(), kNoLimit);
      });
}

std::vector<rpc::PeerRef> Meeting::Unlist(Runtime& runtime) {
  StopWatching();
  std::shared_ptr<Store> held = store();
  if (!held || !runtime.agent->group().is_dynamic()) return {};
  std::vector<rpc::PeerRef> others =
      rpc::Roster(std::move(held), *runtime.agent, runtime.announcer).Leave();
  // Only those that it has dealt with know of a client.
  if (options_.client) others.clear();
  return others;
}

void Meeting::Dissolve() {
  StopWatching();
  // This fails if the store has gone, and then there is nothing to remove.
  if (const std::shared_ptr<Store> held = store(); held && !*options_.hosts_store) {
    rpc::LeaveStaticGroup(*held, self_.rank).IgnoreError();
  }
  Close();
}

void Meeting::Close() {
  std::unique_lock lock(mutex_);
  store_.reset();
  redirect_ = nullptr;
  lock.unlock();
  StopWatching();
  lock.lock();
  program_store_.reset();
  server_.reset();
}

}  // namespace weft
