#include "core/dist/backward.h"

#include <map>

#include "core/base/mailbox.h"
#include "core/dist/received.h"
#include "core/function/make_function.h"

namespace weft::dist {
namespace {

constexpr char kCount[] = "weft::backward.count";
constexpr char kDeliver[] = "weft::backward.deliver";
constexpr int kNoCaller = -1;

using Boundaries = std::vector<autograd::Node*>;

const Received& AsReceived(const autograd::Node& boundary, const PassState& pass) {
  const auto& received = static_cast<const Received&>(boundary);
  if (received.pass != pass.id()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the backward of pass %d reached a tensor that arrived in pass %d; Detach it",
                  pass.id(), received.pass));
  }
  return received;
}

// An edge that is named again still gets only one gradient.
void CountSent(PassState& pass, LocalBackward& backward, EdgeId edge, Boundaries& boundaries) {
  const std::lock_guard lock(backward.counting);
  if (backward.counted.insert(edge).second) {
    backward.engine.Count(pass.FindSent(edge).edge, boundaries);
  }
}

// What one call, or the root, contributes to a wave. Each nested call holds a reference, so the
// destructor runs when all have been answered.
//
// On the wire, a count is a list of edges, and a delivery alternates edges and their gradients.
class Wave final : public RefCounted {
 public:
  enum class Phase : uint8_t { kCount, kDeliver };
  using ByRank = std::map<int, Value::Items>;

  struct Setting {
    Ref<PassState> pass;
    std::shared_ptr<LocalBackward> backward;
    int caller;
    // Where to go on once a nested call has been answered.
    Ref<Executor> executor;
    Duration timeout;
  };

  // What one visit to the engine has for other workers.
  class Outbox final : public autograd::Engine::Sink {
   public:
    explicit Outbox(PassState& pass) : pass_(pass) {}

    void AddEdges(const Boundaries& boundaries) {
      for (const autograd::Node* boundary : boundaries) AddEdge(*boundary);
    }
    bool OnLeaf(const Tensor& leaf, Tensor gradient) override {
      pass_.AddGradient(leaf, std::move(gradient));
      return true;
    }
    void OnBoundary(autograd::Node& boundary, Tensor gradient) override {
      AddEdge(boundary).emplace_back(std::move(gradient));
    }

    ByRank items;

   private:
    Value::Items& AddEdge(const autograd::Node& boundary) {
      const Received& received = AsReceived(boundary, pass_);
      Value::Items& list = items[received.sender];
      list.emplace_back(received.edge);
      return list;
    }

    PassState& pass_;
  };

  Wave(Phase phase, Setting setting, ByRank to_announce = {})
      : phase_(phase), setting_(std::move(setting)), to_announce_(std::move(to_announce)) {}

  ~Wave() override {
    if (!error_.ok()) {
      answer_.Fail(error_);
      return;
    }
    if (phase_ == Phase::kDeliver && setting_.backward->engine.finished()) {
      setting_.pass->EndBackward(setting_.backward->id);
    }
    answer_.Set(Value::List(std::move(for_caller_)));
  }

  Future<Value> answer() const { return answer_.future(); }

  // Calls `visit(outbox)`, then sends on what that left there.
  template <class Visit>
  void Advance(Visit visit) {
    try {
      const ThreadBudget::Scope budget(setting_.pass->agent().thread_budget());
      Outbox outbox(*setting_.pass);
      visit(outbox);
      for (auto& [rank, items] : outbox.items) Send(rank, std::move(items));
    } catch (...) {
      Record(CurrentExceptionStatus());
    }
  }

  // Takes what another worker sent, in a request or in an answer.
  void Absorb(const Value& message) {
    Advance([&](Outbox& outbox) {
      phase_ == Phase::kCount ? Count(message.items(), outbox) : Deliver(message.items(), outbox);
    });
  }

