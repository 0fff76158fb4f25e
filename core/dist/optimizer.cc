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
  optimizers.reserve(by_owner.size());
  for (auto& [owner, owned] : by_owner) {
    optimizers.push_back(rrefs.Create(owner, kCreate,
                                      MakeArguments(spec.algorithm, spec.options, std::move(owned)),
                                      {.timeout = timeout}));
  }
  return optimizers;
}

Future<Done> StepOptimizers(rref::Protocol& rrefs, const std::vector<RRef>& optimizers,
                            PassState& pass, Duration timeout) {
  pass.ThrowUnlessSettled();
  for (const RRef& optimizer : optimizers) ThrowIfError(rrefs.CheckUsable(optimizer.reference()));
  std::vector<Future<Value>> answers;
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
  try {
    if (local != nullptr) ObjectAs<OwnedOptimizer>(local->LocalValue()).Step(pass);
  } catch (...) {
    answers.push_back(Future<Value>::Failed(CurrentExceptionStatus()));
  }
  return AllOf(answers);
}

}  // namespace weft::dist
