#include "core/rpc/client.h"

#include <algorithm>
#include <optional>

#include "core/rpc/envelope.h"
#include "core/rpc/unsent.h"

namespace weft::rpc {
namespace {

// Each belongs to a thread that waits, so only a caller who abandons its calls gets this far.
constexpr size_t kMaxHeldCalls = 1 << 20;

absl::Status NotRunning(const std::string& label) {
  return Failure(Code::kFailedPrecondition,
                 "cannot make or finish the call of %s: this worker is not running", label);
}

absl::Status NotSent(const Peer& callee, const std::string& label, std::string_view why,
                     Code code = Code::kUnavailable) {
  return NotRun(code, absl::StrFormat("cannot reach worker \"%s\" (%s)", callee.name(), why),
                label);
}

absl::Status Lost(const Peer& callee, const std::string& label, std::string_view why) {
  return Failure(Code::kUnavailable, "lost worker \"%s\" (%s); %s may have run", callee.name(), why,
                 label);
}

absl::Status Overdue(const Peer& callee, const Pending& call) {
  return Failure(Code::kDeadlineExceeded, "worker \"%s\" did not answer %s within %s",
                 callee.name(), call.label, FormatDuration(call.timeout));
}

absl::Status Overloaded(Code code, const Line& line, const Pending& call) {
  return NotRun(
      code,
      absl::StrFormat("worker \"%s\" is overloaded: %d calls of %d bytes from this worker "
                      "await its answer, and max_queued_calls or max_queued_bytes allows "
                      "no more",
                      line.callee->name(), line.window().calls(), line.window().bytes()),
      call.label);
}

bool CarriesUserValues(MessageKind kind) {
  return kind == MessageKind::kCall || kind == MessageKind::kRemote || kind == MessageKind::kFetch;
}

// Whether a request leaves at once, rather than sharing a write with those that follow it.
bool MustHurry(Pace pace, const Pending& call, size_t calls_awaited) {
  // With so many threads waiting, one of them is about to poll, which sends what has gathered.
  constexpr size_t kCrowd = 8;
  if (pace == Pace::kNow) return !call.is_limited || calls_awaited < kCrowd;
  return pace == Pace::kWithOthers && calls_awaited == 0;
}

const DeviceMap* MapFor(const Request& request, const DevicePlan& own) {
  if (!CarriesUserValues(request.options.kind)) return nullptr;
  if (request.options.device_map) return request.options.device_map.get();
  return own.maps.empty() ? nullptr : own.MapTo(request.callee->name());
}

const char* FormOf(const CallOptions& options) {
  switch (options.kind) {
    case MessageKind::kCall:
      return options.pace == Pace::kNow ? "sync" : "async";
    case MessageKind::kRemote:
      return "remote";
    case MessageKind::kFetch:
      return "fetch";
    case MessageKind::kBackward:
      return "backward";
    case MessageKind::kStep:
      return "step";
    default:
      return "collective";
  }
}

// The event lasts until the call's future completes, and must have been recorded by then. So the
// call gets a promise of its own, which the caller's follows.
void BeginEvent(const Request& request, Pending& pending, const Peer& self) {
  pending.recorder = request.options.recorder;
  profile::Event event = pending.recorder->Begin(profile::Kind::kCall, pending.label);
  event.worker = self.name();
  event.peer = request.callee->name();
  event.form = FormOf(request.options);
  event.start = pending.started;
  pending.event = event.id;
  const Promise<Value> callers = std::exchange(pending.result, Promise<Value>());
  const Future<Value> own = pending.result.future();
  own.OnReady([recorder = pending.recorder, event](const Future<Value>& ended) mutable {
    event.failed = !ended.status().ok();
    recorder->End(std::move(event));
  });
  callers.Follow(own);
  callers.OnCancel([own] { own.Cancel(); });
}

}  // namespace

class Client::Replies final : public Link::Observer {
 public:
  // The client keeps `line` until OnClosed.
  Replies(Client& client, Line& line) : client_(client), line_(line) {}
  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    client_.OnReply(line_, envelope, attachments);
  }
  void OnClosed(const absl::Status& reason) override { client_.OnClosed(line_, reason); }