 private:
  void Count(const Value::Items& edges, Outbox& outbox) {
    Boundaries boundaries;
    for (const Value& edge : edges) {
      CountSent(*setting_.pass, *setting_.backward, edge.ToInt(), boundaries);
    }
    outbox.AddEdges(boundaries);
  }

  void Deliver(const Value::Items& items, Outbox& outbox) {
    if (items.size() % 2 != 0) Throw(absl::DataLossError("a malformed list of gradients arrived"));
    for (size_t i = 0; i < items.size(); i += 2) {
      const PassState::Sent sent = setting_.pass->FindSent(items[i].ToInt());
      Tensor gradient = items[i + 1].is_none() ? Tensor() : items[i + 1].ToTensor();
      if (gradient.defined() &&
          (gradient.dtype() != sent.dtype || gradient.shape() != sent.shape)) {
        Throw(InvalidArgument("a gradient of %s does not fit the tensor that was sent",
                              Describe(gradient)));
      }
      setting_.backward->engine.Deliver(sent.edge, std::move(gradient), outbox);
    }
  }

  void Send(int rank, Value::Items items) {
    Arguments arguments = MakeArguments(setting_.backward->id, setting_.backward->retain_graph);
    {
      const std::lock_guard lock(mutex_);
      if (!error_.ok()) return;
      if (rank == setting_.caller) {
        std::ranges::move(items, std::back_inserter(for_caller_));
        return;
      }
      arguments.positional.push_back(Value::List(std::move(items)));
      // Any call may be the first to arrive, until one has been answered.
      if (const auto edges = to_announce_.find(rank); edges != to_announce_.end()) {
        arguments.positional.push_back(Value::List(edges->second));
      }
    }
    setting_.pass->agent()
        .Call({.callee = rank,
               .function = phase_ == Phase::kCount ? kCount : kDeliver,
               .arguments = std::move(arguments),
               .options = {.timeout = setting_.timeout, .scope = setting_.pass},
               .label = "backward"})
        .OnReady([self = Ref<Wave>(this), rank](const Future<Value>& answer) mutable {
          if (!answer.status().ok()) return self->Record(answer.status());
          const Ref<Executor> executor = self->setting_.executor;
          executor->Post([self = std::move(self), rank, answer] {
            {
              const std::lock_guard lock(self->mutex_);
              self->to_announce_.erase(rank);
            }
            self->Absorb(answer.value());
          });
        });
  }

  void Record(const absl::Status& error) {
    const std::lock_guard lock(mutex_);
    error_.Update(error);
  }

  const Phase phase_;
  const Setting setting_;
  const Promise<Value> answer_;
  std::mutex mutex_;
  ByRank to_announce_;
  Value::Items for_caller_;
  absl::Status error_;
};

Wave::Setting ServingSetting(const CallContext& context, BackwardId id, bool retain_graph) {
  PassState& pass = PassState::Of(context);
  return {Ref<PassState>(&pass), pass.JoinBackward(id, retain_graph), context.caller,
          pass.agent().activity(), pass.agent().default_timeout()};
}

Future<Value> Serve(Wave::Phase phase, Wave::Setting setting, const Value& message) {
  const auto wave = MakeRef<Wave>(phase, std::move(setting));
  wave->Absorb(message);
  return wave->answer();
}

// A backward, as the worker that starts it sees it.
class Root final : public RefCounted {
 public:
  Root(Wave::Setting setting, autograd::Seeds seeds)
      : setting_(std::move(setting)), seeds_(std::move(seeds)), over_(pass().agent().activity()) {}

  Future<Done> Start() {
    Boundaries boundaries;
    const bool counted = CountLocally(boundaries);
    Wave::Outbox reached(pass());
    reached.AddEdges(boundaries);
    pass().OnRootStarted();
    counted ? Deliver(std::move(reached.items)) : Count(std::move(reached.items));
    return over_.future();
  }

 private:
  PassState& pass() const { return *setting_.pass; }
  autograd::Engine& engine() const { return setting_.backward->engine; }

