#include "core/dist/optimizer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/log.h"
#include "core/function/make_function.h"
#include "core/optim/clipping.h"
#include "core/rpc/unsent.h"

namespace weft::dist {
namespace {

constexpr char kCreate[] = "weft::optimizer.create";
// A caller notes steps under its RRefs' ids, and an owner under numbers above any of those.
constexpr uint64_t kOwnersNotes = uint64_t{1} << 63;

class OwnedOptimizer final : public Object {
 public:
  static constexpr std::string_view kClassName = "weft::Optimizer";
  std::string_view class_name() const override { return kClassName; }

  OwnedOptimizer(Optimizer optimizer, uint64_t id) : optimizer_(std::move(optimizer)), id_(id) {}

  Optimizer& optimizer() { return optimizer_; }

  // `failed` are the caller's failed backwards, whose discards may not have got here.
  std::vector<Tensor> GradientsIn(PassState& pass, const std::vector<BackwardId>& failed) const {
    for (const BackwardId backward : failed) pass.gradients().Discard(backward);
    std::vector<Tensor> gradients;
    gradients.reserve(optimizer_.parameters().size());
    for (const Tensor& parameter : optimizer_.parameters())
      gradients.push_back(pass.Gradient(parameter));
    return gradients;
  }

  void Step(PassState& pass, int64_t step, std::optional<double> lr,
            const std::vector<BackwardId>& failed, TimePoint deadline) {
    const ThreadBudget::Scope budget(pass.agent().thread_budget());
    // Whoever asks for a step has finished with the old values, and expects to see the new.
    pass.snapshot.Unpin();
    if (Snapshot* own = Snapshot::Current()) own->Unpin();
    Revision revision(optimizer_.parameters(),
                      deadline == kNever ? kNoLimit : deadline - pass.agent().clock().Now(),
                      pass.agent().activity());
    if (pass.LastStepOf(id_) >= step) return;
    const std::vector<Tensor> gradients = GradientsIn(pass, failed);
    if (lr) optimizer_.SetLearningRate(*lr);
    std::vector<Revision::Write> writes(gradients.size());
    std::ranges::transform(gradients, writes.begin(), [&](const Tensor& gradient) {
      if (!gradient.defined()) return Revision::Write::kNothing;
      if (optimizer_.has_own_rule()) return Revision::Write::kAside;
      return gradient.is_sparse() ? Revision::Write::kRows : Revision::Write::kAll;
    });
    optimizer_.StepOn(revision.Open(writes), gradients);
    pass.NoteStep(id_, step);
    revision.Commit();
  }