 private:
  Client& client_;
  Line& line_;
};

Client::Client(Agent& agent) : agent_(agent), devices_(agent.group().self()->member.devices) {}

void Client::Call(Request& request, Promise<Value> result) {
  const CallOptions& options = request.options;
  const bool is_notice = request.attempt > 0 || request.uncounted;
  const bool is_shown = !is_notice && IsShown(request.function, request.label);
  Pending pending{
      .work = request.uncounted ? nullptr : agent_.activity()->Begin(),
      .result = std::move(result),
      .scope = options.scope,
      .on_settled = std::move(request.on_settled),
      .label = std::string(request.label.empty() ? request.function : request.label),
      .timeout = options.timeout,
      .urgent = options.pace != Pace::kLazy && !request.uncounted,
      .is_notice = is_notice,
      .is_shown = is_shown,
      .is_limited = !is_notice && CarriesUserValues(options.kind),
      .to_count = is_shown && agent_.keeps_metrics,
  };
  const TimePoint inherited = options.parent ? options.parent->deadline() : kNever;
  if (is_shown || pending.timeout != kNoLimit || inherited != kNever) {
    const TimePoint now = pending.started = agent_.clock().Now();
    if (inherited != kNever) pending.timeout = std::min(pending.timeout, inherited - now);
    pending.deadline = DeadlineAfter(now, pending.timeout);
  }
  const Future<Value> callers = pending.result.future();
  try {
    if (is_shown && options.recorder && options.recorder->wanted()) {
      BeginEvent(request, pending, *agent_.group().self());
    }
    if (options.parent) {
      if (const absl::Status wanted = options.parent->Check(pending.started); !wanted.ok()) {
        Throw(NotRun(wanted.code(), Describe(wanted), pending.label));
      }
      options.parent->Adopt(*pending.result.future().state());
    }
    Send(request, pending, callers);
  } catch (...) {
    {
      const std::lock_guard lock(mutex_);
      pending.bytes = 0;
      if (pending.to_count) Count(pending, CountsOf(*request.callee), 0);
    }
    pending.SettleUnread(MarkNotRun(CurrentExceptionStatus()));
  }
}

void Client::Send(Request& request, Pending& pending, const Future<Value>& callers) {
  const CallOptions& options = request.options;
  const FaultInjector::Verdict fault =
      agent_.faults().Judge(options.kind, request.callee->id, pending.label, request.attempt);
  if (fault.fail) Throw(NotSent(*request.callee, pending.label, kInjectedFault));
  pending.loses_reply = fault.lose_reply;
  // Encoding runs other layers' hooks, so it cannot be under the lock that numbers the call.
  Encoder encoder(agent_.group(), request.callee, options.scope.get(), Encoder::Role::kRequest,
                  MapFor(request, devices_));
  Encode(request, pending, fault.delay, encoder);

  Lock lock(mutex_);
  Ref<Line> line(&Reach(request.callee, pending));
  const QueueLimits& limits = agent_.limits;
  if (pending.is_limited && !line->HasRoom(pending.bytes, limits, options.nested)) {
    const bool nested = options.nested || agent_.MustNotWait();
    if (nested ? !line->HasRoom(pending.bytes, limits, nested)
               : limits.refuse || line->held_calls() >= kMaxHeldCalls) {
      ++overloaded_;
      Throw(Overloaded(Code::kResourceExhausted, *line, pending));
    }
    if (!nested)
      return Hold(std::move(lock), line, pending, {encoder.Take(), fault.delay}, callers);
  }
  const bool hurry = MustHurry(options.pace, pending, line->urgent_calls);
  ExpireBy(pending.deadline);
  const Future<Value> own = pending.recorder ? pending.result.future() : Future<Value>();
  FutureCore* const result = (own.valid() ? own : callers).state().get();
  const uint64_t number = line->Add(std::move(pending), encoder.bytes());
  lock.unlock();

  if (fault.delay > Duration::zero()) {
    HeldRequest{encoder.Take(), fault.delay}.SendOn(line->link, agent_.clock());
  } else {
    encoder.SendOn(*line->link, hurry ? Urgency::kNow : Urgency::kSoon);
  }
  if (request.attempt > 0) return;
  // The callee still answers the call, which is what settles it.
  result->OnCancel(
      [line = std::move(line), number] { line->SendAbout(number, kCancellation, Urgency::kNow); });
}

