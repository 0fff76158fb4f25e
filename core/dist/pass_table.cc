#include "core/dist/pass_table.h"

#include "core/function/make_function.h"

namespace weft::dist {
namespace {

constexpr char kTakeOver[] = "weft::pass.take_over";

}  // namespace

PassTable::PassTable(std::shared_ptr<rpc::Agent> agent) : agent_(std::move(agent)) {
  rpc::Agent::Extensions& extensions = agent_->extensions();
  extensions.enter_scope = [this](ByteReader& bytes) { return Enter(bytes); };
  Registry& control = extensions.control_functions;
  control.Add(MakeFunction(kReleasePass, [this](PassId id) { Release(id); }));
  control.Add(MakeFunction(kDiscardBackward, [this](PassId id, BackwardId backward) -> Value {
    const Ref<PassState> pass = Find(id);
    return pass ? pass->Discard(backward) : Value();
  }));
  control.Add(MakeFunction(kTakeOver, [this](PassId id, const Value& callees) {
    return TakeOver(id, callees.ToString());
  }));
}

PassId PassTable::Begin() {
  const PassId id = agent_->NewId();
  auto pass = MakeRef<PassState>(agent_, id, agent_->group().self());
  const std::lock_guard lock(mutex_);
  passes_.emplace(id, std::move(pass));
  return id;
}

Ref<PassState> PassTable::Enter(ByteReader& bytes) {
  const PassId id = bytes.Varint();
  rpc::PeerRef origin = agent_->group().Read(bytes);
  if (!origin || !std::in_range<int64_t>(id)) {
    Throw(absl::DataLossError("a malformed pass id arrived"));
  }
  const std::lock_guard lock(mutex_);
  Ref<PassState>& pass = passes_[id];
  if (!pass) pass = MakeRef<PassState>(agent_, id, std::move(origin));
  return pass;
}

Ref<PassState> PassTable::Find(PassId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = passes_.find(id);
  return found != passes_.end() ? found->second : nullptr;
}

void PassTable::Release(PassId id) {
  std::unique_lock lock(mutex_);
  const auto released = passes_.extract(id);
  lock.unlock();
  if (released) released.mapped()->released = true;
}

Future<Value> PassTable::HandOver() {
  std::unique_lock lock(mutex_);
  const auto passes = passes_;
  lock.unlock();
  std::vector<Future<Value>> answers;
  for (const auto& [id, pass] : passes) {
    if (pass->origin()->id == agent_->group().own_id()) continue;
    const std::vector<rpc::PeerRef> callees = pass->TakeCallees();
    if (callees.empty()) continue;
    ByteWriter bytes;
    for (const rpc::PeerRef& callee : callees) rpc::Membership::Write(*callee, bytes);
    answers.push_back(agent_->Notify(pass->origin(), kTakeOver,
                                     MakeArguments(id, Value::Bytes(std::string(bytes.view()))),
                                     rpc::Pace::kNow));
    answers.back().OnReady([pass = pass, callees](const Future<Value>& taken) {
      if (taken.status().ok() && taken.value() == Value(true)) return;
      for (const rpc::PeerRef& callee : callees) pass->OnCall(callee);
    });
  }
  return rpc::WhenAllEnd(answers);
}

// The origin's entry is open, or was made by a late call and awaits that caller's release. Either
// way its own release is still to come.
bool PassTable::TakeOver(PassId id, const std::string& callees) {
  const Ref<PassState> pass = Find(id);
  if (!pass) return false;
  for (ByteReader bytes(callees); bytes.remaining() > 0;) {
    if (const rpc::PeerRef callee = agent_->group().Read(bytes)) pass->OnCall(callee);
  }
  return true;
}

void PassTable::Clear() {
  std::unique_lock lock(mutex_);
  const auto released = std::exchange(passes_, {});
  lock.unlock();
  for (const auto& [id, pass] : released) pass->released = true;
}

size_t PassTable::size() const {
  const std::lock_guard lock(mutex_);
  return passes_.size();
}

}  // namespace weft::dist
