#include "core/rpc/client.h"

#include <optional>

#include "core/rpc/envelope.h"

namespace weft::rpc {
namespace {

absl::Status NotRunning(const std::string& label) {
  return Failure(Code::kFailedPrecondition, "cannot finish %s: this worker is not running", label);
}

}  // namespace

class Client::Replies final : public Link::Observer {
 public:
  Replies(Client& client, int rank) : client_(client), rank_(rank) {}
  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    client_.OnReply(rank_, envelope, attachments);
  }
  void OnClosed(const absl::Status& reason) override { client_.OnClosed(rank_, reason); }

 private:
  Client& client_;
  const int rank_;
};

void Client::Pending::Settle(absl::StatusOr<Value> outcome) {
  if (on_settled) on_settled(outcome.status());
  outcome.ok() ? result.Set(*std::move(outcome)) : result.Fail(outcome.status());
}

Client::Client(Agent& agent) : agent_(agent), callees_(agent.group().size()) {}

void Client::Call(Request& request, Promise<Value> result) {
  const Duration timeout = request.options.timeout;
  Pending pending{
      .work = request.uncounted ? nullptr : agent_.activity()->Begin(),
      .result = std::move(result),
      .scope = request.options.scope,
      .on_settled = std::move(request.on_settled),
      .label = std::string(request.label.empty() ? request.function : request.label),
      .timeout = timeout,
      .deadline = timeout == kNoLimit ? kNever : DeadlineAfter(agent_.clock().Now(), timeout),
      .urgent = request.options.pace != Pace::kLazy && !request.uncounted,
  };
  try {
    Send(request, pending);
  } catch (...) {
    pending.Settle(CurrentExceptionStatus());
  }
}

// Throws only while `pending` is still the caller's.
void Client::Send(Request& request, Pending& pending) {
  const int rank = request.callee;
  const CallOptions& options = request.options;
  if (options.scope) options.scope->OnCall(rank);
  // Encoding runs other layers' hooks, so it cannot be under the lock that numbers the call. The
  // numbers therefore go after the arguments.
  Encoder encoder(agent_.group(), rank, options.scope.get(), Encoder::Role::kRequest);
  RequestHeader header{.caller = static_cast<uint64_t>(agent_.group().own_rank()),
                       .scope = options.scope ? options.scope->id() : 0,
                       .lazy = options.pace == Pace::kLazy,
                       .uncounted = request.uncounted,
                       .function = request.function};
  header.WriteTo(encoder.bytes());
  encoder.Write(request.arguments);
  encoder.CheckSize();

  std::unique_lock lock(mutex_);
  Callee& callee = Reach(rank, pending.label);
  const bool hurry =
      options.pace == Pace::kNow || (options.pace == Pace::kWithOthers && callee.urgent_calls == 0);
  const CallNumber number{.epoch = callee.epoch, .call = ++callee.calls_made};
  number.WriteTo(encoder.bytes());
  const std::shared_ptr<Link> link = callee.link;
  ExpireBy(pending.deadline);
  const bool urgent = pending.urgent;
  callee.calls.emplace(number.call, std::move(pending));
  callee.urgent_calls += urgent;
  lock.unlock();
  encoder.SendOn(*link, hurry ? Urgency::kNow : Urgency::kSoon);
}

Client::Callee& Client::Reach(int rank, const std::string& label) {
  if (agent_.stopped()) Throw(NotRunning(label));
  Callee& callee = callees_[rank];
  if (callee.gone) Throw(Lost(rank, label, false, "it has exited"));
  if (!callee.link) {
    callee.link =
        agent_.network().Dial(agent_.group().address(rank), std::make_shared<Replies>(*this, rank));
    ++callee.epoch;
  }
  return callee;
}

Client::Pending Client::Take(Callee& callee, Calls::iterator call) {
  Pending pending = std::move(call->second);
  callee.calls.erase(call);
  callee.urgent_calls -= pending.urgent;
  return pending;
}

