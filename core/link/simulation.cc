#include "core/link/simulation.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/base/future.h"
#include "core/tensor/device/copy.h"

namespace weft {
namespace {

// Heartbeats go on for ever, so running out of events is not the only sign of a hang.
constexpr Duration kLongestWait = std::chrono::hours(2);

// The same bytes, as a receiver would get them.
Attachments CopyOf(const Attachments& attachments) {
  Attachments copies;
  copies.reserve(attachments.size());
  for (const Attachment& original : attachments) {
    Ref<Storage> storage = Storage::Allocate(original.size, original.target);
    for (const DeviceEvent& event : original.ready) event.Synchronize();
    device::Copy({storage}, {original.storage, original.offset}, original.size);
    copies.push_back({std::move(storage), 0, original.size});
  }
  return copies;
}

}  // namespace

// One end of a link.
class Simulation::End final : public Link, public std::enable_shared_from_this<End> {
 public:
  End(Simulation& simulation, Route route) : simulation_(simulation), route_(std::move(route)) {}

  void Send(std::string_view envelope, Attachments attachments, Urgency) override {
    ++simulation_.messages_sent_;
    if (stalled) return;
    simulation_.Carry(route_, [far = far.lock(), envelope = std::string(envelope),
                               attachments = CopyOf(attachments)]() mutable {
      if (far && far->observer) std::shared_ptr(far->observer)->OnMessage(envelope, attachments);
    });
  }

  void Close(absl::Status reason) override {
    // Each end hears in its own time, and gets what is in flight until then.
    simulation_.Post([near = shared_from_this(), reason] { near->Report(reason); });
    if (stalled) return;
    simulation_.Carry(route_, [far = far.lock()] {
      if (far) far->Report(absl::UnavailableError("link closed"));
    });
  }

  std::string transport() const override { return far.expired() ? "" : "simulated"; }

  void Report(const absl::Status& reason) {
    if (observer) std::exchange(observer, nullptr)->OnClosed(reason);
  }

  std::weak_ptr<End> far;
  std::shared_ptr<Observer> observer;
  bool dialled = false;
  bool stalled = false;

 private:
  Simulation& simulation_;
  const Route route_;
};

class Simulation::Host final : public Network {
 public:
  Host(Simulation& simulation, std::string name)
      : simulation_(simulation), name_(std::move(name)) {}

  std::string address() const override { return name_; }
  void Serve(AcceptFunction accept) override { simulation_.listeners_[name_] = std::move(accept); }

  std::shared_ptr<Link> Dial(const std::string& address,
                             std::shared_ptr<Link::Observer> observer) override {
    const Route route = std::minmax(name_, address);
    auto near = std::make_shared<End>(simulation_, route);
    near->dialled = true;
    near->observer = std::move(observer);
    simulation_.ends_.emplace(name_, near);
    const auto listener = simulation_.listeners_.find(address);
    if (listener == simulation_.listeners_.end() || !simulation_.listeners_.contains(name_)) {
      simulation_.Carry(route,
                        [near] { near->Report(absl::NotFoundError("nothing listens there")); });
      return near;
    }
    auto far = std::make_shared<End>(simulation_, route);
    simulation_.ends_.emplace(address, far);
    near->far = far;
    far->far = near;
    far->observer = listener->second(far);
    return near;
  }

 private:
  Simulation& simulation_;
  const std::string name_;
};

std::shared_ptr<Clock> Simulation::AsClock() {
  return {this, [alive = Ref<Simulation>(this)](Clock*) {}};
}

std::shared_ptr<Network> Simulation::AddHost() {
  return std::make_shared<Host>(*this, "host" + std::to_string(++serial_));
}

void Simulation::CutLinks(const Network& host) {
  const auto [first, last] = ends_.equal_range(host.address());
  for (auto end = first; end != last; ++end) end->second->Close(absl::UnavailableError("link cut"));
}

void Simulation::Crash(const Network& host) {
  listeners_.erase(host.address());
  CutLinks(host);
}

void Simulation::Partition(const Network& one, const Network& other) {
  held_back_.try_emplace(std::minmax({one.address(), other.address()}));
}

void Simulation::Heal(const Network& one, const Network& other) {
  const auto held = held_back_.extract(std::minmax({one.address(), other.address()}));
  if (!held) return;
  for (Task& arrival : held.mapped()) Carry(held.key(), std::move(arrival));
}

void Simulation::StallLinks(const Network& host) {
  const auto [first, last] = ends_.equal_range(host.address());
  for (auto end = first; end != last; ++end) {
    const std::shared_ptr<End> far = end->second->far.lock();
    if (far && end->second->dialled) end->second->stalled = far->stalled = true;
  }
}

void Simulation::Carry(const Route& route, Task arrival) {
  Post([this, route, arrival = std::move(arrival)]() mutable {
    const auto cut = held_back_.find(route);
    cut == held_back_.end() ? arrival() : cut->second.push_back(std::move(arrival));
  });
}

void Simulation::RunFor(Duration span) {
  const TimePoint end = now_ + span;
  while (RunNext(end)) {
  }
  now_ = std::max(now_, end);
}

void Simulation::Clear() {
  listeners_.clear();
  held_back_.clear();
  for (const auto& [host, end] : std::exchange(ends_, {})) end->observer = nullptr;
  while (!events_.empty()) std::exchange(events_, {}).clear();
}

Clock::Timer Simulation::RunAt(TimePoint due, Task task) {
  const Timer timer{due, ++serial_};
  events_.emplace(timer, std::move(task));
  return timer;
}

void Simulation::Cancel(Timer timer) { events_.extract(timer); }

void Simulation::Post(Task task) {
  // Spread over three orders of magnitude, so that one message can trail a whole exchange.
  const uint64_t longest = uint64_t{1000} << (random_() % 11);
  RunAt(now_ + Duration(random_() % longest), std::move(task));
}

bool Simulation::Await(FutureCore& future, Duration timeout) {
  const TimePoint deadline = DeadlineAfter(now_, timeout);
  const TimePoint limit = deadline == kNever ? now_ + kLongestWait : deadline;
  while (!future.ready()) {
    if (RunNext(limit)) continue;
    if (deadline == kNever) {
      std::fputs("simulation: waiting for a future that nothing will complete\n", stderr);
      std::abort();
    }
    now_ = std::max(now_, deadline);
    return false;
  }
  return true;
}

bool Simulation::RunNext(TimePoint limit) {
  if (events_.empty() || events_.begin()->first.due > limit) return false;
  auto event = events_.extract(events_.begin());
  now_ = std::max(now_, event.key().due);
  event.mapped()();
  return true;
}

}  // namespace weft
