#include "core/dist/optimizer.h"

#include <cmath>
#include <map>

#include "core/function/make_function.h"
#include "core/optim/clipping.h"

namespace weft::dist {
namespace {

constexpr char kCreate[] = "weft::optimizer.create";

class OwnedOptimizer final : public Object {
 public:
  static constexpr std::string_view kClassName = "weft::Optimizer";
  std::string_view class_name() const override { return kClassName; }

  OwnedOptimizer(Optimizer optimizer, std::shared_ptr<std::mutex> stepping)
      : optimizer_(std::move(optimizer)), stepping_(std::move(stepping)) {}

  std::vector<Tensor> GradientsIn(const PassState& pass) const {
    std::vector<Tensor> gradients;
    gradients.reserve(optimizer_.parameters().size());
    for (const Tensor& parameter : optimizer_.parameters())
      gradients.push_back(pass.Gradient(parameter));
    return gradients;
  }

  void Step(const PassState& pass, std::optional<double> lr) {
    const std::vector<Tensor> gradients = GradientsIn(pass);
    const ThreadBudget::Scope budget(pass.agent().thread_budget());
    const std::lock_guard lock(*stepping_);
    if (lr) optimizer_.SetLearningRate(*lr);
    optimizer_.Step(gradients);
  }

 private:
  Optimizer optimizer_;
  // One for the whole worker, since several trainers' optimizers may share a parameter.
  const std::shared_ptr<std::mutex> stepping_;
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

void CheckReady(const rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                const PassState& pass) {
  pass.ThrowUnlessSettled();
  for (const RRef& optimizer : optimizers) ThrowIfError(rrefs.CheckUsable(optimizer.reference()));
}

}  // namespace

void AddOptimizerFunctions(Registry& functions, FindRule find_rule) {
  functions.Add(MakeFunction(kCreate, [find_rule, stepping = std::make_shared<std::mutex>()](
                                          CallContext& context, const std::string& algorithm,
                                          OptimizerOptions options,
                                          const std::vector<RRef>& references) {
    std::vector<Tensor> parameters;
    for (const RRef& reference : references) {
      const Value value = reference.LocalValue();
      if (value.kind() != Value::Kind::kTensor) {
        Throw(
            InvalidArgument("optimizer: a parameter must be a Tensor, not %s", TypeNameOf(value)));
      }
      parameters.push_back(value.ToTensor());
    }
    return MakeRef<OwnedOptimizer>(Optimizer({algorithm, std::move(options)}, std::move(parameters),
                                             find_rule(context, algorithm)),
                                   stepping);
  }));
  functions.Add(MakeFunction(
      MethodName("step"), [](CallContext& context, OwnedOptimizer& self, std::optional<double> lr) {
        self.Step(PassState::Of(context), lr);
      }));
  functions.Add(MakeFunction(MethodName("squared_norm"),
                             [](CallContext& context, const OwnedOptimizer& self) {
                               return optim::SquaredNorm(self.GradientsIn(PassState::Of(context)));
                             }));
  functions.Add(MakeFunction(MethodName("scale"),
                             [](CallContext& context, const OwnedOptimizer& self, double factor) {
                               optim::Scale(self.GradientsIn(PassState::Of(context)), factor);
                             }));
}

std::vector<RRef> CreateOptimizers(rref::Protocol& rrefs, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters, Duration timeout) {
  if (parameters.empty()) Throw(InvalidArgument("optimizer: it was given no parameters"));
  std::map<int, std::vector<RRef>> by_owner;
  for (const RRef& parameter : parameters) {
    by_owner[parameter.reference().owner].push_back(parameter);
  }
  std::vector<RRef> optimizers;
  optimizers.reserve(by_owner.size());
  for (auto& [owner, owned] : by_owner) {
    optimizers.push_back(rrefs.Create(owner, kCreate,
                                      MakeArguments(spec.algorithm, spec.options, std::move(owned)),
                                      {.timeout = timeout}));
  }
  return optimizers;
}

Future<Done> StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                            PassState& pass, std::optional<double> lr, Duration timeout) {
  CheckReady(rrefs, optimizers, pass);
  std::vector<Future<Value>> answers;
  const RRef* local = nullptr;
  for (const RRef& optimizer : optimizers) {
    if (optimizer.is_owner()) {
      local = &optimizer;
    } else {
      answers.push_back(rrefs.CallMethod(optimizer, "step", MakeArguments(lr),
                                         {.timeout = timeout, .scope = Ref<PassState>(&pass)}));
    }
  }
  // This thread would only wait, so it steps the local parameters meanwhile.
  try {
    if (local != nullptr) ObjectAs<OwnedOptimizer>(local->LocalValue()).Step(pass, lr);
  } catch (...) {
    answers.push_back(Future<Value>::Failed(CurrentExceptionStatus()));
  }
  return AllOf(answers);
}

Future<Value> ClipGradients(const std::shared_ptr<rref::Protocol>& rrefs,
                            const std::vector<RRef>& optimizers, PassState& pass, double max_norm,
                            Duration timeout) {
  optim::CheckMaxNorm(max_norm);
  CheckReady(*rrefs, optimizers, pass);
  const rpc::CallOptions options{.timeout = timeout, .scope = Ref<PassState>(&pass)};
  const std::vector<Future<Value>> squares =
      AskAll(*rrefs, optimizers, "squared_norm", {}, options);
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
          scaled.status().ok() ? result.Set(norm) : result.Fail(scaled.status());
        });
  });
  return result.future();
}

}  // namespace weft::dist
