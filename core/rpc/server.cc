#include "core/rpc/server.h"

#include <algorithm>

#include "core/function/make_function.h"
#include "core/rpc/envelope.h"

namespace weft::rpc {
namespace {

// A parameter has to wait for a step that is writing it, and a live value is copied first.
bool IsSlowToEncode(const Value& value, size_t& parts) {
  constexpr size_t kManyParts = 4096;
  if (++parts > kManyParts || value.depth() > kMaxNesting) return true;
  const auto is_slow = [&](const Value& part) { return IsSlowToEncode(part, parts); };
  switch (value.kind()) {
    case Value::Kind::kTensor:
      return value.ToTensor().storage()->tracked();
    case Value::Kind::kList:
    case Value::Kind::kTuple:
      return std::ranges::any_of(value.items(), is_slow);
    case Value::Kind::kDict:
      return std::ranges::any_of(value.entries(), is_slow, &std::pair<Value, Value>::second);
    case Value::Kind::kObject:
      return dynamic_cast<const LiveValue*>(&value.ToObject()) != nullptr;
    default:
      return false;
  }
}

}  // namespace

// A request, from its arrival to its reply. The order matters: the work ends after whatever the
// arguments and the scope start as they go, and before the session lets go of the agent.
struct Server::Call {
  ~Call();

  std::shared_ptr<Session> session;
  Activity::Work work;
  // Held apart from the context, which a handler may change.
  Ref<ServedCall> served;
  uint64_t number = 0;
  bool lazy = false;
  size_t bytes_received = 0;
  // 0 unless it has been answered with a value.
  size_t bytes_sent = 0;
  CallContext context;
  Arguments arguments;
  // For its reply. Null if it came without a map.
  std::unique_ptr<const DeviceMap> inverse_map;
  // Of its serving, until that ends, if it is being profiled.
  std::unique_ptr<profile::Event> event;

  // Returns what the caller asked to be told of it.
  std::string EndProfile(bool failed) try {
    const std::unique_ptr<profile::Event> ended = std::move(event);
    profile::Recorder& recorder = *served->recorder;
    ended->failed = failed;
    ended->duration = recorder.Now() - ended->start;
    recorder.Add(*ended);
    return ended->call != 0 ? PackProfile(*ended, recorder.Close()) : "";
  } catch (const std::bad_alloc&) {
    return "";
  }
  const std::string& function() const { return served->function; }
  Scope* scope() const { return static_cast<Scope*>(context.scope.get()); }
};

// The requests on one link. It keeps the agent alive, since a handler may answer at any time.
class Server::Session final : public Link::Observer, public std::enable_shared_from_this<Session> {
 public:
  Session(Server& server, std::shared_ptr<Link> link)
      : server_(server), agent_(server.agent_.shared_from_this()), link_(std::move(link)) {}

  ~Session() override {
    const std::lock_guard lock(server_.mutex_);
    server_.sessions_.erase(serial_);
  }

  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    const Trailer trailer = Trailer::TakeFrom(envelope);
    const size_t size = SizeOf(envelope, attachments);
    ByteReader bytes(envelope);
    const bool is_request = envelope != kCancellation && envelope != kReceipt;
    const RequestHeader header = is_request ? RequestHeader::ReadFrom(bytes) : RequestHeader();
    if (trailer.call == 0 || !bytes.ok() || (!caller_ && !Identify(trailer))) {
      Close(absl::DataLossError("a malformed or stale request arrived"));
    }
    if (closed_) return;
    if (caller_->gone()) return is_request ? Shun(trailer.call) : void();
    caller_->has_called = true;
    if (envelope == kCancellation) return ledger->Cancel(trailer.call);
    if (envelope == kReceipt) return ledger->TakeReceipt(trailer.call);
    if (!header.notice && !std::exchange(carries_values_, true)) {
      server_.ledgers_[caller_->id][trailer.epoch] = ledger;
    }

