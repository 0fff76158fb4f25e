#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/base/clock.h"
#include "core/base/executor.h"
#include "core/link/link.h"

namespace weft {

// A clock, an executor and a network for a whole group of workers, on one thread. The seed decides
// how long each message and task is delayed, and so their order; the same seed replays exactly.
// Waiting on a future runs events until it is ready, and aborts if there are none or if hours pass:
// that is a hang.
class Simulation final : public Clock, public Executor {
 public:
  explicit Simulation(uint64_t seed) : random_(seed) {}

  // This, as the clock of a worker's environment, which keeps it alive.
  std::shared_ptr<Clock> AsClock();
  std::shared_ptr<Network> AddHost();
  // Closes every link of `host`. After Crash() it cannot be dialled either.
  void CutLinks(const Network& host);
  void Crash(const Network& host);
  // Holds back all that passes between the two, news of closed links included, until Heal().
  void Partition(const Network& one, const Network& other);
  void Heal(const Network& one, const Network& other);
  // The links that `host` has dialled so far lose all their messages, and neither end is told.
  void StallLinks(const Network& host);

  // Runs what is due within `span`, and moves the clock to its end.
  void RunFor(Duration span);
  // Drops all pending events, and the references that they hold.
  void Clear();
  size_t messages_sent() const { return messages_sent_; }

  TimePoint Now() const override { return now_; }
  Timer RunAt(TimePoint due, Task task) override;
  void Cancel(Timer timer) override;
  void Post(Task task) override;
  bool Await(FutureCore& future, Duration timeout) override;

 private:
  class Host;
  class End;

  // Two hosts' names, in ascending order.
  using Route = std::pair<std::string, std::string>;

  // Runs `arrival` when something that is sent now gets through.
  void Carry(const Route& route, Task arrival);
  bool RunNext(TimePoint limit);

  std::mt19937_64 random_;
  TimePoint now_;
  uint64_t serial_ = 0;
  size_t messages_sent_ = 0;
  std::map<Timer, Task> events_;
  std::map<std::string, Network::AcceptFunction> listeners_;
  std::multimap<std::string, std::shared_ptr<End>> ends_;
  // By the routes that are cut.
  std::map<Route, std::vector<Task>> held_back_;
};

}  // namespace weft
