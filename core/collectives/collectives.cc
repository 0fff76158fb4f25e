#include "core/collectives/collectives.h"

#include <algorithm>

#include "core/collectives/exchange.h"
#include "core/collectives/leader.h"
#include "core/function/make_function.h"

namespace weft::collectives {
namespace {

using Peers = std::vector<rpc::PeerRef>;

std::vector<WorkerInfo> InfosOf(const Peers& members) {
  std::vector<WorkerInfo> infos;
  infos.reserve(members.size());
  for (const rpc::PeerRef& member : members) infos.push_back(member->info());
  return infos;
}

Peers InRankOrder(Peers members, const rpc::Membership& group) {
  if (members.empty()) members = group.members();
  std::ranges::sort(members, {}, [](const rpc::PeerRef& peer) { return peer->member.rank; });
  members.erase(std::unique(members.begin(), members.end()), members.end());
  if (group.self()->is_client() || members.empty() || members.front()->is_client()) {
    Throw(absl::FailedPreconditionError("a client takes no part in a collective"));
  }
  return members;
}

int PositionOf(const rpc::PeerRef& peer, const Peers& members) {
  const auto found = std::ranges::find(members, peer);
  if (found != members.end()) return static_cast<int>(found - members.begin());
  Throw(InvalidArgument("worker \"%s\" is not among the members of the collective: %s",
                        peer->name(), ListMembers(InfosOf(members))));
}

int64_t HashOf(const Peers& members, std::string_view tag) {
  std::string text;
  for (const rpc::PeerRef& member : members) text += std::to_string(member->id) + " ";
  return static_cast<int64_t>(rpc::IdOf(text.append("/").append(tag)));
}

// Describes the request's tensor in `operation`, and returns its elements if it is dense.
Tensor TakeInput(const Request& request, Operation& operation) {
  if (request.kind == Kind::kValues || request.input.is_none()) return {};
  const Tensor& tensor = request.input.ToTensor();
  if ((operation.sparse = tensor.is_sparse())) return {};
  operation.dtype = tensor.dtype();
  operation.shape.assign(tensor.shape().begin(), tensor.shape().end());
  const Ref<rpc::Scope>& scope = request.options.scope;
  const Snapshot::Scope snapshot(scope ? &scope->snapshot : Snapshot::Current());
  return Frozen(tensor).Dense();
}

Duration TimeToAsk(TimePoint deadline, TimePoint now) {
  return deadline == kNever ? kNoLimit : std::max(deadline - now, Duration::zero()) + kTimeToHear;
}

}  // namespace

// From joining a collective whose tensors are large, or may be, to the leader's verdict on it.
class Collectives::Participation : public std::enable_shared_from_this<Participation> {
 public:
  Participation(std::shared_ptr<Collectives> owner, RoundKey key, rpc::PeerRef leader, Kind kind,
                std::shared_ptr<Exchange> exchange)
      : owner_(std::move(owner)),
        agent_(*owner_->agent_),
        key_(std::move(key)),
        leader_(std::move(leader)),
        kind_(kind),
        exchange_(std::move(exchange)),
        result_(agent_.NewPromise()) {
    const std::lock_guard lock(owner_->mutex_);
    owner_->exchanges_[key_] = exchange_;
  }

  Future<Value> Join(rpc::Request request) {
    const Promise<Done> settled;
    join_settled_ = settled.future();
    request.on_settled = [settled](const absl::Status&) { settled.Set({}); };
    const Future<Value> joined = agent_.Call(std::move(request));
    result_.OnCancel([joined, weak = weak_from_this()] {
      joined.Cancel();
      if (const auto self = weak.lock()) self->GiveUp();
    });
    joined.OnReady([self = shared_from_this()](const Future<Value>& answer) {
      try {
        self->OnJoined(answer);
      } catch (...) {
        self->result_.Fail(CurrentExceptionStatus());
        self->GiveUp();
      }
    });
    return result_.future();
  }

 private:
  void OnJoined(const Future<Value>& answer) {
    // What has an origin is the leader's verdict. After any other failure the rest may go ahead.
    const bool failed_here = !answer.status().ok() && OriginOf(answer.status()).worker.empty();
    if (failed_here) Throw(answer.status());
    if (!answer.status().ok() || answer.value().kind() == Value::Kind::kTensor) {
      return Finish(answer);
    }
    const auto [agreed, left] = answer.value().As<std::tuple<Value, int64_t>>();
    const TimePoint deadline =
        DeadlineAfter(agent_.clock().Now(), Duration(std::max<int64_t>(left, 0)));
    exchange_->Start(Operation::From(agreed), deadline);
    exchange_->outcome().OnReady([self = shared_from_this(), deadline](const Future<Value>& own) {
      if (self->gave_up_) return;
      self->Report(own.status(), TimeToAsk(deadline, self->agent_.clock().Now()))
          .OnReady([self, own](const Future<Value>& verdict) {
            self->Finish(verdict.status().ok() ? own : verdict);
          });
    });
  }

