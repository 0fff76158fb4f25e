#include <deque>
#include <mutex>
#include <tuple>

#include "capi/local_functions.h"
#include "core/base/log.h"
#include "core/worker/plumbing.h"

namespace weft::capi {
namespace {

// Keeps the process's log messages for a host that asks for them, since we may not call it.
class LogRelay {
 public:
  // Never destroyed, since threads may log while the process exits.
  static LogRelay& Get() {
    static auto* const relay = new LogRelay;
    return *relay;
  }

  void Switch(bool on) {
    const std::lock_guard switching(switch_mutex_);
    SetLogger(on ? Logger(std::bind_front(&LogRelay::Take, this)) : nullptr);
    std::unique_lock lock(mutex_);
    on_ = on;
    if (on) return;
    const std::deque<Entry> unread = std::exchange(entries_, {});
    const std::deque<Promise<Value>> readers = std::exchange(readers_, {});
    lock.unlock();
    for (const auto& [level, message] : unread) Log(level, message);
    for (const Promise<Value>& reader : readers) reader.Fail(Off());
  }

  Future<Value> Next() {
    const Promise<Value> reader;
    {
      const std::lock_guard lock(mutex_);
      if (!on_) Throw(Off());
      std::erase_if(readers_, [](const Promise<Value>& each) { return each.ready(); });
      readers_.push_back(reader);
    }
    Deliver();
    return reader.future();
  }

 private:
  using Entry = std::pair<LogLevel, std::string>;
  static constexpr size_t kMaxEntries = 1024;

  static absl::Status Off() {
    return absl::FailedPreconditionError("logs go to standard error; see weft::keep_logs");
  }

  void Take(LogLevel level, std::string_view message) {
    {
      const std::lock_guard lock(mutex_);
      if (entries_.size() < kMaxEntries) {
        entries_.emplace_back(level, message);
      } else {
        entries_.back() = {LogLevel::kWarning, "messages were dropped, because nobody read them"};
      }
    }
    Deliver();
  }

  void Deliver() {
    std::unique_lock lock(mutex_);
    while (!entries_.empty() && !readers_.empty()) {
      Entry entry = std::move(entries_.front());
      const Promise<Value> reader = std::move(readers_.front());
      entries_.pop_front();
      readers_.pop_front();
      lock.unlock();
      const bool taken = reader.Set(
          Value::Tuple({entry.first == LogLevel::kError ? "error" : "warning", entry.second}));
      lock.lock();
      // Its reader had been cancelled.
      if (!taken) entries_.push_front(std::move(entry));
    }
  }

  std::mutex switch_mutex_;
  std::mutex mutex_;
  bool on_ = false;
  std::deque<Entry> entries_;
  std::deque<Promise<Value>> readers_;
};

// Unlike a ProfileRange it belongs to no thread, since a goroutine may move.
struct RangeObject final : Object {
  static constexpr std::string_view kClassName = "Range";
  std::string_view class_name() const override { return kClassName; }

  RangeObject(profile::Recorder& recorder, std::string name)
      : recorder(&recorder), event(recorder.Begin(profile::Kind::kRange, std::move(name))) {}
  ~RangeObject() override {
    try {
      recorder->End(std::move(event));
    } catch (const std::bad_alloc&) {
      recorder->AddDropped(1);
    }
  }

  const Ref<profile::Recorder> recorder;
  profile::Event event;
};

}  // namespace

void AddInsightFunctions(Registry& functions) {
  functions.Add(MakeFunction("weft::metrics() -> Dict(str, Any)",
                             [](const Here& here) { return here.caller().metrics(); }));
  functions.Add(MakeFunction("weft::prometheus() -> str", [](const Here& here) {
    return here.caller().metrics().ToPrometheus();
  }));
  functions.Add(
      MakeFunction("weft::holdings(int limit=100) -> Dict(str, Any)[]",
                   [](const Here& here, uint32_t limit) { return here.caller().holdings(limit); }));
  functions.Add(MakeFunction(
      "weft::begin_range(str name) -> Range?", [](const Here& here, std::string name) -> Value {
        profile::Recorder* const recorder = Plumbing::RecorderOf(here.caller());
        return recorder != nullptr ? MakeRef<RangeObject>(*recorder, std::move(name)) : nullptr;
      }));
  functions.Add(MakeFunction("weft::finish_profile() -> str", [](const Here& here) {
    const std::shared_ptr<const Profile>& profile = here.setting().profile;
    if (!profile) Throw(absl::FailedPreconditionError("the context has no profile of its own"));
    return profile->Finish().ToChromeTrace();
  }));
  functions.Add(MakeFunction("weft::keep_logs(bool keep) -> ()",
                             [](bool on) { LogRelay::Get().Switch(on); }));
  functions.Add(MakeFunction("weft::next_log() -> (str level, str message)",
                             [] { return LogRelay::Get().Next(); }));
}

}  // namespace weft::capi
