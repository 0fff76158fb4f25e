#include "core/net/reactor.h"

#include <sys/eventfd.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "core/base/brief_mutex.h"
#include "core/base/status_macros.h"
#include "core/net/socket.h"

#ifdef __SANITIZE_THREAD__
extern "C" void __sanitizer_syscall_pre_impl_close(long fd);
#endif

namespace weft::net {
namespace {

using namespace std::chrono_literals;

// While sources are hot, the longest that a cold descriptor goes unnoticed. A turn of the libuv
// loop costs over a microsecond, so it cannot be part of every poll.
constexpr Duration kLoopInterval = 50us;
constexpr Duration kStaysHot = 1ms;
constexpr size_t kLooks = 8;

template <class Handle>
uv_handle_t* AsHandle(Handle* handle) {
  return reinterpret_cast<uv_handle_t*>(handle);
}

// libuv aborts if it runs out of descriptors while making its first loop, or if it has to close one
// with the number of a standard stream. This checks that there are enough, and occupies any such
// number that is free for as long as the result lives.
absl::StatusOr<std::vector<Fd>> MakeWayForLoop() {
  constexpr size_t kLoopDescriptors = 7;
  std::vector<Fd> standard;
  std::vector<Fd> others;
  while (others.size() < kLoopDescriptors) {
    Fd fd(eventfd(0, EFD_CLOEXEC));
    if (!fd.valid()) return SystemFailure(errno, "cannot create an event loop");
    (fd.get() <= STDERR_FILENO ? standard : others).push_back(std::move(fd));
  }
  return standard;
}

// libuv closes its descriptors with a bare system call. Unless the thread sanitizer is told, it
// takes the next use of one of those numbers for a race with the loop.
void AnnounceClosing([[maybe_unused]] const uv_loop_t& loop) {
#ifdef __SANITIZE_THREAD__
  for (const int fd :
       {loop.backend_fd, loop.async_io_watcher.fd, loop.signal_pipefd[0], loop.signal_pipefd[1]}) {
    if (fd >= 0) __sanitizer_syscall_pre_impl_close(fd);
  }
#endif
}

}  // namespace

struct Reactor::Loop {
  uv_loop_t uv;
  uv_timer_t alarm;
  // Not a uv_async_t. Its receiver spins and yields until the sender has finished, which takes tens
  // of microseconds, or a time slice, whenever waking it has taken the sender's core.
  Fd bell;
  std::optional<Watch> bell_watch;
};

// Outlives its Watch, because libuv closes handles asynchronously.
struct Reactor::Watch::Handle {
  static void OnEvents(uv_poll_t* uv, int status, int ready) {
    auto* handle = static_cast<Handle*>(uv->data);
    // libuv stops watching at an error, though data may be queued ahead of it.
    if (status < 0) uv_poll_start(uv, handle->events, OnEvents);
    ++handle->reactor->events_seen_;
    // Or what the callback posts would ring for a thread that is already awake.
    handle->reactor->sleeping_.store(false, std::memory_order_relaxed);
    handle->callback(status < 0 || (ready & UV_READABLE), status < 0 || (ready & UV_WRITABLE));
  }