  void GiveUp() {
    if (gave_up_.exchange(true)) return;
    const absl::Status why = absl::CancelledError("it was given up");
    // The leader would ignore a report that overtook the request to join.
    join_settled_.OnReady(
        [self = shared_from_this(), why](const Future<Done>&) { self->Report(why, kTimeToHear); });
    Release(why);
  }

  Future<Value> Report(const absl::Status& outcome, Duration timeout) {
    return agent_.Call(
        {.callee = leader_,
         .function = kReport,
         .arguments = MakeArguments(key_.first, key_.second, outcome.raw_code(),
                                    std::string(outcome.message()), exchange_->failed_source()),
         .options = {.timeout = timeout, .kind = rpc::MessageKind::kOther},
         .label = KindName(kind_)});
  }

  void Finish(const Future<Value>& outcome) {
    Release(absl::CancelledError("it has ended"));
    result_.Follow(outcome);
  }

  void Release(const absl::Status& why) {
    exchange_->Fail(why);
    const std::lock_guard lock(owner_->mutex_);
    owner_->exchanges_.erase(key_);
  }

  const std::shared_ptr<Collectives> owner_;
  rpc::Agent& agent_;
  const RoundKey key_;
  const rpc::PeerRef leader_;
  const Kind kind_;
  const std::shared_ptr<Exchange> exchange_;
  const Promise<Value> result_;
  Future<Done> join_settled_;
  std::atomic<bool> gave_up_{false};
};

Collectives::Collectives(const std::shared_ptr<rpc::Agent>& agent)
    : agent_(agent), leader_(std::make_shared<Leader>(agent)) {
  agent->extensions().control_functions.Add(
      MakeFunction(kFetch, [this](int64_t team, int64_t number, int64_t piece) {
        const std::lock_guard lock(mutex_);
        const auto found = exchanges_.find({team, number});
        if (found == exchanges_.end()) Throw(absl::AbortedError("a member has given up"));
        return found->second->Serve(piece);
      }));
}

size_t Collectives::open_rounds() const {
  const size_t led = leader_->open_rounds();
  const std::lock_guard lock(mutex_);
  return led + exchanges_.size();
}

Future<Value> Collectives::Run(Request request) {
  const rpc::Membership& group = agent_->group();
  // The members of a whole static group go without saying.
  const bool implied = request.members.empty() && !group.is_dynamic();
  const Peers members = InRankOrder(std::move(request.members), group);
  const int position = PositionOf(group.self(), members);
  Operation operation{request.kind, request.op,
                      request.root ? PositionOf(request.root, members) : 0};
  Tensor input = TakeInput(request, operation);
  const bool only_receives = request.kind == Kind::kBroadcast && position != operation.root;
  const bool is_small = input.defined() && operation.IsSmall(static_cast<int>(members.size()));
  const bool may_exchange = input.defined() ? !is_small : only_receives;
  if (request.kind != Kind::kValues) request.input = is_small && !only_receives ? input : Value();

  RoundKey key{HashOf(members, request.tag), 0};
  {
    const std::lock_guard lock(mutex_);
    key.second = ++rounds_begun_[key.first];
  }
  // The others may ask for pieces before this member hears that all have joined.
  const auto participation =
      may_exchange
          ? std::make_shared<Participation>(
                shared_from_this(), key, members.front(), request.kind,
                std::make_shared<Exchange>(agent_, key, members, position, std::move(input)))
          : nullptr;

  const Ref<rpc::Cancellation> parent = request.options.parent;
  const TimePoint now = agent_->clock().Now();
  const TimePoint deadline =
      std::min(DeadlineAfter(now, request.options.timeout), parent ? parent->deadline() : kNever);
  rpc::Request join{
      .callee = members.front(),
      .function = kJoin,
      .arguments =
          MakeArguments(key.first, key.second, implied ? Value() : ToValue(InfosOf(members)),
                        (deadline == kNever ? kNoLimit : deadline - now).count(),
                        operation.ToValue(), std::move(request.input)),
      .options = {.timeout = TimeToAsk(deadline, now), .kind = rpc::MessageKind::kOther},
      .label = KindName(request.kind)};
  Future<Value> result =
      participation ? participation->Join(std::move(join)) : agent_->Call(std::move(join));
  if (parent) parent->Adopt(*result.state());
  return result;
}

}  // namespace weft::collectives
