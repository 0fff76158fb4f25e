#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/autograd/modes.h"
#include "core/script/runtime/data.h"
#include "core/script/runtime/program.h"
#include "core/worker/pass.h"

namespace weft::script {

// One call or fork of a script. Its frames are on the heap, so it holds a thread only while it
// computes: it parks on a future, and the worker's executor takes it up again. One thread at a time
// runs it.
class ScriptTask final : public RefCounted, public Watchdog {
 public:
  // Runs `routine` on this thread until it ends or has to wait. Returns its result as a host's
  // value, or else a future of that. The arguments are a host's values. Throws Error.
  static Value Serve(const std::shared_ptr<const Program>& program, const Routine& routine,
                     const CallContext& call, absl::Span<Value> arguments);

  ScriptTask(std::shared_ptr<const Program> program, Request request, Ref<RefCounted> call)
      : program_(std::move(program)), request_(std::move(request)), call_(std::move(call)) {}

  // The rest is for natives.
  const Program& program() const { return *program_; }
  // In the task's pass, and with its deadline.
  const Caller& caller() const;
  Future<Value> Fork(const Routine& routine, Value::Items arguments);
  // An Op::kRescope must follow each of these.
  uint64_t BeginPass();
  void EndPass();
  // Before anything that may block.
  void GiveUpTurns() { turns_.GiveUp(); }
  void CheckWanted() const override;

 private:
  struct Frame {
    const Routine* routine;
    // The one being run, or the call that is.
    const Instruction* at;
    size_t base;
  };
  enum class Pause : uint8_t { kFinished, kWaiting, kRescope, kYield };

  // In interpreter.cc.
  Pause Execute();
  Value* PushFrame(const Routine& routine);
  void PopFrame();
  Value CallOperator(const Site& site, Value* registers) const;
  Value ResultOf(const Future<Value>& future, TypeRef type) const;

  void Begin(const Routine& routine);
  Pause Run();
  void Resume();
  void MakeResumable();
  void Park(Pause pause);
  void Wake();
  void Interrupt();
  // Releases all that it holds.
  void End();
  absl::Status EndWithCurrentException();
  std::string Trace() const;

  // False if it must wait for `awaited_`.
  bool TakeTurns();
  ScriptTask& root() { return root_ ? *root_ : *this; }
  void Watch(ScriptTask& sleeper);
  void StopWatching(ScriptTask& sleeper);

  const std::shared_ptr<const Program> program_;
  const Request request_;
  // The one being served. Null for a direct call.
  const Ref<RefCounted> call_;
  // For a fork: the task of the call, and the caller that the forking task had.
  Ref<ScriptTask> root_;
  std::optional<Caller> inherited_;
  // Of work that the call's own deadline does not cover.
  TimePoint deadline_ = kNever;
  // For that deadline, from when it first waits.
  std::optional<Clock::Timer> alarm_;

  std::vector<Value> registers_;
  std::vector<Frame> frames_;
  Value result_;
  autograd::Mode mode_ = autograd::mode;
  std::vector<std::unique_ptr<Pass>> passes_;
  bool left_pass_ = false;
  Turns turns_;
  Future<Value> awaited_;
  // Whether `awaited_` might outlast the call.
  bool needs_watch_ = false;
  uint64_t watch_ticket_ = 0;
  uint64_t call_ticket_ = 0;

  // These two are set before it first parks.
  std::optional<Promise<Value>> promise_;
  Ref<Executor> executor_;
  std::atomic<bool> parked_{false};
  std::atomic<bool> interrupted_{false};

  // A root's: the tasks to wake if it is interrupted, numbered so that a simulation replays.
  std::mutex watch_mutex_;
  std::map<uint64_t, Ref<ScriptTask>> watched_;
  uint64_t watch_tickets_ = 0;
};

// What a Native is given.
class NativeCall {
 public:
  NativeCall(ScriptTask& task, const Site& site, const Value* registers)
      : task(task), site(site), registers_(registers) {}

  size_t size() const { return site.arguments.size(); }
  const Value& operator[](size_t index) const { return registers_[site.arguments[index].source]; }
  // The arguments from that one on.
  Value::Items From(size_t first) const;
  // A host's value as one of the site's type.
  Value Imported(const Value& value) const;

  ScriptTask& task;
  const Site& site;

 private:
  const Value* const registers_;
};

}  // namespace weft::script
