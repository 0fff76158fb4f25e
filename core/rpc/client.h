#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/rpc/agent.h"

namespace weft::rpc {

// The calling half of an Agent: a link to each callee, opened on first use and again after a
// failure, and the calls that wait on it. Thread-safe.
class Client {
 public:
  explicit Client(Agent& agent);

  void Call(Request& request, Promise<Value> result);
  // Fails the pending calls. The agent has stopped, so that no more are added.
  void Stop();

  // Whether a dial found that the worker is no longer there, which is final.
  bool IsGone(int rank) const;
  std::string TransportTo(int rank) const;
  size_t pending_calls() const;

 private:
  // The order matters: the work must end last, after whatever the others' destructors start.
  struct Pending {
    Activity::Work work;
    Promise<Value> result;
    Ref<Scope> scope;
    decltype(Request::on_settled) on_settled;
    std::string label;
    Duration timeout;
    TimePoint deadline;
    bool urgent;

    void Settle(absl::StatusOr<Value> outcome);
  };
  using Calls = absl::flat_hash_map<uint64_t, Pending>;

  struct Callee {
    std::shared_ptr<Link> link;
    uint64_t epoch = 0;
    uint64_t calls_made = 0;
    Calls calls;
    // How many of `calls` someone is waiting for.
    size_t urgent_calls = 0;
    bool gone = false;
  };
  class Replies;

  void Send(Request& request, Pending& pending);
  void OnReply(int rank, std::string_view envelope, Attachments& attachments);
  void OnClosed(int rank, const absl::Status& reason);
  void ExpireCalls();
  absl::Status Lost(int rank, const std::string& label, bool sent, absl::string_view why) const;

  // These need the lock.
  Callee& Reach(int rank, const std::string& label);
  void ExpireBy(TimePoint deadline);
  static Pending Take(Callee& callee, Calls::iterator call);

  Agent& agent_;
  mutable std::mutex mutex_;
  std::vector<Callee> callees_;
  // One timer serves all deadlines: a call that is answered in time never touches it.
  Clock::Timer expiry_;
};

}  // namespace weft::rpc
