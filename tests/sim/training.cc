#include "tests/sim/training.h"

#include <cmath>

#include "core/worker/giving.h"

namespace weft::sim {
namespace {

constexpr double kLearningRate = 0.25;
constexpr int kMostBackwards = 8;

Tensor Leaf(const std::vector<double>& values) {
  return RequireGrad(Tensor::FromData<double>(values, {std::ssize(values)}));
}

// Empty, as for no gradient, if `count` is 0.
std::vector<double> Times(int count, std::vector<double> values) {
  for (double& value : values) value *= count;
  return count > 0 ? values : std::vector<double>();
}

}  // namespace

struct Training::Place {
  int actor;
  // The actors that the program may call.
  std::vector<int> party;
  // Whether the result feeds the loss.
  bool used = true;
  // Either the caller, or in one process the weights.
  std::optional<Caller> caller;
  const std::map<int, Tensor>* weights = nullptr;
};

struct Training::Run {
  Actor* trainer;
  std::vector<int> party;
  int64_t seed;
  int depth;
  std::optional<DistOptimizer> optimizer;
  std::optional<Pass> pass;
  Tensor input = Leaf({0.5, -0.25});
  Tensor loss;
  bool retained = false;
  int backwards = 0;
  int running_backwards = 0;
  int succeeded = 0;
  bool failed_lately = false;
  int steps = 0;
  bool stepping = false;
  std::map<int, Values> gradients;
  Values input_gradient;
};

Training::Training(World& world) : world_(world) {
  world.equip.emplace_back([this](Actor& actor) {
    const int number = actor.number;
    expected_weights_[number] = {0.5 + number / 8.0, -0.75};
    const Tensor weight = weights_[number] = Leaf(expected_weights_[number]);
    Worker& worker = *actor.worker;
    worker.Register("weight", [weight] { return Value(weight); });
    worker.Register("gradient",
                    [weight](const Request& request) { return request.Gradient(weight); });
    worker.Register("program",
                    [this, number](const Request& request, int64_t serial, std::vector<int> party,
                                   bool used, int64_t seed, int depth, const Tensor& x) {
                      world_.Ran(request, serial);
                      if (std::ranges::count(party, number) == 0) {
                        Throw(absl::UnavailableError("this is its successor"));
                      }
                      return Evaluate({number, std::move(party), used, request}, seed, depth, x);
                    });
  });
}

Tensor Training::WeightAt(const Place& place) {
  if (place.weights != nullptr) return place.weights->at(place.actor);
  const Tensor& weight = weights_[place.actor];
  // A part of a failed forward may outlast its pass.
  const auto seen = seen_.find(*place.caller->pass_id());
  if (!place.used || seen == seen_.end()) return weight;
  // So may a part of one whose pass has ended with its trainer.
  if (seen->second.trainer->state != Actor::State::kPresent) return weight;
  const Values now = weight.ToVector<double>();
  if (seen->second.weights.try_emplace(place.actor, now).first->second != now) {
    world_.Violation("a pass saw two versions of one weight");
  }
  return weight;
}

// The choices come from `seed` alone, so that one process can make the same ones.
Future<Value> Training::Evaluate(const Place& place, int64_t seed, int depth, const Tensor& x) {
  std::mt19937 random(seed);
  const Tensor own = random() % 4 == 0 ? x : Tanh(x * WeightAt(place));
  std::vector<Future<Value>> branches;
  for (uint64_t count = depth > 0 ? random() % 4 : 0; count > 0; --count) {
    Place there = place;
    there.used &= random() % 4 != 0;
    const Tensor input = random() % 3 == 0 ? x : own;
    Future<Value> branch = Branch(there, static_cast<int64_t>(random()), depth - 1, input);
    if (there.used == place.used) branches.push_back(std::move(branch));
  }
  const Promise<Value> result;
  AllOf(branches).OnReady([=](const Future<Done>& all) {
    if (!all.status().ok()) return void(result.Fail(all.status()));
    Tensor total = own;
    for (const Future<Value>& branch : branches)
      total = total / 2 + own * branch.value().ToTensor();
    result.Set(total);
  });
  return result.future();
}

Future<Value> Training::Branch(const Place& place, int64_t seed, int depth, const Tensor& x) {
  Place there = place;
  there.actor = place.party[seed % std::ssize(place.party)];
  if (!place.caller) return Evaluate(there, seed, depth, x);
  const std::string& callee = world_.actors()[there.actor].worker->options().name;
  Arguments arguments = MakeArguments(world_.NewSerial(), place.party, place.used, seed, depth, x);
  try {
    if (!world_.OneIn(3)) return place.caller->CallAsync(callee, "program", std::move(arguments));
    return place.caller->ToHereAsync(place.caller->Remote(callee, "program", std::move(arguments)));
  } catch (const Error& error) {
    return Future<Value>::Failed(error.status());
  }
}

void Training::Move() {
  const auto run = std::make_shared<Run>(Run{.trainer = &world_.AnyPresent(),
                                             .seed = world_.Random(1 << 30),
                                             .depth = 1 + world_.Random(3)});
  Worker& worker = *run->trainer->worker;
  std::set<int> party;
  for (int count = 1 + world_.Random(4); count > 0; --count)
    party.insert(world_.AnyMember().number);
  run->party.assign(party.begin(), party.end());
  std::vector<RRef> parameters = {worker.Share(weights_[run->trainer->number])};
  party.erase(run->trainer->number);
  for (const int owner : party) {
    parameters.push_back(worker.Remote(world_.actors()[owner].worker->options().name, "weight"));
  }
  run->optimizer = DistOptimizer::CreateAsync(worker, Sgd{.lr = kLearningRate}, parameters);
  ++running_;
  ++run->trainer->duties;
  world_.Expect(
      "an optimizer", Giving({}, run->optimizer->Created()), false, false,
      [this, run](const Future<Value>& made) { made.status().ok() ? Forward(run) : End(*run); });
}

void Training::Forward(const std::shared_ptr<Run>& run) {
  if (HasLostItsTrainer(*run)) return;
  const Pass& pass = run->pass.emplace(run->trainer->worker->BeginPass());
  seen_[pass.id()] = {run->trainer};
  const ParameterScope parameters = pass.UseParameters();
  const Future<Value> output =
      Evaluate({run->trainer->number, run->party, true, pass}, run->seed, run->depth, run->input);
  world_.Expect("a forward", output, false, false, [this, run](const Future<Value>& done) {
    if (HasLostItsTrainer(*run)) return;
    if (!done.status().ok()) return End(*run);
    run->loss = Sum(done.value().ToTensor());
    run->retained = !world_.OneIn(3);
    WorkOutGradients(*run);
    world_.After(world_.Moment(), [this, run] { Backward(run); });
  });
}

void Training::WorkOutGradients(Run& run) {
  std::map<int, Tensor> weights;
  for (const auto& [actor, weight] : weights_) weights[actor] = Leaf({0, 0});
  for (const auto& [actor, values] : seen_[run.pass->id()].weights) weights[actor] = Leaf(values);
  const Tensor input = Leaf(run.input.ToVector<double>());
  const Place place{.actor = run.trainer->number, .party = run.party, .weights = &weights};
  weft::Backward(Sum(Evaluate(place, run.seed, run.depth, input).value().ToTensor()));
  run.input_gradient = Gradient(input).ToVector<double>();
  for (const auto& [actor, weight] : weights) {
    if (Gradient(weight).defined()) run.gradients[actor] = Gradient(weight).ToVector<double>();
  }
}

// A retained graph may have several at once, whose gradients add up.
void Training::Backward(const std::shared_ptr<Run>& run) {
  if (HasLostItsTrainer(*run)) return;
  run->failed_lately = false;
  run->running_backwards = run->retained ? 1 + world_.Random(3) : 1;
  for (int count = run->running_backwards; count > 0; --count) {
    bool may_expire = false;
    const Caller pass = world_.Impatient(*run->pass, may_expire);
    const Future<Done> over = world_.OneIn(6)
                                  ? pass.BackwardFromAsync(pass.Share(run->loss), run->retained)
                                  : pass.BackwardAsync({run->loss}, run->retained);
    ++run->backwards;
    const Promise<Value> outcome;
    outcome.OnCancel([over] { over.Cancel(); });
    over.OnReady([outcome, run](const Future<Done>& done) {
      // The passes of a trainer that has been killed are released under it.
      outcome.Finish(run->trainer->state == Actor::State::kGone ? absl::OkStatus() : done.status());
    });
    world_.Expect("a backward", outcome.future(), may_expire, true,
                  [this, run, over](const Future<Value>&) {
                    over.status().ok() ? void(++run->succeeded) : void(run->failed_lately = true);
                    if (--run->running_backwards == 0) AfterBackwards(run);
                  });
  }
}

void Training::AfterBackwards(const std::shared_ptr<Run>& run) {
  if (HasLostItsTrainer(*run)) return;
  const Tensor gradient = run->pass->Gradient(run->input);
  Compare("a gradient", gradient.defined() ? gradient.ToVector<double>() : Values(),
          Times(run->succeeded, run->input_gradient));
  const bool may_repeat = run->retained && run->backwards < kMostBackwards;
  if (run->failed_lately) return may_repeat ? Backward(run) : End(*run);
  if (may_repeat && world_.OneIn(4)) return Backward(run);
  run->steps = 0;
  world_.OneIn(2) ? ReadGradient(run) : Step(run);
}

void Training::ReadGradient(const std::shared_ptr<Run>& run) {
  const int owner = run->party[world_.Random(run->party.size())];
  const bool asked = world_.Try("reading a gradient", [&] {
    world_.Expect(
        "a gradient",
        run->pass->CallAsync(world_.actors()[owner].worker->options().name, "gradient"), false,
        false, [this, run, owner](const Future<Value>& got) {
          if (got.status().ok() && world_.actors()[owner].state == Actor::State::kPresent) {
            const auto expected = run->gradients.find(owner);
            Compare("a gradient",
                    got.value().is_none() ? Values() : got.value().ToTensor().ToVector<double>(),
                    expected != run->gradients.end() ? Times(run->succeeded, expected->second)
                                                     : Values());
          }
          Step(run);
        });
  });
  if (!asked) Step(run);
}

// Repeats the step until every owner that is still there has applied it, and sometimes once more.
void Training::Step(const std::shared_ptr<Run>& run) {
  if (HasLostItsTrainer(*run)) return;
  if (run->steps++ == 0) {
    run->stepping = true;
    for (const auto& [actor, gradient] : run->gradients) {
      for (size_t i = 0; i < gradient.size(); ++i)
        expected_weights_[actor][i] -= kLearningRate * run->succeeded * gradient[i];
    }
  }
  bool may_expire = false;
  const Caller pass = world_.Impatient(*run->pass, may_expire);
  world_.Expect("a step", Giving({}, run->optimizer->StepAsync(pass)), may_expire, true,
                [this, run](const Future<Value>&) {
                  if (HasLostItsTrainer(*run)) return;
                  std::set<std::string> applied;
                  for (const WorkerInfo& owner : run->optimizer->AppliedBy(*run->pass))
                    applied.insert(owner.name);
                  const auto is_due = [&](int number) {
                    const Actor& owner = world_.actors()[number];
                    return owner.state == Actor::State::kPresent &&
                           !applied.contains(owner.worker->options().name);
                  };
                  const bool due =
                      is_due(run->trainer->number) || std::ranges::any_of(run->party, is_due);
                  if (due && run->steps > 100) world_.Violation("a step could not be completed");
                  if ((due || world_.OneIn(4)) && run->steps <= 100) return Step(run);
                  run->stepping = false;
                  run->retained && run->backwards < kMostBackwards&& world_.OneIn(3) ? Backward(run)
                                                                                     : End(*run);
                });
}

bool Training::HasLostItsTrainer(Run& run) {
  if (run.trainer->state == Actor::State::kPresent) return false;
  if (run.stepping) unsure_.insert(run.party.begin(), run.party.end());
  End(run);
  return true;
}

void Training::End(Run& run) {
  if (run.pass) seen_.erase(run.pass->id());
  run.pass.reset();
  run.optimizer.reset();
  --run.trainer->duties;
  --running_;
}

void Training::Compare(const std::string& what, const Values& got, const Values& expected) {
  const auto near = [](double a, double b) { return std::abs(a - b) <= 1e-9 * (1 + std::abs(b)); };
  if (!std::ranges::equal(got, expected, near))
    world_.Violation(what + " differs from that of one process");
}

void Training::CheckWeights() {
  for (const Actor& actor : world_.actors()) {
    if (actor.state != Actor::State::kPresent || unsure_.contains(actor.number)) continue;
    Compare("a weight after its steps", weights_[actor.number].ToVector<double>(),
            expected_weights_[actor.number]);
  }
}

}  // namespace weft::sim