 private:
  // Changed only during a revision of its parameters.
  Optimizer optimizer_;
  const uint64_t id_;
};

std::string MethodName(const char* method) {
  return std::string(OwnedOptimizer::kClassName) + "." + method;
}

std::vector<Future<Value>> AskAll(rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                                  const char* method, const Arguments& arguments,
                                  const rpc::CallOptions& options) {
  std::vector<Future<Value>> answers;
  answers.reserve(optimizers.size());
  for (const RRef& optimizer : optimizers)
    answers.push_back(rrefs.CallMethod(optimizer, method, arguments, options));
  return answers;
}

std::vector<Tensor> TensorsIn(const std::vector<Future<Value>>& values) {
  std::vector<Tensor> tensors;
  for (const Value& value : WaitAll(values)) {
    if (value.kind() != Value::Kind::kTensor) {
      Throw(InvalidArgument("optimizer: a parameter must be a Tensor, not %s", TypeNameOf(value)));
    }
    tensors.push_back(value.ToTensor());
  }
  return tensors;
}

// It may be meant, but if it is not, nothing else tells why they never change.
void WarnOfFrozen(const std::vector<Tensor>& parameters) {
  const auto frozen = std::ranges::count(parameters, false, &Tensor::requires_grad);
  if (frozen == 0) return;
  Log(LogLevel::kWarning,
      absl::StrFormat("optimizer: %d of its %d parameters on this worker need no gradient, so no "
                      "backward will reach them; to train one, call RequireGrad on it",
                      frozen, parameters.size()));
}

PassState& PassOf(const rpc::CallOptions& options) {
  return static_cast<PassState&>(*options.scope);
}

void CheckOwn(const rref::Protocol& rrefs, const std::vector<RRef>& optimizers) {
  for (const RRef& optimizer : optimizers) ThrowIfError(rrefs.CheckUsable(optimizer.reference()));
}

absl::Status PartlyApplied(const absl::Status& cause, const std::vector<RRef>& optimizers,
                           const PassState& pass, int64_t step) {
  std::vector<std::string> applied;
  std::vector<std::string> unknown;
  for (const RRef& optimizer : optimizers) {
    (pass.LastStepOf(optimizer.id()) >= step ? applied : unknown).push_back(optimizer.owner().name);
  }
  return WithOrigin(
      Failure(cause.code(), "%s; the step was applied by %s, and repeating it completes it on %s",
              cause.message(), rpc::ListNames(applied), rpc::ListNames(unknown)),
      OriginOf(cause));
}

}  // namespace

void AddOptimizerFunctions(Registry& functions, FindRule find_rule) {
  const auto made = std::make_shared<std::atomic<uint64_t>>(0);
  functions.Add(
      MakeFunction(kCreate, [find_rule, made, timeline = NewTimeline()](
                                CallContext& context, const std::string& algorithm,
                                OptimizerOptions options, const std::vector<RRef>& references) {
        std::vector<Future<Value>> values;
        values.reserve(references.size());
        for (const RRef& reference : references) values.push_back(reference.LocalValueAsync());
        return AllOf(values).Then([=, spec = OptimizerSpec{algorithm, std::move(options)},
                                   rule = find_rule(context, algorithm)](const Future<Done>&) {
          Optimizer optimizer(spec, TensorsIn(values), rule);
          WarnOfFrozen(optimizer.parameters());
          for (const Tensor& parameter : optimizer.parameters()) Track(parameter, timeline);
          return Value(MakeRef<OwnedOptimizer>(std::move(optimizer), kOwnersNotes + ++*made));
        });
      }));
  using Failed = std::vector<BackwardId>;
  functions.Add(MakeFunction(MethodName("step"), [](CallContext& context, OwnedOptimizer& self,
                                                    int64_t step, std::optional<double> lr,
                                                    const Failed& failed) {
    self.Step(PassState::Of(context), step, lr, failed, rpc::ServedCall::Of(context)->deadline());
  }));
  functions.Add(
      MakeFunction(MethodName("squared_norm"),
                   [](CallContext& context, const OwnedOptimizer& self, const Failed& failed) {
                     return optim::SquaredNorm(self.GradientsIn(PassState::Of(context), failed));
                   }));
  functions.Add(MakeFunction(MethodName("scale"),
                             [](CallContext& context, const OwnedOptimizer& self, double factor) {
                               optim::Scale(self.GradientsIn(PassState::Of(context), {}), factor);
                             }));
}

Optimizer& OptimizerIn(const Value& owned) { return ObjectAs<OwnedOptimizer>(owned).optimizer(); }

std::vector<RRef> CreateOptimizers(rref::Protocol& rrefs, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters,
                                   const rpc::CallOptions& options) {
  if (parameters.empty()) Throw(InvalidArgument("optimizer: it was given no parameters"));
  std::map<rpc::PeerId, std::vector<RRef>> by_owner;
  for (const RRef& parameter : parameters) {
    by_owner[parameter.reference().owner->id].push_back(parameter);
  }
  std::vector<RRef> optimizers;
  optimizers.reserve(by_owner.size());
  for (auto& [owner, owned] : by_owner) {
    rpc::PeerRef peer = owned.front().reference().owner;
    optimizers.push_back(rrefs.Create(
        std::move(peer), kCreate, MakeArguments(spec.algorithm, spec.options, std::move(owned)),
        {.timeout = options.timeout, .parent = options.parent, .nested = options.nested}));
  }
  return optimizers;
}

Future<Done> StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                            std::optional<double> lr, rpc::CallOptions options) {
  const Ref<PassState> pass(&PassOf(options));
  const int64_t step = pass->StepNumber();
  CheckOwn(rrefs, optimizers);
  const std::vector<BackwardId> failed = pass->discarded();
  options.kind = rpc::MessageKind::kStep;
  std::vector<Future<Value>> answers;
  const RRef* local = nullptr;
  for (const RRef& optimizer : optimizers) {
    if (pass->LastStepOf(optimizer.id()) >= step) continue;
    if (optimizer.is_owner()) {
      local = &optimizer;
      continue;
    }
    answers.push_back(
        rrefs.CallMethod(optimizer, "step", MakeArguments(step, lr, failed), options));
    answers.back().OnReady([pass, step, id = optimizer.id()](const Future<Value>& answer) {
      if (answer.status().ok()) pass->NoteStep(id, step);
    });
  }
  // This thread would only wait, so it steps the local parameters meanwhile.
  if (local != nullptr) {
    try {
      const TimePoint deadline = rrefs.agent().DeadlineOf(options);
      ObjectAs<OwnedOptimizer>(rrefs.Fetch(*local, options).Get())
          .Step(*pass, step, lr, failed, deadline);
      pass->NoteStep(local->id(), step);
    } catch (...) {
      answers.push_back(Future<Value>::Failed(CurrentExceptionStatus()));
    }
  }
  const Promise<Done> outcome(rrefs.agent().activity());
  outcome.OnCancel([answers] {
    for (const Future<Value>& answer : answers) answer.Cancel();
  });
  AllOf(answers).OnReady([=](const Future<Done>& all) {
    outcome.Finish(all.status().ok()
                       ? all.status()
                       : PartlyApplied(rpc::MayHaveRun(all.status()), optimizers, *pass, step));
  });
  return outcome.future();
}

