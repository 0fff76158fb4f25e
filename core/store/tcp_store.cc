#include "core/store/tcp_store.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include "core/base/log.h"
#include "core/net/host.h"
#include "core/net/setting.h"
#include "core/store/client_connection.h"
#include "core/store/key_value_table.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using store::ClientConnection;
using store::Countdown;
using store::Op;
using store::Request;
using Route = ClientConnection::Route;
using Strings = std::vector<std::string>;

constexpr Duration kFirstRetryPause = 1ms;
constexpr Duration kLongestRetryPause = 100ms;
// One attempt to connect gets long enough for a busy store, but not to hide a silent listener.
constexpr Duration kShortestAttempt = 1s;
constexpr Duration kLongestAttempt = 10s;
// A frozen store adds this much to a timeout.
constexpr Duration kTimeToCancel = 5s;
// What a burst of threads leaves open on the server.
constexpr size_t kMaxIdleConnections = 8;

// Whether the keys were all set in time.
absl::StatusOr<bool> AwaitKeys(ClientConnection& connection, const Strings& keys,
                               const Countdown& countdown) {
  WEFT_RETURN_IF_ERROR(connection.Send({{Op::kWait, keys}}));
  const bool answered = connection.AwaitReply(countdown.deadline(), countdown.limit().stop);
  if (countdown.limit().stop.stop_requested()) return absl::CancelledError();
  if (answered) {
    WEFT_RETURN_IF_ERROR(connection.Expect(store::kWaitOver));
    return true;
  }
  WEFT_RETURN_IF_ERROR(connection.Send({{Op::kCancelWait}}));
  const bool is_alive =
      connection.AwaitReply(steady_clock::now() + kTimeToCancel, countdown.limit().stop);
  if (countdown.limit().stop.stop_requested()) return absl::CancelledError();
  if (!is_alive) return connection.Lost("it did not answer when a wait ran out of time");
  WEFT_ASSIGN_OR_RETURN(const uint8_t first, connection.Read<uint8_t>());
  if (first == store::kWaitCancelled) return false;
  WEFT_RETURN_IF_ERROR(connection.Expect(store::kWaitCancelled));
  return true;
}

// A connection carries one operation at a time, so threads that overlap each get their own.
class TcpStore final : public Store {
 public:
  TcpStore(Route route, ClientConnection connection) : route_(std::move(route)) {
    idle_.push_back(std::move(connection));
  }

  absl::Status MultiSet(const Strings& keys, const Strings& values) override {
    if (keys.size() != values.size()) {
      return InvalidArgument("cannot set %d keys to %d values", keys.size(), values.size());
    }
    return WithConnection([&](ClientConnection& connection) {
      return connection.SendAndConfirm({Op::kMultiSet, keys, values});
    });
  }

  absl::Status Append(const std::string& key, const std::string& value) override {
    absl::Status status = WithConnection([&](ClientConnection& connection) {
      return connection.SendAndConfirm({Op::kAppend, {key}, {value}});
    });
    if (!WasRefused(status, key)) return status;
    return Failure(Code::kFailedPrecondition,
                   "the store at %s did not append to \"%s\", whose value may grow too large",
                   route().address.ToString(), key);
  }

  absl::StatusOr<Strings> MultiGet(const Strings& keys, const WaitLimit& limit) override {
    const Countdown countdown(limit);
    while (true) {
      WEFT_RETURN_IF_ERROR(WaitWithin(keys, countdown));
      WEFT_ASSIGN_OR_RETURN(Strings values, AskForBlobs({Op::kMultiGet, keys}));
      // A key that was deleted after the wait also reads as empty.
      if (std::ranges::none_of(values, &std::string::empty)) return values;
      WEFT_ASSIGN_OR_RETURN(const bool all_exist, Check(keys));
      if (all_exist) return values;
    }
  }

  absl::Status Wait(const Strings& keys, const WaitLimit& limit) override {
    return WaitWithin(keys, Countdown(limit));
  }