void Client::Encode(const Request& request, Pending& pending, Duration delay, Encoder& encoder) {
  const CallOptions& options = request.options;
  if (pending.label.size() > kMaxNameBytes) {
    Throw(InvalidArgument("a function's name of %d bytes exceeds the limit of %d",
                          pending.label.size(), kMaxNameBytes));
  }
  if (options.scope) options.scope->OnCall(request.callee);
  const Duration left = pending.timeout;
  const RequestHeader header{
      .scoped = static_cast<bool>(options.scope),
      .mapped = encoder.map() != nullptr,
      .lazy = options.pace == Pace::kLazy,
      .uncounted = request.uncounted,
      .notice = pending.is_notice,
      .timeout = left == kNoLimit ? left : left - std::min(left, delay),
      .function = request.function,
      .label = request.label,
      .event = pending.event,
      .detail = pending.recorder ? pending.recorder->detail() : profile::Detail()};
  header.WriteTo(encoder.bytes());
  if (options.scope) options.scope->WriteTo(encoder.bytes());
  if (header.mapped) encoder.map()->WriteTo(encoder.bytes());
  const Snapshot::Scope snapshot(options.scope ? &options.scope->snapshot : Snapshot::Current());
  encoder.Write(request.arguments);
  pending.bytes = encoder.CheckedSize();
  pending.undo = encoder.TakeUndo();
}

void Client::Hold(Lock lock, const Ref<Line>& line, Pending& pending, HeldRequest request,
                  const Future<Value>& callers) {
  const Future<Value> result = pending.result.future();
  request.departure = agent_.departures().Expect(callers, agent_.NewPromise());
  Task cancel = [this, agent = agent_.weak_from_this(), line,
                 key = request.key = std::make_shared<uint64_t>()] {
    if (const auto alive = agent.lock()) CancelHeld(*line, *key);
  };
  pending.held = std::make_unique<HeldRequest>(std::move(request));
  ExpireBy(pending.deadline);
  line->Hold(std::move(pending));
  lock.unlock();
  result.state()->OnCancel(std::move(cancel));
}

void Client::CancelHeld(Line& line, const uint64_t& key) {
  Lock lock(mutex_);
  const auto call = line.calls.find(key);
  if (call == line.calls.end() || !call->second.held) {
    const uint64_t number = key;
    lock.unlock();
    if (Line::IsNumber(number)) line.SendAbout(number, kCancellation, Urgency::kNow);
    return;
  }
  Pending pending = line.Take(call);
  Count(pending, *line.counts, 0);
  lock.unlock();
  pending.SettleUnread(NotRun(Code::kCancelled, "it was cancelled", pending.label));
}

Line& Client::Reach(const PeerRef& callee, const Pending& pending) {
  if (agent_.stopped()) Throw(NotRunning(pending.label));
  if (callee->departed && !pending.is_notice) {
    Throw(NotSent(*callee, pending.label, "it has left the group"));
  }
  if (callee->gone()) Throw(NotSent(*callee, pending.label, callee->cause));
  if (const auto found = lines_.find(callee->id); found != lines_.end()) return *found->second;
  agent_.liveness().Watch(callee);
  auto line = MakeRef<Line>(callee, ++links_opened_, *agent_.group().self());
  line->counts = &CountsOf(*callee);
  line->link =
      agent_.network().Dial(callee->member.address, std::make_shared<Replies>(*this, *line));
  return *(lines_[callee->id] = std::move(line));
}

CallCounts& Client::CountsOf(const Peer& callee) {
  // They come and go under new names.
  return by_callee_.Of(callee.is_client() ? std::string_view("(clients)") : callee.name());
}

