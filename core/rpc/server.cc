#include "core/rpc/server.h"

#include "core/rpc/envelope.h"

namespace weft::rpc {

// A request, from its arrival to its reply. The order matters: the work ends after whatever the
// arguments and the scope start as they go, and before the session lets go of the agent.
struct Server::Call {
  std::shared_ptr<Session> session;
  Activity::Work work;
  uint64_t number = 0;
  bool lazy = false;
  std::string function;
  CallContext context;
  Arguments arguments;

  Scope* scope() const { return static_cast<Scope*>(context.scope.get()); }
};

// The requests on one link. It keeps the agent alive, since a handler may answer at any time.
class Server::Session final : public Link::Observer, public std::enable_shared_from_this<Session> {
 public:
  Session(Server& server, std::shared_ptr<Link> link)
      : server_(server), agent_(server.agent_.shared_from_this()), link_(std::move(link)) {}

  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    const CallNumber number = CallNumber::TakeFrom(envelope);
    ByteReader bytes(envelope);
    const RequestHeader header = RequestHeader::ReadFrom(bytes);
    if (number.call == 0 || !bytes.ok() || !Identify(header.caller, number.epoch)) {
      Close(absl::DataLossError("a malformed or stale request arrived"));
    }
    if (closed_) return;

    auto call = std::make_unique<Call>();
    call->session = shared_from_this();
    if (!header.uncounted) call->work = agent_->activity()->Begin();
    call->number = number.call;
    call->lazy = header.lazy;
    call->function = header.function;
    call->context = {.host = server_.host_, .caller = caller_};
    std::vector<Future<Value>> prerequisites;
    try {
      const Agent::Extensions& extensions = agent_->extensions();
      if (header.scope != 0) call->context.scope = extensions.enter_scope(header.scope);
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

  void OnClosed(const absl::Status&) override { closed_ = true; }

 private:
  // Once a caller has given up on a link and dialled again, nothing more may come from the old
  // one: the caller has counted its calls as settled.
  bool Identify(uint64_t caller, uint64_t epoch) {
    if (caller_ >= 0) return caller == static_cast<uint64_t>(caller_);
    if (caller >= server_.latest_.size() || epoch <= server_.latest_[caller].epoch) return false;
    const Latest older = std::exchange(server_.latest_[caller], {epoch, weak_from_this()});
    if (const auto session = older.session.lock()) {
      session->Close(absl::AbortedError("the caller has opened a newer link"));
    }
    caller_ = static_cast<int>(caller);
    return true;
  }

  void Close(absl::Status reason) {
    if (!closed_.exchange(true)) link_->Close(std::move(reason));
  }

  void Dispatch(std::unique_ptr<Call> call) {
    if (closed_ || agent_->stopped()) return;
    const Registry& control = agent_->extensions().control_functions;
    if (call->function.starts_with("weft::") && control.Contains(call->function)) {
      auto result = control.Call(call->function, call->context, std::move(call->arguments));
      Finish(std::move(call), result);
      return;
    }
    queued_.fetch_add(1, std::memory_order_relaxed);
    agent_->activity()->uncounted().Post([this, call = std::move(call)]() mutable {
      queued_.fetch_sub(1, std::memory_order_relaxed);
      auto result = agent_->Invoke(call->function, call->context, std::move(call->arguments));
      Finish(std::move(call), result);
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

  void Reply(const Call& call, const absl::StatusOr<Value>& result) {
    // Encoding for nobody would leave references that nobody releases.
    if (closed_ || agent_->stopped()) return;
    const Membership& group = agent_->group();
    Encoder encoder(group, caller_, call.scope(), Encoder::Role::kReply);
    if (result.ok()) {
      try {
        ReplyHeader{.call = call.number}.WriteTo(encoder.bytes());
        encoder.Write(*result);
        encoder.CheckSize();
      } catch (...) {
        Reply(call, CurrentExceptionStatus());
        return;
      }
    } else {
      const Origin here{group.name(group.own_rank()), call.function};
      ReplyHeader{call.number, WithOrigin(result.status(), here)}.WriteTo(encoder.bytes());
    }
    const bool more_to_come = call.lazy || queued_.load(std::memory_order_relaxed) > 0;
    encoder.SendOn(*link_, more_to_come ? Urgency::kSoon : Urgency::kNow);
  }

  Server& server_;
  const std::shared_ptr<Agent> agent_;
  const std::shared_ptr<Link> link_;
  int caller_ = -1;
  std::atomic<bool> closed_{false};
  // Requests that wait for a thread.
  std::atomic<int> queued_{0};
};

Server::Server(Agent& agent, CallHost* host)
    : agent_(agent), host_(host), latest_(agent.group().size()) {}

std::shared_ptr<Link::Observer> Server::Accept(std::shared_ptr<Link> link) {
  return std::make_shared<Session>(*this, std::move(link));
}

}  // namespace weft::rpc
