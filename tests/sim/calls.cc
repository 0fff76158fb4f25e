#include "tests/sim/calls.h"

namespace weft::sim {

Calls::Calls(World& world) : world_(world) {
  world.equip.emplace_back([this](Actor& actor) {
    actor.worker->Register("spread", [this](const Request& request, int64_t serial, int depth) {
      world_.Ran(request, serial);
      return Spread(request, depth);
    });
  });
}

Future<Value> Calls::Call(const Caller& caller, int depth, bool may_be_cut_short) {
  const std::vector<WorkerInfo> members = caller.members();
  if (members.empty()) return Future<Value>::Ready({});
  const int64_t serial = world_.NewSerial();
  Future<Value> reply =
      caller.CallAsync(members[world_.Random(members.size())], "spread", serial, depth);
  reply.OnReady(
      [this, serial](const Future<Value>& done) { world_.NoteOutcome(serial, done.status()); });
  world_.Expect("a call", reply, may_be_cut_short, /*may_cancel=*/depth == 3);
  return reply;
}

// Answers once some of its own calls have been answered, and leaves the others running.
Future<Value> Calls::Spread(const Request& request, int depth) {
  std::vector<Future<Value>> awaited;
  for (int count = depth > 0 ? world_.Random(3) : 0; count > 0; --count) {
    if (world_.OneIn(4)) {
      Call(request.Detached(), std::min(depth - 1, 1), /*may_be_cut_short=*/false);
    } else {
      awaited.push_back(Call(request, depth - 1, /*may_be_cut_short=*/true));
    }
  }
  request.WhenCancelled().OnReady([this, awaited](const Future<Value>& cancelled) {
    if (!cancelled.status().ok()) return;
    world_.Count("handlers told to stop");
    world_.After(Duration(1), [this, awaited] {
      if (!AllOf(awaited).ready())
        world_.Violation("a nested call outlasted the call that made it");
    });
  });
  const Promise<Value> answer = request.NewPromise();
  AllOf(awaited).OnReady([this, answer](const Future<Done>& all) {
    world_.After(world_.OneIn(4) ? world_.Moment() : Duration(0),
                 [answer, status = all.status()] { answer.Finish(status); });
  });
  return answer.future();
}

void Calls::Gather() {
  std::map<std::string, Actor*> party;
  for (int count = 0; count < 3; ++count) {
    Actor& member = world_.AnyMember();
    party[member.worker->options().name] = &member;
  }
  std::vector<std::string> names;
  names.reserve(party.size());
  for (const auto& [name, member] : party) names.push_back(name);
  const int64_t round = world_.NewSerial();
  if (world_.OneIn(2)) return Reduce(party, names, round);
  for (const auto& [name, member] : party) {
    ++member->duties;
    world_.Expect("a gather", member->worker->AllGatherAsync(round, names), false, false,
                  [=, this, member = member](const Future<Value>& all) {
                    --member->duties;
                    if (!all.status().ok()) return;
                    std::map<std::string, int64_t> expected;
                    for (const std::string& each : names) expected[each] = round;
                    if (all.value().As<std::map<std::string, int64_t>>() != expected) {
                      world_.Violation("a gather mixed up its rounds");
                    }
                  });
  }
}

void Calls::Reduce(const std::map<std::string, Actor*>& party,
                   const std::vector<std::string>& names, int64_t round) {
  const int64_t count = world_.OneIn(4) ? 8200 : 2;
  const Tensor input = Full({count}, round, DType::kInt64);
  for (const auto& [name, member] : party) {
    ++member->duties;
    world_.Expect("an all-reduce", Team(*member->worker, names).AllReduceAsync(input), false, false,
                  [=, this, member = member](const Future<Value>& sum) {
                    --member->duties;
                    if (!sum.status().ok()) return;
                    if (sum.value().ToTensor().ToVector<int64_t>() !=
                        std::vector(count, round * std::ssize(names))) {
                      world_.Violation("an all-reduce gave a wrong sum");
                    }
                  });
  }
}

void Calls::Move() {
  if (world_.OneIn(6)) return Gather();
  bool may_expire = false;
  const Caller caller = world_.Impatient(*world_.AnyPresent().worker, may_expire);
  Call(caller, 3, may_expire);
}

}  // namespace weft::sim