  absl::StatusOr<bool> Check(const Strings& keys) override {
    WEFT_ASSIGN_OR_RETURN(const uint8_t reply, AskForNumber<uint8_t>({Op::kCheck, keys}));
    return reply == store::kAllExist;
  }

  absl::StatusOr<Strings> Keys() override {
    return WithConnection([](ClientConnection& connection) -> absl::StatusOr<Strings> {
      WEFT_RETURN_IF_ERROR(connection.Send({{Op::kListKeys}}));
      WEFT_ASSIGN_OR_RETURN(const uint64_t count, connection.Read<uint64_t>());
      Strings keys;  // Grows only with what arrives.
      while (keys.size() < count) {
        WEFT_ASSIGN_OR_RETURN(keys.emplace_back(), connection.ReadBlob());
      }
      std::ranges::sort(keys);
      return keys;
    });
  }

  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) override {
    absl::StatusOr<int64_t> sum = AskForNumber<int64_t>({Op::kAdd, {key}, {}, amount});
    if (WasRefused(sum.status(), key)) {
      return Failure(Code::kFailedPrecondition,
                     "the store at %s did not add %d to \"%s\", whose value may not be a number",
                     route().address.ToString(), amount, key);
    }
    return sum;
  }

  absl::StatusOr<std::string> CompareSet(const std::string& key, const std::string& expected,
                                         const std::string& desired) override {
    WEFT_ASSIGN_OR_RETURN(Strings reply,
                          AskForBlobs({Op::kCompareSet, {key}, {expected, desired}}));
    return std::move(reply.front());
  }

  absl::StatusOr<bool> Delete(const std::string& key) override {
    WEFT_ASSIGN_OR_RETURN(const int64_t deleted, AskForNumber<int64_t>({Op::kDelete, {key}}));
    return deleted == 1;
  }

  void Redirect(const net::Address& address) {
    const std::lock_guard lock(mutex_);
    route_.address = address;
    idle_.clear();
  }

 private:
  Route route() {
    const std::lock_guard lock(mutex_);
    return route_;
  }

  // Hanging up is the server's only way to refuse a write to a key that exists.
  bool WasRefused(const absl::Status& status, const std::string& key) {
    return absl::IsUnavailable(status) && Check({key}).value_or(false);
  }

  absl::StatusOr<ClientConnection> TakeConnection() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return ClientConnection::Open(route(), kLongestAttempt);
    }
    ClientConnection connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  template <class Exchange, class Result = std::invoke_result_t<Exchange, ClientConnection&>>
  Result WithConnection(const Exchange& exchange) {
    WEFT_ASSIGN_OR_RETURN(ClientConnection connection, TakeConnection());
    Result result = exchange(connection);
    if (result.ok()) {
      const std::lock_guard lock(mutex_);
      if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
    }
    return result;
  }

  template <class T>
  absl::StatusOr<T> AskForNumber(Request request) {
    return WithConnection([&](ClientConnection& connection) -> absl::StatusOr<T> {
      WEFT_RETURN_IF_ERROR(connection.Send({std::move(request)}));
      return connection.Read<T>();
    });
  }

  // The reply has a blob for each key.
  absl::StatusOr<Strings> AskForBlobs(Request request) {
    return WithConnection([&](ClientConnection& connection) -> absl::StatusOr<Strings> {
      Strings blobs(request.keys.size());
      WEFT_RETURN_IF_ERROR(connection.Send({std::move(request)}));
      for (std::string& blob : blobs) {
        WEFT_ASSIGN_OR_RETURN(blob, connection.ReadBlob());
      }
      return blobs;
    });
  }

  absl::Status WaitWithin(const Strings& keys, const Countdown& countdown) {
    const absl::StatusOr<bool> all_set = WithConnection(
        [&](ClientConnection& connection) { return AwaitKeys(connection, keys, countdown); });
    if (all_set.ok() ? *all_set : !absl::IsCancelled(all_set.status())) return all_set.status();
    return countdown.Expired(store::NameKeys(keys) + " in the store at " +
                             route().address.ToString());
  }

  std::mutex mutex_;
  Route route_;
  std::vector<ClientConnection> idle_;
};