  // Counts as far as this worker can tell by itself. Returns whether that was all of it.
  bool CountLocally(Boundaries& boundaries) {
    for (const autograd::Seed& seed : seeds_) engine().Count(seed.edge, boundaries);
    bool complete = true;
    for (size_t next = 0; next < boundaries.size(); ++next) {
      const std::optional<EdgeIds>& back = AsReceived(*boundaries[next], pass()).leads_back_to;
      complete &= back.has_value();
      if (!back) continue;
      for (const EdgeId edge : *back) CountSent(pass(), *setting_.backward, edge, boundaries);
    }
    return complete;
  }

  void Count(Wave::ByRank reached) {
    const auto wave = MakeRef<Wave>(Wave::Phase::kCount, setting_);
    wave->answer().OnReady([self = Ref<Root>(this)](const Future<Value>& counted) {
      if (!counted.status().ok()) return self->End(counted.status(), /*delivered=*/false);
      self->setting_.executor->Post([self] { self->Deliver({}); });
    });
    wave->Advance([&](Wave::Outbox& outbox) { outbox.items = std::move(reached); });
  }

  void Deliver(Wave::ByRank to_announce) {
    const auto wave = MakeRef<Wave>(Wave::Phase::kDeliver, setting_, std::move(to_announce));
    wave->answer().OnReady([self = Ref<Root>(this)](const Future<Value>& delivered) {
      absl::Status status = delivered.status();
      if (status.ok() && !self->engine().finished()) {
        status = absl::DataLossError("backward ended with gradients missing");
      }
      self->End(status, /*delivered=*/true);
    });
    wave->Advance([&](Wave::Outbox& outbox) {
      for (autograd::Seed& seed : seeds_) {
        engine().Deliver(seed.edge, std::move(seed.gradient), outbox);
      }
    });
  }

  void End(const absl::Status& status, bool delivered) {
    pass().OnRootEnded(delivered && !status.ok());
    over_.Finish(status);
  }

  const Wave::Setting setting_;
  autograd::Seeds seeds_;
  const Promise<Done> over_;
};

}  // namespace

void AddBackwardFunctions(Registry& functions) {
  functions.Add(MakeFunction(
      kCount, [](CallContext& context, BackwardId id, bool retain_graph, const Value& edges) {
        return Serve(Wave::Phase::kCount, ServingSetting(context, id, retain_graph), edges);
      }));
  functions.Add(
      MakeFunction(std::string(kDeliver) +
                       "(int id, bool retain_graph, Any gradients, int[]? edges=None) -> Any",
                   [](CallContext& context, BackwardId id, bool retain_graph,
                      const Value& gradients, const Value& announced) {
                     Wave::Setting setting = ServingSetting(context, id, retain_graph);
                     if (!announced.is_none()) {
                       Boundaries counted_by_root;
                       for (const Value& edge : announced.items()) {
                         CountSent(*setting.pass, *setting.backward, edge.ToInt(), counted_by_root);
                       }
                     }
                     return Serve(Wave::Phase::kDeliver, std::move(setting), gradients);
                   }));
}

Future<Done> Backward(PassState& pass, absl::Span<const Tensor> roots, bool retain_graph,
                      Duration timeout, Duration patience) {
  pass.ThrowIfIncomplete();
  autograd::Seeds seeds = autograd::SeedsFor(roots);
  rpc::Agent& agent = pass.agent();
  const auto mailbox = MakeRef<Mailbox>(agent.activity());
  Wave::Setting setting{Ref<PassState>(&pass), pass.JoinBackward(agent.NewId(), retain_graph),
                        kNoCaller, mailbox, timeout};
  Future<Done> over = MakeRef<Root>(std::move(setting), std::move(seeds))->Start();
  mailbox->RunUntil(*over.state(), patience);
  return over;
}

}  // namespace weft::dist
