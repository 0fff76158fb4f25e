#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/base/brief_mutex.h"
#include "core/rpc/line.h"
#include "core/rpc/tally.h"

namespace weft::rpc {

struct ReplyHeader;

// The calling half of an Agent: a line to each callee, opened on first use and again after a
// failure. Thread-safe.
class Client {
 public:
  explicit Client(Agent& agent);

  void Call(Request& request, Promise<Value> result);
  // Fails the pending calls. The agent has stopped, so that no more are added.
  void Stop();

  std::shared_ptr<Link> LinkTo(const Peer& callee) const;
  std::vector<PeerRef> Callees() const;
  std::vector<Future<Value>> Settlements(const Peer* callee);
  Future<Value> WhenLateRepliesEnd();
  size_t pending_calls() const;
  void Report(Metrics& metrics) const;
  void List(std::vector<Holding>& holdings) const;

 private:
  class Replies;
  using Lock = std::unique_lock<BriefMutex>;

  // These throw only while `pending` is still the caller's. `callers` is the future that it knows.
  void Send(Request& request, Pending& pending, const Future<Value>& callers);
  void Encode(const Request& request, Pending& pending, Duration delay, Encoder& encoder);
  void Hold(Lock lock, const Ref<Line>& line, Pending& pending, HeldRequest request,
            const Future<Value>& callers);

  void CancelHeld(Line& line, const uint64_t& key);
  void OnReply(Line& line, std::string_view envelope, Attachments& attachments);
  void Deliver(Line& line, const ReplyHeader& header, ByteReader& bytes, Attachments& attachments,
               Pending* pending);
  void OnClosed(Line& line, const absl::Status& reason);
  // Has both ends take back the references in what a closed line lost.
  void Reconcile(const Line& line, std::vector<Pending>& calls, std::vector<uint64_t> forgotten);
  void ExpireCalls();

  // These need the lock.
  Line& Reach(const PeerRef& callee, const Pending& pending);
  void ExpireBy(TimePoint deadline);
  // Those who wait for the last late reply, once it has come.
  std::vector<Promise<Value>> TakeWaitersIfNoneIsLate();
  CallCounts& CountsOf(const Peer& callee);
  // `received` is 0 for a call that failed.
  void Count(Pending& pending, CallCounts& of_callee, size_t received);

  Agent& agent_;
  const DevicePlan devices_;
  mutable BriefMutex mutex_;
  std::map<PeerId, Ref<Line>> lines_;
  uint32_t links_opened_ = 0;
  // The callees and epochs of closed lines that are being reconciled.
  std::set<std::pair<PeerId, uint32_t>> unreconciled_;
  std::vector<Promise<Value>> awaiting_late_replies_;
  // One timer serves all deadlines: a call that is answered in time never touches it.
  Clock::Timer expiry_;
  Tally by_callee_;
  Tally by_function_;
  int64_t overloaded_ = 0;
};

}  // namespace weft::rpc