void Client::Count(Pending& pending, CallCounts& of_callee, size_t received) {
  if (!std::exchange(pending.to_count, false)) return;
  Clock& clock = agent_.clock();
  const Duration latency = (received > 0 ? clock.ArrivalTime() : clock.Now()) - pending.started;
  const size_t sent = pending.held ? 0 : pending.bytes;
  for (CallCounts* counts : {&of_callee, &by_function_.Of(pending.label)}) {
    Tally::Add(*counts, latency, /*failed=*/received == 0, sent, received);
  }
}

void Client::OnReply(Line& line, std::string_view envelope, Attachments& attachments) {
  // Its link is closing, which fails the calls.
  if (line.callee->gone()) return;
  line.callee->has_answered = true;
  ByteReader bytes(envelope);
  const ReplyHeader header = ReplyHeader::ReadFrom(bytes);
  if (!bytes.ok() || !Line::IsNumber(header.call)) {
    return line.link->Close(absl::DataLossError("a malformed reply arrived"));
  }
  // Dropping them ends their waits, once the reply has been dealt with.
  std::vector<Promise<Value>> waiters;
  std::vector<HeldRequest> released;
  std::optional<Pending> pending;
  {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(line.answered, true)) line.callee->dial_failure.clear();
    if (const auto call = line.calls.find(header.call); call != line.calls.end()) {
      pending.emplace(line.Take(call));
      const bool succeeded = header.status.ok() && !pending->loses_reply;
      Count(*pending, *line.counts, succeeded ? SizeOf(envelope, attachments) : 0);
    } else {
      line.OnLateReply(header.call);
      waiters = TakeWaitersIfNoneIsLate();
    }
    if (line.held_calls() > 0) released = line.Release(agent_.limits, agent_.clock());
  }
  for (HeldRequest& request : released) std::move(request).SendOn(line.link, agent_.clock());
  Deliver(line, header, bytes, attachments, pending ? &*pending : nullptr);
}

void Client::Deliver(Line& line, const ReplyHeader& header, ByteReader& bytes,
                     Attachments& attachments, Pending* pending) {
  const Peer& callee = *line.callee;
  if (header.unread) {
    std::string why(header.status.message());
    if (header.shunned) {
      why =
          "it has declared this worker dead, saying \"" + why + "\"; start a new worker to rejoin";
      agent_.liveness().Declare(line.callee, Fate::kEstranged, why);
    }
    line.SendAbout(header.call, kReceipt, Urgency::kSoon);
    if (pending) pending->SettleUnread(NotSent(callee, pending->label, why));
    return;
  }
  // A late reply is decoded too, so that the references in it are released.
  absl::StatusOr<Value> outcome = Value();
  try {
    if (header.status.ok()) {
      Decoder decoder(agent_.extensions().object_decoders, line.callee,
                      pending ? pending->scope.get() : nullptr, bytes, attachments);
      outcome = decoder.ReadValue();
      if (decoder.has_read_objects()) line.SendAbout(header.call, kReceipt, Urgency::kSoon);
      decoder.ExpectEnd();
    } else {
      outcome = header.status;
    }
    if (pending && pending->recorder && !header.profile.empty()) {
      UnpackProfile(header.profile, pending->started, *pending->recorder);
    }
  } catch (...) {
    outcome = CurrentExceptionStatus();
  }
  if (!pending) return;
  if (pending->loses_reply) {
    outcome = Lost(callee, pending->label, kInjectedFault);
  } else if (absl::IsDeadlineExceeded(header.status) && agent_.clock().Now() >= pending->deadline) {
    // The callee noticed before our timer did.
    outcome = Overdue(callee, *pending);
  }
  pending->Settle(std::move(outcome));
}

