#include "tests/sim/world.h"

#include "absl/strings/match.h"
#include "core/rpc/rendezvous.h"
#include "core/worker/plumbing.h"

namespace weft::sim {
namespace {

using namespace std::chrono_literals;

// Longer than the default timeout, so that a call which hangs is named by its own failure.
constexpr Duration kPatience = 5min;
// Far more than faults can add up to, and less than that timeout.
constexpr Duration kLongestWait = 30s;
// By then everyone has given up on an actor that was cut off.
constexpr Duration kTimeToBeMissed = 25s;
constexpr size_t kMostActors = 8;

}  // namespace

World::World(uint64_t seed) : random_(seed), simulation_(MakeRef<Simulation>(random_())) {}

void World::Dismantle() {
  ending_ = true;
  for (Actor& actor : actors_) actor.worker->Stop();
  simulation_->Clear();
  for (Actor& actor : actors_) actor.worker.reset();
}

void World::After(Duration delay, Task task) {
  simulation_->RunAt(simulation_->Now() + delay, std::move(task));
}

bool World::RunUntil(const std::function<bool()>& condition) {
  for (Duration step = 1ms; !condition(); step += step / 4) {
    if (step > kPatience / 4) return false;
    simulation_->RunFor(step);
  }
  return true;
}

Actor& World::NewActor(WorkerOptions options) {
  Actor& actor = actors_.emplace_back();
  actor.number = static_cast<int>(actors_.size()) - 1;
  actor.is_client = options.client;
  actor.host = simulation_->AddHost();
  had_outsiders_ |= options.client;
  if (options.name.empty()) options.name = "w" + std::to_string(actor.number);
  options.store = store_;
  options.compute_threads = 1;
  options.deterministic = OneIn(3);
  if (OneIn(3)) {
    options.max_queued_calls = 3;
    has_narrow_window_ = true;
    // One thread runs every worker.
    options.blocks_for_room = false;
  }
  // One that leaves a running group may well own values that others still hold.
  options.on_leak = options.world_size ? "error" : "ignore";
  actor.worker = std::make_unique<Worker>(std::move(options));
  for (const auto& each : equip) each(actor);
  return actor;
}

rpc::Environment World::EnvironmentOf(const Actor& actor) const {
  return {simulation_->AsClock(), simulation_, actor.host};
}

void World::Populate() {
  const int size = 2 + Random(3);
  if (dynamic_) {
    for (int i = 0; i < size; ++i) Join();
    had_outsiders_ = std::ranges::any_of(actors_, &Actor::is_client);
    return;
  }
  std::vector<rpc::Member> members;
  for (int rank = 0; rank < size; ++rank) {
    const Actor& actor = NewActor({.rank = rank, .world_size = size});
    members.push_back({actor.worker->options().name, actor.host->address(), rank});
    ThrowIfError(rpc::RestoreStaticMember(*WithPrefix("weft/group", store_), members.back(), size));
  }
  for (Actor& actor : actors_) {
    Plumbing::StartIn(*actor.worker, EnvironmentOf(actor),
                      ValueOrThrow(rpc::Membership::Static(members, members[actor.number])));
    actor.state = Actor::State::kPresent;
  }
}

void World::Join() {
  if (settled_ || actors_.size() >= kMostActors) return;
  const bool as_client = !dynamic_ || (Present(/*members_only=*/true).size() >= 2 && OneIn(3));
  had_outsiders_ = true;
  if (Start(NewActor({.client = as_client}))) {
    Count(as_client ? "clients attached" : "members joined");
  }
}

bool World::Start(Actor& actor) {
  try {
    Plumbing::StartIn(*actor.worker, EnvironmentOf(actor));
    for (const Actor* other : actor.is_client ? std::vector<Actor*>() : Present(!dynamic_)) {
      other->worker->InfoOf(actor.worker->options().name);
      if (!other->is_client) actor.worker->InfoOf(other->worker->options().name);
    }
    actor.state = Actor::State::kPresent;
    return true;
  } catch (const Error& error) {
    actor.state = Actor::State::kGone;
    simulation_->Crash(*actor.host);
    // It may have heard a member that the others cannot.
    if (!anyone_cut_off_ || !dynamic_) Violation(std::string("a join failed: ") + error.what());
    return false;
  }
}

bool World::Doom(const Actor& actor) {
  if (settled_ || actor.state != Actor::State::kPresent) return false;
  if (!actor.is_client) {
    // A successor waits for the others, and one thread can see only one such wait through.
    if (dynamic_ ? Present(/*members_only=*/true).size() == 1 : vacant_ != nullptr) return false;
    if (!dynamic_) vacant_ = &actor;
  }
  anyone_died_ = anyone_left_ = links_broke_ = true;
  return true;
}

void World::KillSoon(Actor& actor) {
  After(Moment() / 8, [this, &actor] {
    if (Doom(actor)) Kill(actor);
  });
}

void World::Strike() {
  if (settled_) return;
  Actor& actor = AnyPresent();
  const int kind = Random(6);
  if (kind < 2) {
    links_broke_ = true;
    simulation_->CutLinks(*actor.host);
    Count("links cut");
  } else if (kind == 2) {
    const Actor* const one = &AnyMember();
    const Actor* const other = &AnyMember();
    simulation_->Partition(*one->host, *other->host);
    After(1ms * Random(1500), [=, this] {
      if (one->is_cut_off || other->is_cut_off) return;
      simulation_->Heal(*one->host, *other->host);
    });
    Count("short partitions");
  } else if (Doom(actor)) {
    kind == 3 ? CutOff(actor) : Kill(actor);
  }
}

void World::CutOff(Actor& actor) {
  actor.state = Actor::State::kLeaving;
  actor.is_cut_off = anyone_cut_off_ = true;
  for (const Actor& other : actors_) {
    if (&other != &actor) simulation_->Partition(*actor.host, *other.host);
  }
  After(kTimeToBeMissed, [this, &actor] { Kill(actor); });
  Count("workers cut off");
}

void World::Kill(Actor& actor) {
  actor.state = Actor::State::kGone;
  const WorkerInfo dead = actor.worker->info();
  actor.worker->Stop();
  simulation_->Crash(*actor.host);
  Count("workers killed");
  if (actor.is_client || OneIn(4)) return;
  After(Moment(), [this, dead, size = actor.worker->options().world_size] {
    if (settled_ || actors_.size() >= kMostActors) return;
    // A newcomer to a dynamic group may have been given its rank.
    const std::optional<int> rank = size ? std::optional(dead.rank) : std::nullopt;
    if (!Start(NewActor({.name = dead.name, .rank = rank, .world_size = size}))) return;
    vacant_ = nullptr;
    Count("workers restarted");
  });
}

void World::Leave(Actor& actor) {
  actor.state = Actor::State::kLeaving;
  // A static member serves on until all have asked, so nothing may fail for its sake.
  anyone_left_ |= dynamic_ || actor.is_client;
  had_outsiders_ |= !ending_;
  try {
    actor.worker->Shutdown(kPatience);
    if (vacant_ && !actor.is_client) Violation("a shutdown did not miss a dead member");
  } catch (const Error& error) {
    if (!vacant_ || !absl::StrContains(error.what(), vacant_->worker->options().name)) {
      Violation(std::string("a shutdown failed: ") + error.what());
    }
  }
  simulation_->Crash(*actor.host);
  actor.state = Actor::State::kGone;
  Count("shutdowns");
  // A client may yet list one of that name that was cut off.
  if (!dynamic_ || actor.is_client || anyone_cut_off_) return;
  for (const Actor* other : Present(/*members_only=*/false)) {
    for (const WorkerInfo& member : other->worker->members()) {
      if (member.name == actor.worker->options().name) Violation("a member that left is listed");
    }
  }
}

void World::ShutDown() {
  ending_ = true;
  for (Actor* actor : Present(/*members_only=*/false)) {
    After(Moment(), [this, actor] { Leave(*actor); });
  }
  // The group turns a client's calls away as it ends.
  anyone_left_ |= std::ranges::any_of(actors_, &Actor::is_client);
  const auto all_gone = [this] {
    return std::ranges::all_of(actors_,
                               [](const Actor& a) { return a.state == Actor::State::kGone; });
  };
  if (!RunUntil(all_gone)) Violation("shutdown hung");
  simulation_->RunFor(kPatience);
}

void World::Disturb(Actor& actor) {
  Faults faults;
  const auto disturb = [&](const char* kind, int most) {
    if (OneIn(2)) faults[kind] = {Random(most + 1), Random(most), OneIn(3) ? Moment() : 0ns};
  };
  if (loses_control_messages_) {
    for (const char* kind : {"fork", "accept", "delete", "release"}) disturb(kind, 3);
    disturb("step", 2);
  }
  if (fails_user_calls_ && OneIn(2)) {
    constexpr std::array kKinds = {"call", "remote", "fetch", "backward"};
    disturb(kKinds[Random(kKinds.size())], 2);
  }
  actor.worker->InjectFaults(faults);
}

std::vector<Actor*> World::Present(bool members_only) {
  std::vector<Actor*> present;
  for (Actor& actor : actors_) {
    if (actor.state == Actor::State::kPresent && !(members_only && actor.is_client)) {
      present.push_back(&actor);
    }
  }
  return present;
}

Actor& World::AnyPresent() {
  const std::vector<Actor*> present = Present(/*members_only=*/false);
  return *present[Random(present.size())];
}

Actor& World::AnyMember() {
  const std::vector<Actor*> members = Present(/*members_only=*/true);
  return *members[Random(members.size())];
}

Actor* World::AnyThatMayLeave() {
  if (settled_) return nullptr;
  Actor& actor = AnyPresent();
  const bool may = actor.is_client || (dynamic_ && Present(/*members_only=*/true).size() > 1);
  return may && actor.duties == 0 ? &actor : nullptr;
}

Caller World::Impatient(const Caller& caller, bool& may_expire) {
  may_expire = OneIn(8);
  return may_expire ? caller.WithTimeout(Moment()) : caller;
}

void World::Expect(const std::string& what, const Future<Value>& future, bool may_expire,
                   bool may_cancel, const Callback& then) {
  const bool cancels = may_cancel && OneIn(8);
  if (cancels) {
    After(Moment(), [this, what, future] {
      if (!future.Cancel()) return;
      Count("cancellations");
      if (!future.ready()) Violation(what + " did not fail at once when it was cancelled");
    });
  }
  const int64_t serial = NewSerial();
  awaited_[serial] = what;
  future.OnReady([=, this, began = simulation_->Now()](const Future<Value>& done) {
    if (simulation_->Now() - began > kLongestWait) Violation(what + " hung until its timeout");
    if (awaited_.erase(serial) == 0) Violation(what + " completed twice");
    Count(what + (done.status().ok() ? " succeeded" : " failed"));
    CheckFailure(what, done.status(), may_expire || cancels);
    if (then) simulation_->Post([then, done] { then(done); });
  });
}

bool World::IsOwedToADeparture(const absl::Status& status) const {
  if (!anyone_left_) return false;
  const absl::string_view text = status.message();
  const auto says = [&](absl::string_view part) { return absl::StrContains(text, part); };
  // A worker that is leaving says these of itself.
  if (says("has shut down") || says("released at shutdown") || says("not running")) return true;
  return std::ranges::any_of(actors_, [&](const Actor& actor) {
    const std::string& name = actor.worker->options().name;
    // To one that is cut off, it is the others who have gone.
    if (actor.is_cut_off && OriginOf(status).worker == name && says("unknown worker")) return true;
    const std::string worker = "worker \"" + name + "\"";
    return actor.state >= Actor::State::kLeaving &&
           (says("unknown " + worker) || says("lost " + worker) || says("cannot reach " + worker));
  });
}

void World::CheckFailure(const std::string& what, const absl::Status& status,
                         bool may_be_cut_short) {
  if (status.ok() || IsOwedToADeparture(status)) return;
  // A link that closes cancels what was being served for it.
  if (links_broke_ && (absl::IsUnavailable(status) || absl::IsCancelled(status))) return;
  // Nested calls may use up its reserve.
  if (has_narrow_window_ && absl::IsResourceExhausted(status)) return;
  if (IsInjected(status) && (fails_user_calls_ || what == "a step")) return;
  if (may_be_cut_short && (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status))) {
    return;
  }
  Violation(what + " failed: " + Describe(status));
}