absl::StatusOr<ReachedStore> TryToConnect(std::vector<net::Address> addresses, Duration timeout,
                                          const net::Security& security,
                                          const std::shared_ptr<net::SharedLoop>& loop) {
  if (std::ranges::none_of(addresses, &net::Address::is_loopback) &&
      std::ranges::any_of(addresses, net::IsOwn)) {
    addresses.push_back(net::Loopback(addresses.front().port()));
  }
  absl::Status failure;
  for (const net::Address& address : addresses) {
    const Route route{loop, address, security};
    absl::StatusOr<ClientConnection> connection = ClientConnection::Open(route, timeout);
    if (connection.ok()) {
      const auto store = std::make_shared<TcpStore>(route, *std::move(connection));
      // PyTorch's clients put a slash before every key.
      return ReachedStore{WithPrefix("", store), address,
                          std::bind_front(&TcpStore::Redirect, store)};
    }
    if (failure.ok() ||
        (absl::IsUnavailable(failure) && !absl::IsUnavailable(connection.status()))) {
      failure = connection.status();
    }
  }
  return failure;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> ConnectToStore(
    const std::string& host, int port, const WaitLimit& limit,
    const std::optional<net::Security>& security) {
  WEFT_ASSIGN_OR_RETURN(const net::Security chosen,
                        security ? *security : net::Security::FromEnvironment());
  const auto go_on = [&](const std::vector<net::Address>&) {
    return limit.stop.stop_requested() ? absl::CancelledError("it was stopped") : absl::OkStatus();
  };
  WEFT_ASSIGN_OR_RETURN(ReachedStore reached, ReachStore(host, port, limit.timeout, chosen, go_on));
  return std::move(reached.store);
}

absl::StatusOr<ReachedStore> ReachStore(
    const std::string& host, int port, Duration timeout, const net::Security& security,
    const std::function<absl::Status(const std::vector<net::Address>&)>& go_on) {
  if (port == 0) return InvalidArgument("cannot connect to port 0; give the store's own port");
  constexpr char kRemedy[] = "start rank 0 or \"weft store\" there, or correct the address";
  const std::string where = net::HostPort{host, port}.ToString();
  const TimePoint deadline = DeadlineAfter(steady_clock::now(), timeout);
  // Workers start in any order, so a short wait is no news.
  TimePoint warn_at = steady_clock::now() + std::chrono::seconds(10);
  WEFT_ASSIGN_OR_RETURN(const auto loop, net::SharedLoop::Create());
  // Growing slowly keeps the time lost to the last pause a small part of the whole wait.
  for (Duration pause = kFirstRetryPause;;
       pause = std::min(pause + pause / 4, kLongestRetryPause)) {
    const absl::StatusOr<std::vector<net::Address>> addresses = net::Address::Resolve(host, port);
    if (go_on) WEFT_RETURN_IF_ERROR(go_on(addresses.value_or(std::vector<net::Address>())));
    const Duration patience =
        std::clamp(deadline - steady_clock::now(), kShortestAttempt, kLongestAttempt);
    auto store =
        addresses.ok() ? TryToConnect(*addresses, patience, security, loop) : addresses.status();
    if (!absl::IsUnavailable(store.status())) return store;
    const Duration left = deadline - steady_clock::now();
    if (left <= Duration::zero()) {
      return Failure(Code::kDeadlineExceeded, "no store came up at %s within %s (%s); %s", where,
                     FormatDuration(timeout), store.status().message(), kRemedy);
    }
    if (steady_clock::now() > warn_at) {
      warn_at = kNever;
      Log(LogLevel::kWarning, absl::StrFormat("still waiting for a store at %s (%s); %s", where,
                                              store.status().message(), kRemedy));
    }
    std::this_thread::sleep_for(std::min(pause, left));
  }
}

}  // namespace weft