std::vector<WorkerInfo> OwnersThatStepped(const std::vector<RRef>& optimizers,
                                          const PassState& pass) {
  const int64_t step = pass.StepNumber();
  std::vector<WorkerInfo> owners;
  for (const RRef& optimizer : optimizers) {
    if (pass.LastStepOf(optimizer.id()) >= step) owners.push_back(optimizer.owner());
  }
  return owners;
}

Future<Value> ClipGradients(const std::shared_ptr<rref::Protocol>& rrefs,
                            const std::vector<RRef>& optimizers, double max_norm,
                            const rpc::CallOptions& options) {
  optim::CheckMaxNorm(max_norm);
  PassState& pass = PassOf(options);
  pass.StepNumber();
  CheckOwn(*rrefs, optimizers);
  const std::vector<Future<Value>> squares =
      AskAll(*rrefs, optimizers, "squared_norm", MakeArguments(pass.discarded()), options);
  const Promise<Value> result = pass.agent().NewPromise();
  AllOf(squares).OnReady([=](const Future<Done>& measured) {
    double total = 0;
    try {
      ThrowIfError(measured.status());
      for (const Future<Value>& square : squares) total += square.value().ToFloat();
    } catch (...) {
      result.Fail(CurrentExceptionStatus());
      return;
    }
    const double norm = std::sqrt(total);
    const double factor = optim::ClippingFactor(norm, max_norm);
    AllOf(AskAll(*rrefs, factor != 1 ? optimizers : std::vector<RRef>(), "scale",
                 MakeArguments(factor), options))
        .OnReady([result, norm](const Future<Done>& scaled) {
          scaled.status().ok() ? result.Set(norm) : result.Fail(rpc::MayHaveRun(scaled.status()));
        });
  });
  return result.future();
}

}  // namespace weft::dist
