#include "tests/sim/scenario.h"

#include "tests/sim/calls.h"
#include "tests/sim/references.h"
#include "tests/sim/training.h"

namespace weft::sim {
namespace {

class Scenario {
 public:
  explicit Scenario(uint64_t seed) : world_(seed) {}
  // The workers' values report to the activities as they go.
  ~Scenario() {
    references_.DropAll();
    world_.Dismantle();
  }

  Outcome Run() {
    try {
      world_.Populate();
      Play();
      Finish();
    } catch (const std::exception& error) {
      world_.Violation(std::string("an exception escaped: ") + error.what());
    }
    return {world_.first_violation(), world_.fingerprint(), world_.counts()};
  }

 private:
  // Each run has a mix of its own, so that some are all of one kind.
  void Play() {
    std::vector<std::function<void()>> moves;
    const auto offer = [&](int most, const std::function<void()>& move) {
      moves.insert(moves.end(), world_.Random(most + 1), move);
    };
    moves.emplace_back([&] { world_.Disturb(world_.AnyPresent()); });
    offer(16, [&] { references_.Move(); });
    offer(4, [&] { calls_.Move(); });
    offer(3, [&] { training_.Move(); });
    offer(1, [&] { world_.After(world_.Moment(), [&] { world_.Join(); }); });
    offer(1, [&] {
      world_.After(world_.Moment(), [&] {
        if (Actor* actor = world_.AnyThatMayLeave()) world_.Leave(*actor);
      });
    });
    if (world_.is_rough()) {
      offer(2, [&] { world_.After(world_.Moment(), [&] { world_.Strike(); }); });
      offer(1, [&] {
        if (world_.OneIn(4)) world_.simulation().RunFor(std::chrono::seconds(world_.Random(30)));
      });
    }
    for (Actor& actor : world_.actors()) world_.Disturb(actor);
    for (int left = 10 + world_.Random(70); left > 0; --left) {
      moves[world_.Random(moves.size())]();
      world_.simulation().RunFor(world_.Moment() / 4);
    }
  }

  void Finish() {
    world_.StopChanges();
    if (!world_.RunUntil([&] { return training_.idle(); })) world_.Violation("training hung");
    training_.CheckWeights();
    // Otherwise shutdown finds calls under way and references held.
    if (world_.OneIn(2)) {
      world_.CheckFuturesEnded();
      references_.DropAll();
      world_.CheckNothingIsHeld();
      training_.CheckWeights();
      if (!world_.anyone_left()) references_.CheckAllFreed();
    }
    world_.ShutDown();
    world_.CheckFuturesEnded();
    references_.DropAll();
    references_.CheckAllFreed();
  }

  World world_;
  Calls calls_{world_};
  References references_{world_};
  Training training_{world_};
};

}  // namespace

Outcome RunScenario(uint64_t seed) {
  SetLogger([](LogLevel, std::string_view) {});
  const size_t memory = MemoryUsed();
  Outcome outcome = Scenario(seed).Run();
  if (outcome.violation.empty() && MemoryUsed() != memory) {
    outcome.violation = "tensors outlived their workers";
  }
  return outcome;
}

}  // namespace weft::sim