void Client::OnClosed(Line& line, const absl::Status& reason) {
  Lock lock(mutex_);
  const auto closed = lines_.extract(line.callee->id);
  std::vector<Pending> calls = line.TakeAll();
  for (Pending& call : calls) Count(call, *line.counts, 0);
  const std::vector<Promise<Value>> waiters = TakeWaitersIfNoneIsLate();
  lock.unlock();
  const std::string why(reason.message());
  // Trying again will not help with that one.
  const Code code = absl::IsUnauthenticated(reason) ? reason.code() : Code::kUnavailable;
  const bool opened = !line.link->transport().empty();
  Liveness& liveness = agent_.liveness();
  if (absl::IsNotFound(reason)) {
    liveness.Declare(line.callee, Fate::kExited, "it has exited");
  } else if (!opened) {
    line.callee->dial_failure = why;
    // Either this worker could not even try, or that one said that it has no room. Neither is
    // silence.
    line.callee->has_called |= absl::IsResourceExhausted(reason);
  } else if (!line.callee->gone() && !agent_.stopped() && !liveness.expects_exits()) {
    liveness.Doubt(line.callee);
    if (line.carries_values) Reconcile(line, calls, line.forgotten());
  }
  for (Pending& call : calls) {
    opened && !call.held ? call.Settle(Lost(*line.callee, call.label, why))
                         : call.SettleUnread(NotSent(*line.callee, call.label, why, code));
  }
}

void Client::Reconcile(const Line& line, std::vector<Pending>& calls,
                       std::vector<uint64_t> forgotten) {
  std::vector<uint64_t> unanswered = std::move(forgotten);
  std::map<uint64_t, std::vector<Task>> undo;
  for (Pending& call : calls) {
    if (call.held) continue;
    unanswered.push_back(call.number);
    if (!call.undo.empty()) undo[call.number] = std::move(call.undo);
  }
  std::ranges::sort(unanswered);
  const std::pair key(line.callee->id, line.epoch);
  std::unique_lock lock(mutex_);
  unreconciled_.insert(key);
  const uint32_t oldest = unreconciled_.lower_bound({key.first, 0})->second;
  lock.unlock();
  agent_.Notify(line.callee, kReconcile, MakeArguments(line.epoch, oldest, unanswered), Pace::kNow)
      .OnReady([this, key, undo = std::move(undo)](const Future<Value>& unread) mutable {
        {
          const std::lock_guard lock(mutex_);
          unreconciled_.erase(key);
        }
        if (!unread.status().ok() || unread.value().kind() != Value::Kind::kList) return;
        for (const Value& number : unread.value().items()) {
          if (number.kind() != Value::Kind::kInt) continue;
          for (Task& task : std::exchange(undo[number.ToInt()], {})) task();
        }
      });
}

std::vector<Promise<Value>> Client::TakeWaitersIfNoneIsLate() {
  const auto is_owed = [](const auto& entry) { return entry.second->is_owed_late_replies(); };
  if (awaiting_late_replies_.empty() || std::ranges::any_of(lines_, is_owed)) return {};
  return std::exchange(awaiting_late_replies_, {});
}

Future<Value> Client::WhenLateRepliesEnd() {
  Lock lock(mutex_);
  const Future<Value> ended = awaiting_late_replies_.emplace_back().future();
  const std::vector<Promise<Value>> waiters = TakeWaitersIfNoneIsLate();
  lock.unlock();
  return WhenAllEnd({ended});
}

void Client::ExpireBy(TimePoint deadline) {
  if (deadline >= expiry_.due) return;
  agent_.clock().Cancel(expiry_);
  expiry_ = agent_.clock().RunAt(deadline, [this] { ExpireCalls(); });
}