bool World::Try(const std::string& what, const std::function<void()>& start) {
  try {
    start();
    return true;
  } catch (const Error& error) {
    CheckFailure(what, error.status(), /*may_be_cut_short=*/false);
    return false;
  }
}

void World::Ran(const Request& request, int64_t serial) {
  Count("handlers run");
  if (!ran_.insert(serial).second) Violation("a user's function ran twice for one call");
  if (said_not_to_have_run_.contains(serial)) Violation("a call that was said not to run, ran");
  if (request.cancelled()) Violation("a call was started after it had expired or was cancelled");
}

void World::NoteOutcome(int64_t serial, const absl::Status& status) {
  if (status.ok() && !ran_.contains(serial)) Violation("a call succeeded without having run");
  if (!OriginOf(status).worker.empty() || !absl::StrContains(status.message(), "did not run"))
    return;
  said_not_to_have_run_.insert(serial);
  if (ran_.contains(serial)) Violation("a call that ran was said not to have");
}

void World::Violation(const std::string& what) {
  if (!first_violation_.empty()) return;
  first_violation_ =
      absl::StrFormat("at %s, %s", FormatDuration(simulation_->Now().time_since_epoch()), what);
}

void World::CheckFuturesEnded() {
  if (!RunUntil([this] { return awaited_.empty(); })) Violation(awaited_.begin()->second + " hung");
}

void World::CheckNothingIsHeld() {
  simulation_->RunFor(anyone_cut_off_ ? 2 * kLongestWait : kLongestWait);
  for (const Actor* actor : Present(/*members_only=*/false)) {
    const WorkerStats stats = actor->worker->stats();
    if (stats == WorkerStats()) continue;
    Violation(absl::StrFormat("%s was left with %d calls, %d owned values, %d forks and %d passes",
                              actor->worker->options().name, stats.pending_calls, stats.owned_rrefs,
                              stats.forks, stats.passes));
  }
}

void World::Count(const std::string& event) {
  ++counts_[event];
  fingerprint_ = (fingerprint_ ^ std::hash<std::string>()(event) ^
                  static_cast<uint64_t>(simulation_->Now().time_since_epoch().count())) *
                 0x100000001B3;
}

}  // namespace weft::sim
