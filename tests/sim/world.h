#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/link/simulation.h"
#include "tensorweft.h"

namespace weft::sim {

// One life of one worker. It is kept to the end of the run, since events may still name it.
struct Actor {
  // One that has been cut off for good counts as leaving.
  enum class State : uint8_t { kJoining, kPresent, kLeaving, kGone };

  std::unique_ptr<Worker> worker;
  std::shared_ptr<Network> host;
  int number = 0;
  bool is_client = false;
  bool is_cut_off = false;
  State state = State::kJoining;
  // Work that it must see through before it leaves.
  int duties = 0;
};

// A simulated group, and the checks that hold whatever its workers are doing.
class World {
 public:
  using Callback = std::function<void(const Future<Value>&)>;

  explicit World(uint64_t seed);
  // Stops the workers and drops what is pending.
  void Dismantle();

  // A number in [0, bound).
  int Random(size_t bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(int count) { return Random(count) == 0; }
  // Up to a few round trips.
  Duration Moment() { return Duration(1 + Random(size_t{1} << (12 + Random(11)))); }
  Simulation& simulation() { return *simulation_; }
  void After(Duration delay, Task task);
  // False if it does not come true within minutes of simulated time.
  bool RunUntil(const std::function<bool()>& condition);

  // Each is given every actor before it starts, to register functions.
  std::vector<std::function<void(Actor&)>> equip;
  void Populate();
  // Both block, so the caller is the driver or an event of its own.
  void Join();
  void Leave(Actor& actor);
  void ShutDown();
  // Gives an actor new faults to inject.
  void Disturb(Actor& actor);
  // Breaks some links, parts two members for a moment, or kills or cuts off an actor, which may
  // then be restarted.
  void Strike();
  // While what it has just sent is on its way, if the group can spare it.
  void KillSoon(Actor& actor);
  // Whether the run has such faults.
  bool is_rough() const { return is_rough_; }

  std::deque<Actor>& actors() { return actors_; }
  Actor& AnyPresent();
  Actor& AnyMember();
  // Null if the group would be too small without it.
  Actor* AnyThatMayLeave();
  // No worker joins or leaves after this, until ShutDown().
  void StopChanges() { settled_ = true; }
  bool anyone_left() const { return anyone_left_; }
  // The owner of a value cannot know of an heir that is no member, and so cannot wait for it.
  bool heirs_are_safe() const { return !anyone_died_ || !had_outsiders_; }
  bool ending() const { return ending_; }

  // A call, with a timeout that may be too short. `Expect` then allows it to expire.
  Caller Impatient(const Caller& caller, bool& may_expire);
  // Checks that `future` completes once, and fails only for a reason that this run has given it.
  // It may be cancelled at some time. `then` runs as an event afterwards.
  void Expect(const std::string& what, const Future<Value>& future, bool may_expire,
              bool may_cancel, const Callback& then = nullptr);
  // The same check for a failure that has happened.
  void CheckFailure(const std::string& what, const absl::Status& status, bool may_be_cut_short);
  // Runs `start`, which may throw because a worker has left. Returns whether it did not.
  bool Try(const std::string& what, const std::function<void()>& start);

  // Every call of a user's function has a serial number, which its handler reports.
  int64_t NewSerial() { return ++serials_; }
  void Ran(const Request& request, int64_t serial);
  void NoteOutcome(int64_t serial, const absl::Status& status);

  void Violation(const std::string& what);
  void CheckFuturesEnded();
  void CheckNothingIsHeld();
  // Empty if there was none.
  const std::string& first_violation() const { return first_violation_; }
  // Sums up the order and the times of all that has happened.
  uint64_t fingerprint() const { return fingerprint_; }
  void Count(const std::string& event);
  const std::map<std::string, int64_t>& counts() const { return counts_; }

 private:
  // Returns whether it may die now, and if so counts on that.
  bool Doom(const Actor& actor);
  void CutOff(Actor& actor);
  void Kill(Actor& actor);
  // Returns whether it has joined.
  bool Start(Actor& actor);
  Actor& NewActor(WorkerOptions options);
  rpc::Environment EnvironmentOf(const Actor& actor) const;
  std::vector<Actor*> Present(bool members_only);
  bool IsOwedToADeparture(const absl::Status& status) const;

  std::mt19937_64 random_;
  const Ref<Simulation> simulation_;
  const std::shared_ptr<Store> store_ = NewMemoryStore();
  const bool dynamic_ = OneIn(2);
  const bool loses_control_messages_ = !OneIn(4);
  const bool fails_user_calls_ = OneIn(3);
  const bool is_rough_ = OneIn(2);
  std::deque<Actor> actors_;
  bool anyone_left_ = false;
  bool anyone_died_ = false;
  bool anyone_cut_off_ = false;
  bool links_broke_ = false;
  // Clients, and members that were joining or leaving.
  bool had_outsiders_ = false;
  bool has_narrow_window_ = false;
  // Of a static group: the member that is dead or doomed, and has no successor yet.
  const Actor* vacant_ = nullptr;
  bool settled_ = false;
  bool ending_ = false;

  int64_t serials_ = 0;
  std::set<int64_t> ran_;
  std::set<int64_t> said_not_to_have_run_;
  std::map<int64_t, std::string> awaited_;
  std::string first_violation_;
  uint64_t fingerprint_ = 0;
  std::map<std::string, int64_t> counts_;
};

}  // namespace weft::sim