void Client::ExpireCalls() {
  const TimePoint now = agent_.clock().Now();
  std::vector<Pending> removed;
  std::vector<std::pair<Pending, absl::Status>> unsent;
  std::vector<std::pair<Promise<Value>, absl::Status>> expired;
  {
    const std::lock_guard lock(mutex_);
    TimePoint next = kNever;
    for (const auto& [id, line] : lines_) {
      std::vector<uint64_t> due;
      for (const auto& [number, pending] : line->calls) {
        pending.deadline <= now ? due.push_back(number)
                                : void(next = std::min(next, pending.deadline));
      }
      std::ranges::sort(due);
      for (const uint64_t number : due) {
        const auto call = line->calls.find(number);
        Pending& pending = call->second;
        Count(pending, *line->counts, 0);
        if (pending.held) {
          ++overloaded_;
          const absl::Status error = Overloaded(Code::kDeadlineExceeded, *line, pending);
          unsent.emplace_back(line->Take(call), error);
          continue;
        }
        expired.emplace_back(pending.result, Overdue(*line->callee, pending));
        pending.deadline = kNever;
        if (!pending.scope && !pending.on_settled && pending.undo.empty()) {
          removed.push_back(line->Forget(call));
        }
      }
    }
    agent_.clock().Cancel(std::exchange(expiry_, {}));
    ExpireBy(next);
  }
  for (const auto& [result, error] : expired) result.Fail(error);
  for (auto& [call, error] : unsent) call.SettleUnread(error);
}

void Client::Stop() {
  std::vector<Pending> abandoned;
  {
    const std::lock_guard lock(mutex_);
    agent_.clock().Cancel(std::exchange(expiry_, {}));
    for (const auto& [id, line] : lines_) {
      std::ranges::move(line->TakeAll(), std::back_inserter(abandoned));
    }
  }
  for (Pending& call : abandoned) {
    call.Settle(call.held ? MarkNotRun(NotRunning(call.label)) : NotRunning(call.label));
  }
}

std::shared_ptr<Link> Client::LinkTo(const Peer& callee) const {
  const std::lock_guard lock(mutex_);
  const auto found = lines_.find(callee.id);
  return found != lines_.end() ? found->second->link : nullptr;
}

std::vector<PeerRef> Client::Callees() const {
  const std::lock_guard lock(mutex_);
  std::vector<PeerRef> callees;
  callees.reserve(lines_.size());
  for (const auto& [id, line] : lines_) callees.push_back(line->callee);
  return callees;
}

std::vector<Future<Value>> Client::Settlements(const Peer* callee) {
  const std::lock_guard lock(mutex_);
  std::vector<Future<Value>> results;
  for (const auto& [id, line] : lines_) {
    if (callee != nullptr && callee->id != id) continue;
    for (auto& [number, call] : line->calls) {
      if (call.is_notice) continue;
      if (!call.settled) call.settled.emplace();
      results.push_back(call.settled->future());
    }
  }
  return results;
}

size_t Client::pending_calls() const {
  const std::lock_guard lock(mutex_);
  size_t count = 0;
  // Not call by call: a thread that polls this would keep the lock from the one that takes replies.
  for (const auto& [id, line] : lines_) count += line->working_calls;
  return count;
}

void Client::Report(Metrics& metrics) const {
  int64_t active = 0;
  int64_t held = 0;
  int64_t replies = 0;
  int64_t bytes = 0;
  std::vector<TimePoint> deadlines;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, line] : lines_) {
      replies += std::ssize(line->forgotten());
      bytes += line->window().bytes();
      for (const auto& [number, call] : line->calls) {
        if (!call.is_shown) continue;
        ++(call.held ? held : replies);
        active += !call.result.ready();
        if (call.deadline != kNever) deadlines.push_back(call.deadline);
      }
    }
    metrics.peers = by_callee_.ToTable();
    metrics.called = by_function_.ToTable();
    metrics.overloaded = overloaded_;
  }
  metrics.gauges.insert({{"client_calls", active},
                         {"held_calls", held},
                         {"pending_replies", replies},
                         {"queued_bytes", bytes},
                         {"calls_with_deadline", std::ssize(deadlines)},
                         {"deadlines", std::ssize(std::set(deadlines.begin(), deadlines.end()))}});
}

void Client::List(std::vector<Holding>& holdings) const {
  const std::lock_guard lock(mutex_);
  const TimePoint now = agent_.clock().Now();
  for (const auto& [id, line] : lines_) {
    for (const auto& [number, call] : line->calls) {
      if (!call.is_shown) continue;
      const char* const state = call.held ? "held" : call.result.ready() ? "abandoned" : "sent";
      holdings.push_back({"call", call.label, line->callee->name(), state, now - call.started});
    }
  }
}

}  // namespace weft::rpc
