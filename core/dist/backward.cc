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
    void OnLeaf(const Tensor& leaf, Tensor gradient) override {
      pass_.AddGradient(leaf, std::move(gradient));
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

// Starts a wave with `visit`, and does this worker's later steps until the wave is over.
template <class Visit>
void RunFromRoot(Wave::Phase phase, Wave::Setting setting, Wave::ByRank to_announce, Visit visit) {
  const auto mailbox = MakeRef<Mailbox>(setting.executor);
  setting.executor = mailbox;
  auto wave = MakeRef<Wave>(phase, std::move(setting), std::move(to_announce));
  const Future<Value> over = wave->answer();
  wave->Advance(visit);
  wave = nullptr;
  ThrowIfError(mailbox->RunUntil(*over.state()));
}

// Counts as far as this worker can tell by itself. Returns whether that was all of it.
bool CountLocally(PassState& pass, LocalBackward& backward, absl::Span<const Tensor> roots,
                  Boundaries& boundaries) {
  for (const Tensor& root : roots) backward.engine.Count(autograd::EdgeOf(root), boundaries);
  bool complete = true;
  for (size_t next = 0; next < boundaries.size(); ++next) {
    const std::optional<EdgeIds>& back = AsReceived(*boundaries[next], pass).leads_back_to;
    complete &= back.has_value();
    if (!back) continue;
    for (const EdgeId edge : *back) CountSent(pass, backward, edge, boundaries);
  }
  return complete;
}

void RunBackward(const Wave::Setting& setting, absl::Span<const Tensor> roots,
                 absl::Span<Tensor> seeds) {
  PassState& pass = *setting.pass;
  autograd::Engine& engine = setting.backward->engine;
  Boundaries boundaries;
  Wave::Outbox to_announce(pass);
  if (CountLocally(pass, *setting.backward, roots, boundaries)) {
    to_announce.AddEdges(boundaries);
  } else {
    RunFromRoot(Wave::Phase::kCount, setting, {},
                [&](Wave::Outbox& outbox) { outbox.AddEdges(boundaries); });
  }
  try {
    RunFromRoot(Wave::Phase::kDeliver, setting, std::move(to_announce.items),
                [&](Wave::Outbox& outbox) {
                  for (size_t i = 0; i < roots.size(); ++i) {
                    engine.Deliver(autograd::EdgeOf(roots[i]), std::move(seeds[i]), outbox);
                  }
                });
    if (!engine.finished()) Throw(absl::DataLossError("backward ended with gradients missing"));
  } catch (...) {
    pass.MarkIncomplete();
    throw;
  }
}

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

void Backward(PassState& pass, absl::Span<const Tensor> roots, bool retain_graph,
              Duration timeout) {
  pass.ThrowIfIncomplete();
  if (roots.empty()) Throw(InvalidArgument("backward needs at least one root"));
  absl::InlinedVector<Tensor, 2> seeds;
  for (const Tensor& root : roots) seeds.push_back(autograd::SeedGradient(root));
  rpc::Agent& agent = pass.agent();
  const BackwardId id = agent.NewId();
  const Wave::Setting setting{Ref<PassState>(&pass), pass.JoinBackward(id, retain_graph), kNoCaller,
                              agent.activity(), timeout};
  RunBackward(setting, roots, absl::MakeSpan(seeds));
}

}  // namespace weft::dist
