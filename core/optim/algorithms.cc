#include "core/optim/algorithms.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "core/ops/rules.h"
#include "core/optim/kernels.h"

namespace weft {
namespace optim {
namespace {

// A field of an options struct: a number from 0 up to but excluding `limit`, or a flag.
struct Option {
  Option(std::string_view name, double& number,
         double limit = std::numeric_limits<double>::infinity())
      : name(name), number(&number), limit(limit) {}
  Option(std::string_view name, bool& flag) : name(name), flag(&flag) {}

  std::string_view name;
  double* number = nullptr;
  double limit = 0;
  bool* flag = nullptr;
};

// "a, b, c".
template <class Items>
std::string NamesOf(const Items& items) {
  std::string names;
  for (const auto& item : items) names.append(names.empty() ? "" : ", ").append(item.name);
  return names;
}

OptimizerSpec WriteOptions(std::string algorithm, const std::vector<Option>& options) {
  OptimizerSpec spec{std::move(algorithm)};
  for (const Option& option : options) {
    spec.options.emplace(option.name, option.flag != nullptr ? *option.flag : *option.number);
  }
  return spec;
}

void ReadOptions(const OptimizerSpec& spec, const std::vector<Option>& options) {
  for (const auto& [name, value] : spec.options) {
    const auto option = std::ranges::find(options, name, &Option::name);
    if (option == options.end()) {
      ops::Reject(spec.algorithm, "unknown option \"%s\"; the options are %s", name,
                  NamesOf(options));
    }
    if (option->flag != nullptr) {
      if (value != 0 && value != 1) {
        ops::Reject(spec.algorithm, "%s must be 0 or 1, not %g", name, value);
      }
      *option->flag = value == 1;
    } else {
      if (std::isnan(value) || value < 0 || value >= option->limit) {
        ops::Reject(spec.algorithm, "%s must be in [0, %g), not %g", name, option->limit, value);
      }
      *option->number = value;
    }
  }
}

std::vector<Option> OptionsOf(Sgd& sgd) {
  return {{"lr", sgd.lr},
          {"momentum", sgd.momentum},
          {"dampening", sgd.dampening},
          {"weight_decay", sgd.weight_decay},
          {"nesterov", sgd.nesterov}};
}

Rule RuleFor(const Sgd& sgd) {
  if (sgd.nesterov && (sgd.momentum == 0 || sgd.dampening != 0)) {
    ops::Reject("sgd", "nesterov needs momentum and no dampening, but they are %g and %g",
                sgd.momentum, sgd.dampening);
  }
  return {std::vector<double>(sgd.momentum != 0 ? 1 : 0),
          [sgd](const Update& update) { ApplySgd(sgd, update); }};
}

std::vector<Option> OptionsOf(Adagrad& adagrad) {
  return {{"lr", adagrad.lr},
          {"lr_decay", adagrad.lr_decay},
          {"weight_decay", adagrad.weight_decay},
          {"initial_accumulator_value", adagrad.initial_accumulator_value,
           std::numeric_limits<float>::max()},
          {"eps", adagrad.eps}};
}

Rule RuleFor(const Adagrad& adagrad) {
  return {{adagrad.initial_accumulator_value},
          [adagrad](const Update& update) { ApplyAdagrad(adagrad, update); }};
}

std::vector<Option> OptionsOf(Adamax& adamax) {
  return {{"lr", adamax.lr},
          {"beta1", adamax.beta1, 1},
          {"beta2", adamax.beta2, 1},
          {"eps", adamax.eps},
          {"weight_decay", adamax.weight_decay}};
}

Rule RuleFor(const Adamax& adamax) {
  return {{0, 0}, [adamax](const Update& update) { ApplyAdamax(adamax, update); }};
}

std::vector<Option> OptionsOf(Adadelta& adadelta) {
  return {{"lr", adadelta.lr},
          {"rho", adadelta.rho, std::nextafter(1.0, 2.0)},
          {"eps", adadelta.eps},
          {"weight_decay", adadelta.weight_decay}};
}

Rule RuleFor(const Adadelta& adadelta) {
  return {{0, 0}, [adadelta](const Update& update) { ApplyAdadelta(adadelta, update); }};
}

std::vector<Option> OptionsOf(RmsProp& rms) {
  return {{"lr", rms.lr},
          {"alpha", rms.alpha},
          {"eps", rms.eps},
          {"weight_decay", rms.weight_decay},
          {"momentum", rms.momentum},
          {"centered", rms.centered}};
}

Rule RuleFor(const RmsProp& rms) {
  return {std::vector<double>(1 + rms.centered + (rms.momentum != 0)),
          [rms](const Update& update) { ApplyRmsProp(rms, update); },
          // It keeps as many tensors when it is centered as when it has momentum.
          rms.centered ? "centered " : ""};
}

std::vector<Option> OptionsOf(Rprop& rprop) {
  return {{"lr", rprop.lr, std::numeric_limits<float>::max()},
          {"eta_minus", rprop.eta_minus, 1},
          {"eta_plus", rprop.eta_plus},
          {"min_step", rprop.min_step},
          {"max_step", rprop.max_step}};
}

Rule RuleFor(const Rprop& rprop) {
  if (rprop.eta_minus == 0 || rprop.eta_plus <= 1) {
    ops::Reject("rprop", "it needs 0 < eta_minus < 1 < eta_plus, but they are %g and %g",
                rprop.eta_minus, rprop.eta_plus);
  }
  return {{0, rprop.lr}, [rprop](const Update& update) { ApplyRprop(rprop, update); }};
}

template <class AdamOrAdamW>
std::vector<Option> OptionsOf(AdamOrAdamW& adam) {
  return {{"lr", adam.lr},
          {"beta1", adam.beta1, 1},
          {"beta2", adam.beta2, 1},
          {"eps", adam.eps},
          {"weight_decay", adam.weight_decay},
          {"amsgrad", adam.amsgrad}};
}

Rule RuleFor(const Adam& adam, double shrink = 1) {
  return {std::vector<double>(adam.amsgrad ? 3 : 2),
          [adam, shrink](const Update& update) { ApplyAdam(adam, shrink, update); }};
}

Rule RuleFor(const AdamW& adamw) {
  const Adam without_decay{.lr = adamw.lr,
                           .beta1 = adamw.beta1,
                           .beta2 = adamw.beta2,
                           .eps = adamw.eps,
                           .amsgrad = adamw.amsgrad};
  return RuleFor(without_decay, 1 - adamw.lr * adamw.weight_decay);
}

template <class Options>
Rule RuleFromSpec(const OptimizerSpec& spec) {
  Options options;
  ReadOptions(spec, OptionsOf(options));
  return RuleFor(options);
}

template <class Options>
OptimizerSpec SpecOf(std::string algorithm, Options options) {
  return WriteOptions(std::move(algorithm), OptionsOf(options));
}

struct Algorithm {
  std::string_view name;
  Rule (*make_rule)(const OptimizerSpec&);
};

constexpr Algorithm kAlgorithms[] = {
    {"sgd", RuleFromSpec<Sgd>},         {"adagrad", RuleFromSpec<Adagrad>},
    {"adam", RuleFromSpec<Adam>},       {"adamw", RuleFromSpec<AdamW>},
    {"adamax", RuleFromSpec<Adamax>},   {"adadelta", RuleFromSpec<Adadelta>},
    {"rmsprop", RuleFromSpec<RmsProp>}, {"rprop", RuleFromSpec<Rprop>},
};

}  // namespace

Rule MakeRule(const OptimizerSpec& spec) {
  const auto* algorithm = std::ranges::find(kAlgorithms, spec.algorithm, &Algorithm::name);
  if (algorithm == std::end(kAlgorithms)) {
    Throw(InvalidArgument("unknown optimizer \"%s\"; the algorithms are %s", spec.algorithm,
                          NamesOf(kAlgorithms)));
  }
  return algorithm->make_rule(spec);
}

}  // namespace optim

Sgd::operator OptimizerSpec() const { return optim::SpecOf("sgd", *this); }
Adagrad::operator OptimizerSpec() const { return optim::SpecOf("adagrad", *this); }
Adam::operator OptimizerSpec() const { return optim::SpecOf("adam", *this); }
AdamW::operator OptimizerSpec() const { return optim::SpecOf("adamw", *this); }
Adamax::operator OptimizerSpec() const { return optim::SpecOf("adamax", *this); }
Adadelta::operator OptimizerSpec() const { return optim::SpecOf("adadelta", *this); }
RmsProp::operator OptimizerSpec() const { return optim::SpecOf("rmsprop", *this); }
Rprop::operator OptimizerSpec() const { return optim::SpecOf("rprop", *this); }

}  // namespace weft
