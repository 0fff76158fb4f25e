#include "core/dist/optimizer.h"

#include <map>

#include "core/function/make_function.h"

namespace weft::dist {
namespace {

constexpr char kCreate[] = "weft::optimizer.create";

class OwnedOptimizer final : public Object {
 public:
  static constexpr std::string_view kClassName = "weft::Optimizer";
  std::string_view class_name() const override { return kClassName; }

  OwnedOptimizer(Optimizer optimizer, std::shared_ptr<std::mutex> stepping)
      : optimizer_(std::move(optimizer)), stepping_(std::move(stepping)) {}

  void Step(const PassState& pass) {
    absl::InlinedVector<Tensor, 8> gradients;
    for (const Tensor& parameter : optimizer_.parameters()) {
      gradients.push_back(pass.Gradient(parameter));
    }
    const std::lock_guard lock(*stepping_);
    optimizer_.Step(gradients);
  }

 private:
  Optimizer optimizer_;
  // One for the whole worker, since several trainers' optimizers may share a parameter.
  const std::shared_ptr<std::mutex> stepping_;
};

void AwaitAll(absl::Span<const Future<Value>> answers, absl::Status error = absl::OkStatus()) {
  for (const Future<Value>& answer : answers) error.Update(answer.Wait());
  ThrowIfError(error);
}

}  // namespace

void AddOptimizerFunctions(Registry& functions) {
  functions.Add(MakeFunction(
      kCreate, [stepping = std::make_shared<std::mutex>()](std::string algorithm,
                                                           std::map<std::string, double> options,
                                                           const std::vector<RRef>& references) {
        std::vector<Tensor> parameters;
        for (const RRef& reference : references) {
          const Value value = reference.LocalValue();
          if (value.kind() != Value::Kind::kTensor) {
            Throw(InvalidArgument("optimizer: a parameter must be a Tensor, not %s",
                                  TypeNameOf(value)));
          }
          parameters.push_back(value.ToTensor());
        }
        return MakeRef<OwnedOptimizer>(
            Optimizer({std::move(algorithm), std::move(options)}, std::move(parameters)), stepping);
      }));
  functions.Add(MakeFunction(
      std::string(OwnedOptimizer::kClassName) + ".step",
      [](CallContext& context, OwnedOptimizer& self) { self.Step(PassState::Of(context)); }));
}

std::vector<RRef> CreateOptimizers(rref::Protocol& rrefs, const OptimizerSpec& spec,
                                   const std::vector<RRef>& parameters, Duration timeout) {
  if (parameters.empty()) Throw(InvalidArgument("optimizer: it was given no parameters"));
  std::map<int, std::vector<RRef>> by_owner;
  for (const RRef& parameter : parameters) {
    by_owner[parameter.reference().owner].push_back(parameter);
  }
  std::vector<RRef> optimizers;
  std::vector<Future<Value>> created;
  for (auto& [owner, owned] : by_owner) {
    optimizers.push_back(rrefs.Create(owner, kCreate,
                                      MakeArguments(spec.algorithm, spec.options, std::move(owned)),
                                      {.timeout = timeout}));
    created.push_back(optimizers.back().Created());
  }
  AwaitAll(created);
  return optimizers;
}

void StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers, PassState& pass,
                    Duration timeout) {
  if (&pass.agent() != &rrefs.agent()) {
    Throw(InvalidArgument("optimizer: the pass belongs to another worker"));
  }
  pass.ThrowIfIncomplete();
  for (const RRef& optimizer : optimizers) ThrowIfError(rrefs.CheckUsable(optimizer.reference()));
  absl::InlinedVector<Future<Value>, 2> answers;
  const RRef* local = nullptr;
  for (const RRef& optimizer : optimizers) {
    if (optimizer.is_owner()) {
      local = &optimizer;
    } else {
      answers.push_back(rrefs.CallMethod(optimizer, "step", {},
                                         {.timeout = timeout, .scope = Ref<PassState>(&pass)}));
    }
  }
  // This thread would only wait, so it steps the local parameters meanwhile.
  absl::Status error;
  try {
    if (local != nullptr) ObjectAs<OwnedOptimizer>(local->LocalValue()).Step(pass);
  } catch (...) {
    error = CurrentExceptionStatus();
  }
  AwaitAll(answers, error);
}

}  // namespace weft::dist