void Client::OnReply(int rank, std::string_view envelope, Attachments& attachments) {
  ByteReader bytes(envelope);
  const ReplyHeader header = ReplyHeader::ReadFrom(bytes);
  std::optional<Pending> pending;
  {
    const std::lock_guard lock(mutex_);
    Callee& callee = callees_[rank];
    if (!bytes.ok()) {
      if (callee.link) callee.link->Close(absl::DataLossError("a malformed reply arrived"));
      return;
    }
    const auto call = callee.calls.find(header.call);
    if (call != callee.calls.end()) pending.emplace(Take(callee, call));
  }
  // A late reply is decoded too, so that the references in it are released.
  absl::StatusOr<Value> outcome = Value();
  try {
    if (header.status.ok()) {
      Decoder decoder(agent_.extensions().object_decoders, rank,
                      pending ? pending->scope.get() : nullptr, bytes, attachments);
      outcome = decoder.ReadValue();
      decoder.ExpectEnd();
    } else {
      outcome = header.status;
    }
  } catch (...) {
    outcome = CurrentExceptionStatus();
  }
  if (pending) pending->Settle(std::move(outcome));
}

void Client::OnClosed(int rank, const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  Callee& callee = callees_[rank];
  const std::shared_ptr<Link> link = std::exchange(callee.link, nullptr);
  Calls calls = std::exchange(callee.calls, {});
  callee.urgent_calls = 0;
  callee.gone = absl::IsNotFound(reason);
  lock.unlock();
  const bool sent = link && !link->transport().empty();
  for (auto& [number, call] : calls) call.Settle(Lost(rank, call.label, sent, reason.message()));
}

absl::Status Client::Lost(int rank, const std::string& label, bool sent,
                          absl::string_view why) const {
  const std::string& name = agent_.group().name(rank);
  return sent ? Failure(Code::kUnavailable, "lost worker \"%s\" (%s); %s may have run", name, why,
                        label)
              : Failure(Code::kUnavailable, "cannot reach worker \"%s\" (%s); %s did not run", name,
                        why, label);
}

void Client::ExpireBy(TimePoint deadline) {
  if (deadline >= expiry_.due) return;
  agent_.clock().Cancel(expiry_);
  expiry_ = agent_.clock().RunAt(deadline, [this] { ExpireCalls(); });
}

void Client::ExpireCalls() {
  const TimePoint now = agent_.clock().Now();
  std::vector<Pending> removed;
  std::vector<std::pair<Promise<Value>, absl::Status>> expired;
  {
    const std::lock_guard lock(mutex_);
    TimePoint next = kNever;
    for (int rank = 0; rank < agent_.group().size(); ++rank) {
      Callee& callee = callees_[rank];
      for (auto it = callee.calls.begin(); it != callee.calls.end();) {
        const auto call = it++;
        Pending& pending = call->second;
        if (pending.deadline > now) {
          next = std::min(next, pending.deadline);
          continue;
        }
        expired.emplace_back(
            pending.result,
            Failure(Code::kDeadlineExceeded, "worker \"%s\" did not answer %s within %s",
                    agent_.group().name(rank), pending.label, FormatDuration(pending.timeout)));
        pending.deadline = kNever;
        if (!pending.scope && !pending.on_settled) removed.push_back(Take(callee, call));
      }
    }
    agent_.clock().Cancel(std::exchange(expiry_, {}));
    ExpireBy(next);
  }
  for (const auto& [result, error] : expired) result.Fail(error);
}

void Client::Stop() {
  std::vector<Calls> abandoned;
  {
    const std::lock_guard lock(mutex_);
    agent_.clock().Cancel(std::exchange(expiry_, {}));
    for (Callee& callee : callees_) {
      abandoned.push_back(std::exchange(callee.calls, {}));
      callee.urgent_calls = 0;
    }
  }
  for (Calls& calls : abandoned) {
    for (auto& [number, call] : calls) call.Settle(NotRunning(call.label));
  }
}

bool Client::IsGone(int rank) const {
  const std::lock_guard lock(mutex_);
  return callees_[rank].gone;
}

std::string Client::TransportTo(int rank) const {
  const std::lock_guard lock(mutex_);
  return callees_[rank].link ? callees_[rank].link->transport() : "";
}

size_t Client::pending_calls() const {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  for (const Callee& callee : callees_) count += callee.calls.size();
  return count;
}

}  // namespace weft::rpc