    std::unique_ptr<Call> call = Open(header, trailer.call);
    call->bytes_received = size;
    if (!header.notice && IsRefused()) return Refuse(trailer.call);
    // Each refused call may be followed by notices, which must not keep the group from ending
    // either.
    const bool unwelcome = caller_->is_client() && agent_->refusal() == Refusal::kClients;
    if (!header.uncounted && !unwelcome) call->work = agent_->activity()->Begin();
    std::vector<Future<Value>> prerequisites;
    try {
      const Agent::Extensions& extensions = agent_->extensions();
      if (header.scoped) call->context.scope = extensions.enter_scope(bytes);
      if (header.mapped) {
        call->inverse_map = std::make_unique<DeviceMap>(DeviceMap::ReadFrom(bytes).Inverse());
        call->served->stream = device::NextStream();
      }
      Decoder decoder(extensions.object_decoders, caller_, call->scope(), bytes, attachments);
      call->arguments = decoder.ReadArguments();
      decoder.ExpectEnd();
      prerequisites = std::move(decoder.prerequisites());
    } catch (...) {
      Reply(*call, CurrentExceptionStatus());
      return;
    }
    if (prerequisites.empty()) {
      Dispatch(std::move(call));
      return;
    }
    AllOf(prerequisites).OnReady([this, call = std::move(call)](const Future<Done>&) mutable {
      Dispatch(std::move(call));
    });
  }

  void OnClosed(const absl::Status&) override {
    closed_ = true;
    ledger->CancelAll();
    if (caller_ && !agent_->liveness().expects_exits()) agent_->liveness().Doubt(caller_);
  }

  void Close(absl::Status reason) {
    if (!closed_.exchange(true)) link_->Close(std::move(reason));
  }

  // Null once the link has closed.
  PeerRef caller() const { return closed_ ? nullptr : caller_; }

  Server& server() const { return server_; }

  const std::shared_ptr<Ledger> ledger = std::make_shared<Ledger>();

 private:
  // Once a caller has given up on a link and dialled again, nothing more may come from the old
  // one: the caller has counted its calls as settled.
  bool Identify(const Trailer& trailer) {
    ByteReader introduction(trailer.introduction);
    PeerRef caller = agent_->group().Read(introduction);
    if (!caller || trailer.epoch <= caller->accepted_epoch) return false;
    caller->accepted_epoch = trailer.epoch;
    if (const auto older = std::exchange(caller->accepted_session, weak_from_this()).lock()) {
      static_cast<Session*>(older.get())
          ->Close(absl::AbortedError("the caller has opened a newer link"));
    }
    agent_->liveness().Watch(caller);
    caller_ = std::move(caller);
    const std::lock_guard lock(server_.mutex_);
    serial_ = ++server_.sessions_begun_;
    server_.sessions_.emplace(serial_, weak_from_this());
    return true;
  }

  std::unique_ptr<Call> Open(const RequestHeader& header, uint64_t number) {
    auto call = std::make_unique<Call>();
    const bool is_shown = !header.notice && IsShown(header.function, header.label);
    const TimePoint now =
        is_shown || header.timeout != kNoLimit ? agent_->clock().ArrivalTime() : TimePoint();
    call->served = MakeRef<ServedCall>(caller_, DeadlineAfter(now, header.timeout));
    ServedCall& served = *call->served;
    served.function = header.function;
    served.label = header.label;
    served.is_shown = is_shown;
    served.arrived = now;
    if (is_shown && (header.event != 0 || !agent_->serving_profiles().empty())) {
      BeginProfile(header, *call);
    }
    call->session = shared_from_this();
    call->number = number;
    call->lazy = header.lazy;
    call->context = {.host = server_.host_, .call = call->served};
    if (ledger->Open(number, *call->served)) call->served->Cancel();
    return call;
  }

  void BeginProfile(const RequestHeader& header, Call& call) const {
    Ref<profile::Recorder>& recorder = call.served->recorder;
    recorder = agent_->NewRecorder(header.detail, agent_->serving_profiles().All());
    // It then only passes events on.
    if (header.event == 0) recorder->Close();
    call.event = std::make_unique<profile::Event>(
        recorder->Begin(profile::Kind::kServe, call.served->name()));
    call.event->peer = caller_->name();
    call.event->call = header.event;
  }

  bool IsRefused() const {
    const Refusal refusal = agent_->refusal();
    return refusal != Refusal::kNobody && caller_->id != agent_->group().own_id() &&
           (refusal == Refusal::kEveryoneElse || caller_->is_client());
  }