  uv_poll_t poll;
  Reactor* reactor;
  Callback callback;
  bool usable = false;
  int events = 0;
};

Reactor::Watch::Watch(Reactor& reactor, int fd, Callback callback)
    : handle_(new Handle{{}, &reactor, std::move(callback)}) {
  handle_->usable = uv_poll_init(&reactor.loop_->uv, &handle_->poll, fd) == 0;
  handle_->poll.data = handle_;
}

Reactor::Watch::~Watch() {
  if (!handle_->usable) {
    delete handle_;
    return;
  }
  uv_close(AsHandle(&handle_->poll),
           [](uv_handle_t* uv) { delete static_cast<Handle*>(uv->data); });
}

void Reactor::Watch::Set(bool readable, bool writable) {
  const int events = (readable ? UV_READABLE : 0) | (writable ? UV_WRITABLE : 0);
  if (std::exchange(handle_->events, events) == events || !handle_->usable) return;
  uv_poll_start(&handle_->poll, events, Handle::OnEvents);
}

Reactor::Reactor() = default;
Reactor::~Reactor() { Close(); }

absl::StatusOr<std::shared_ptr<Reactor>> Reactor::Create() {
  WEFT_ASSIGN_OR_RETURN(const std::vector<Fd> placeholders, MakeWayForLoop());
  auto loop = std::make_unique<Loop>();
  loop->bell = Fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  const int error = loop->bell.valid() ? -uv_loop_init(&loop->uv) : errno;
  if (error != 0) return SystemFailure(error, "cannot create an event loop");
  uv_timer_init(&loop->uv, &loop->alarm);
  std::shared_ptr<Reactor> reactor(new Reactor);
  reactor->loop_ = std::move(loop);
  const int bell = reactor->loop_->bell.get();
  const auto silence = [bell](bool, bool) {
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
  };
  reactor->loop_->bell_watch.emplace(*reactor, bell, silence).Set(/*readable=*/true, false);
  return reactor;
}

void Reactor::Close() {
  if (!loop_) return;
  {
    std::vector<Task> posted;
    std::map<Timer, Task> timers;
    const std::lock_guard lock(mutex_);
    closed_ = true;
    posted.swap(posted_);
    timers.swap(timers_);
  }
  hot_.clear();
  loop_->bell_watch.reset();
  uv_close(AsHandle(&loop_->alarm), nullptr);
  uv_run(&loop_->uv, UV_RUN_NOWAIT);
  AnnounceClosing(loop_->uv);
  uv_loop_close(&loop_->uv);
  const std::lock_guard lock(bell_mutex_);
  loop_.reset();
}

bool Reactor::Poll(bool persist) {
  const TimePoint now = Now();
  last_polled_.store(now, std::memory_order_relaxed);
  bool worked = false;
  const bool loop_is_due = hot_.empty() || now >= next_loop_run_;
  if (loop_is_due || watches_hot_sockets()) worked |= RunLoop(false);
  if (loop_is_due) {
    next_loop_run_ = now + kLoopInterval;
    worked |= Cool(now - kStaysHot);
    worked |= RunTimers(now);
  }
  worked |= RunPosted();
  for (size_t looks = 0;; RelaxCpu()) {
    for (const std::shared_ptr<Source>& source : hot_) {
      if (source->Poll()) {
        source->last_work_ = now;
        worked = true;
      }
    }
    looks += hot_.size();
    if (worked || !persist || hot_.empty() || hot_sockets_ > 0 || looks >= kLooks) return worked;
  }
}

void Reactor::Sleep(TimePoint deadline) {
  if (RunPosted() || Cool(kNever)) return;
  // Paired with Wake(): either it sees that we sleep, or we see that it was called.
  sleeping_.store(true);
  if (!woken_.exchange(false)) {
    deadline = std::min(deadline, next_timer_.load());
    if (deadline != kNever) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - Now());
      uv_update_time(&loop_->uv);
      // It repeats because libuv may fire it just before blocking, and would then block for good.
      uv_timer_start(
          &loop_->alarm, [](uv_timer_t*) {}, std::max<int64_t>(wait.count(), 0), 1);
    }
    RunLoop(true);
    uv_timer_stop(&loop_->alarm);
  }
  sleeping_.store(false);
  woken_.exchange(false);
  const TimePoint now = Now();
  last_polled_.store(now, std::memory_order_relaxed);
  next_loop_run_ = now + kLoopInterval;
  RunPosted();
  RunTimers(now);
}

void Reactor::Wake() {
  woken_.store(true);
  if (!sleeping_.load() || !sleeping_.exchange(false)) return;
  const std::lock_guard lock(bell_mutex_);
  if (loop_) eventfd_write(loop_->bell.get(), 1);
}

void Reactor::Post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (closed_) return;
    posted_.push_back(std::move(task));
    has_posted_.store(true, std::memory_order_release);
  }
  Wake();
}

void Reactor::HeatCold(Source& source) {
  if (source.hot_.exchange(true)) return;
  Post([this, source = source.shared_from_this()]() mutable {
    source->OnHot();
    source->last_work_ = Now();
    source->is_socket_ = source->ReadsSocket();
    hot_sockets_ += source->is_socket_;
    hot_.push_back(std::move(source));
  });
}

Clock::Timer Reactor::RunAt(TimePoint due, Task task) {
  std::unique_lock lock(mutex_);
  const Timer timer{due, ++timer_serial_};
  if (closed_) return timer;
  timers_.emplace(timer, std::move(task));
  if (due < next_timer_.load()) {
    next_timer_.store(due);
    lock.unlock();
    Wake();
  }
  return timer;
}

void Reactor::Cancel(Timer timer) {
  std::unique_lock lock(mutex_);
  const auto dropped = timers_.extract(timer);
  lock.unlock();
}

bool Reactor::RunPosted() {
  if (!has_posted_.load(std::memory_order_acquire)) return false;
  std::vector<Task> tasks;
  {
    const std::lock_guard lock(mutex_);
    tasks.swap(posted_);
    has_posted_.store(false, std::memory_order_relaxed);
  }
  for (Task& task : tasks) task();
  return true;
}

bool Reactor::RunTimers(TimePoint now) {
  bool ran = false;
  while (next_timer_.load() <= now) {
    std::unique_lock lock(mutex_);
    if (timers_.empty() || timers_.begin()->first.due > now) {
      next_timer_.store(timers_.empty() ? kNever : timers_.begin()->first.due);
      break;
    }
    auto timer = timers_.extract(timers_.begin());
    lock.unlock();
    timer.mapped()();
    ran = true;
  }
  return ran;
}

bool Reactor::RunLoop(bool block) {
  const uint64_t before = events_seen_;
  uv_run(&loop_->uv, block ? UV_RUN_ONCE : UV_RUN_NOWAIT);
  return events_seen_ != before;
}

bool Reactor::Cool(TimePoint idle_since) {
  bool worked = false;
  std::erase_if(hot_, [&](const std::shared_ptr<Source>& source) {
    if (source->last_work_ >= idle_since) return false;
    // Work that arrives after this point heats the source; the last poll finds what came before.
    source->hot_.store(false);
    hot_sockets_ -= source->is_socket_;
    source->OnCold();
    if (source->Poll()) {
      Heat(*source);
      worked = true;
    }
    return true;
  });
  return worked;
}

}  // namespace weft::net