  void Refuse(uint64_t number) {
    ledger->AwaitReceiptOfRefusal(number);
    Send({number, absl::UnavailableError("it is shutting down"), /*unread=*/true});
  }

  void Shun(uint64_t number) {
    Send({number, absl::UnavailableError(caller_->cause), /*unread=*/true, /*shunned=*/true});
  }

  void Send(const ReplyHeader& header) {
    ByteWriter bytes;
    header.WriteTo(bytes);
    link_->Send(bytes.view(), {}, Urgency::kNow);
  }

  void Dispatch(std::unique_ptr<Call> call) {
    if (closed_ || agent_->stopped()) return;
    const Registry& control = agent_->extensions().control_functions;
    if (call->function().starts_with("weft::") && control.Contains(call->function())) {
      auto result = control.Call(call->function(), call->context, std::move(call->arguments));
      FinishControl(std::move(call), result);
      return;
    }
    queued_.fetch_add(1, std::memory_order_relaxed);
    agent_->activity()->uncounted().Post([this, call = std::move(call)]() mutable {
      queued_.fetch_sub(1, std::memory_order_relaxed);
      auto result = agent_->Invoke(call->function(), call->context, std::move(call->arguments));
      Finish(std::move(call), result);
    });
  }

  // This may be the thread that reads the network, and so may the one that completes the future.
  void FinishControl(std::unique_ptr<Call> call, const absl::StatusOr<Value>& result) {
    if (!result.ok() || result->kind() != Value::Kind::kFuture) return Reply(*call, result);
    result->ToFuture().OnReady([this, call = std::move(call)](const Future<Value>& done) mutable {
      if (!done.status().ok()) return Reply(*call, done.status());
      if (size_t parts = 0; !IsSlowToEncode(done.value(), parts)) return Reply(*call, done.value());
      agent_->activity()->Post(
          [this, call = std::move(call), done] { Reply(*call, done.value()); });
    });
  }

  void Finish(std::unique_ptr<Call> call, const absl::StatusOr<Value>& result) {
    if (!result.ok() || result->kind() != Value::Kind::kFuture) {
      Reply(*call, result);
      return;
    }
    result->ToFuture().OnReady([this, call = std::move(call)](const Future<Value>& done) {
      done.status().ok() ? Reply(*call, done.value()) : Reply(*call, done.status());
    });
  }

  void Reply(Call& call, const absl::StatusOr<Value>& result) {
    call.event ? Reply(call, result, call.EndProfile(!result.ok())) : Reply(call, result, {});
  }

  void Reply(Call& call, const absl::StatusOr<Value>& result, std::string_view profile) {
    // Encoding for nobody would leave references that nobody releases.
    if (closed_ || agent_->stopped()) return;
    Encoder encoder(agent_->group(), caller_, call.scope(), Encoder::Role::kReply,
                    call.inverse_map.get());
    if (result.ok()) {
      try {
        const Snapshot::Scope snapshot(SnapshotOf(call.context));
        const StreamScope stream(call.served->stream);
        ReplyHeader{.call = call.number, .profile = profile}.WriteTo(encoder.bytes());
        encoder.Write(*result);
        call.bytes_sent = encoder.CheckedSize();
      } catch (...) {
        Reply(call, CurrentExceptionStatus(), {});
        return;
      }
    } else {
      ReplyHeader{.call = call.number,
                  .status = agent_->WithOwnOrigin(result.status(), call.function()),
                  .profile = profile}
          .WriteTo(encoder.bytes());
    }
    // Before the caller can ask for a step, which would have to leave what is pinned alone.
    call.served->snapshot.Close();
    std::vector<Task> undo = encoder.TakeUndo();
    if (!undo.empty() && !ledger->AwaitReceipt(call.number, std::move(undo))) return;
    const bool more_to_come = call.lazy || queued_.load(std::memory_order_relaxed) > 0;
    encoder.SendOn(*link_, more_to_come ? Urgency::kSoon : Urgency::kNow);
  }

  Server& server_;
  const std::shared_ptr<Agent> agent_;
  const std::shared_ptr<Link> link_;
  // Set by the first message, before any other thread knows of the session.
  PeerRef caller_;
  uint64_t serial_ = 0;
  bool carries_values_ = false;
  std::atomic<bool> closed_{false};
  // Requests that wait for a thread.
  std::atomic<int> queued_{0};
};

Server::Call::~Call() {
  if (!session) return;
  session->server().Count(*this);
  session->ledger->Close(number);
  served->End();
  if (!served->snapshot.closed()) served->snapshot.Close();
}

Server::Server(Agent& agent, CallHost* host) : agent_(agent), host_(host) {
  agent.extensions().control_functions.Add(
      MakeFunction(kReconcile, [this](CallContext& context, uint32_t epoch, uint32_t oldest,
                                      const std::vector<uint64_t>& unanswered) {
        auto& ledgers = ledgers_[ServedCall::Of(context)->caller->id];
        ledgers.erase(ledgers.begin(), ledgers.lower_bound(oldest));
        const auto found = ledgers.find(epoch);
        return found != ledgers.end() ? found->second->Reconcile(unanswered) : unanswered;
      }));
}

void Server::Fence(const Peer& peer, const absl::Status& reason) {
  if (const auto session = peer.accepted_session.lock()) {
    static_cast<Session*>(session.get())->Close(reason);
  }
  // Sealed, so that a handler that is just answering leaves nothing counted for the dead.
  for (const auto& [epoch, ledger] : ledgers_[peer.id]) ledger->Reconcile({});
  ledgers_.erase(peer.id);
}

std::shared_ptr<Link::Observer> Server::Accept(std::shared_ptr<Link> link) {
  return std::make_shared<Session>(*this, std::move(link));
}

std::vector<std::shared_ptr<Server::Session>> Server::Sessions() {
  std::vector<std::shared_ptr<Session>> sessions;
  const std::lock_guard lock(mutex_);
  sessions.reserve(sessions_.size());
  for (const auto& [serial, weak] : sessions_) {
    if (auto session = weak.lock()) sessions.push_back(std::move(session));
  }
  return sessions;
}

void Server::CancelAll() {
  for (const std::shared_ptr<Session>& session : Sessions()) session->ledger->CancelAll();
}

void Server::Count(const Call& call) {
  const ServedCall& served = *call.served;
  if (!served.is_shown || !agent_.keeps_metrics) return;
  const Duration latency = agent_.clock().Now() - served.arrived;
  const std::lock_guard lock(mutex_);
  Tally::Add(by_function_.Of(served.name()), latency, /*failed=*/call.bytes_sent == 0,
             call.bytes_sent, call.bytes_received);
  if (served.stage != ServedCall::Stage::kWaiting) handler_wait_.Add(served.waited);
}

std::vector<Ref<ServedCall>> Server::ShownCalls() {
  std::vector<Ref<ServedCall>> calls;
  for (const std::shared_ptr<Session>& session : Sessions()) {
    for (Ref<ServedCall>& call : session->ledger->OpenCalls()) {
      if (call->is_shown) calls.push_back(std::move(call));
    }
  }
  return calls;
}

void Server::Report(Metrics& metrics) {
  const std::vector<Ref<ServedCall>> calls = ShownCalls();
  metrics.gauges["server_calls"] = std::ssize(calls);
  metrics.gauges["async_server_calls"] = std::ranges::count_if(
      calls, [](const auto& call) { return call->stage == ServedCall::Stage::kAsynchronous; });
  const std::lock_guard lock(mutex_);
  metrics.served = by_function_.ToTable();
  metrics.handler_wait = handler_wait_;
}

void Server::List(std::vector<Holding>& holdings) {
  constexpr const char* kStages[] = {"waiting", "running", "async"};
  const std::vector<Ref<ServedCall>> calls = ShownCalls();
  const TimePoint now = agent_.clock().Now();
  for (const Ref<ServedCall>& call : calls) {
    holdings.push_back({"request", call->name(), call->caller->name(),
                        kStages[static_cast<int>(call->stage.load())], now - call->arrived});
  }
}

void Server::AppendCallers(std::vector<PeerRef>& peers) {
  for (const std::shared_ptr<Session>& session : Sessions()) {
    if (PeerRef caller = session->caller()) peers.push_back(std::move(caller));
  }
}

}  // namespace weft::rpc
