#include "core/dist/pass_state.h"

#include "core/dist/received.h"
#include "core/function/make_function.h"

namespace weft::dist {
namespace {

constexpr char kRelease[] = "weft::pass.release";

}  // namespace

PassState::~PassState() {
  for (const int rank : callees_) {
    agent_->Notify(rank, kRelease, MakeArguments(id_), rpc::Pace::kLazy);
  }
}

PassState& PassState::Of(const CallContext& context) {
  if (!context.scope) Throw(absl::FailedPreconditionError("the call was not made in a pass"));
  return static_cast<PassState&>(*context.scope);
}

void PassState::OnCall(int rank) {
  const std::lock_guard lock(mutex_);
  callees_.insert(rank);
}

void PassState::OnSend(const Tensor& tensor, rpc::Encoder& encoder, ByteWriter& note) {
  const bool is_reply = encoder.role() == rpc::Encoder::Role::kReply;
  // A reply may be sent from any thread, so only a request can heed its thread's NoGrad.
  if (!is_reply && !autograd::IsRecording()) return;
  Sent sent{autograd::EdgeOf(tensor), Shape(tensor.shape().begin(), tensor.shape().end()),
            tensor.dtype()};
  const EdgeId edge = agent_->NewId();
  note.Varint(edge);
  // Both ends of a call to self share one engine, which must count everything before it runs.
  if (is_reply && encoder.receiver() != agent_->group().own_rank()) {
    if (const std::optional<EdgeIds> back = EdgesLeadingBack(sent.edge, id_, encoder.receiver())) {
      note.Varint(back->size());
      for (const EdgeId each : *back) note.Varint(each);
    }
  }
  const std::lock_guard lock(mutex_);
  sent_.emplace(edge, std::move(sent));
}

void PassState::OnReceive(const Tensor& tensor, int sender, ByteReader& note) {
  if (!IsFloating(tensor.dtype())) return note.Invalidate();
  const EdgeId edge = note.Varint();
  std::optional<EdgeIds> back;
  if (note.remaining() > 0) {
    for (EdgeId& each : back.emplace(note.Count())) each = note.Varint();
  }
  autograd::SetHistory(tensor, MakeRef<Received>(id_, sender, edge, std::move(back)));
}

PassState::Sent PassState::FindSent(EdgeId edge) const {
  const std::lock_guard lock(mutex_);
  const auto found = sent_.find(edge);
  if (found == sent_.end()) {
    Throw(Failure(Code::kNotFound, "pass %d is unknown here, or has been released", id_));
  }
  return found->second;
}

std::shared_ptr<LocalBackward> PassState::JoinBackward(BackwardId id, bool retain_graph) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<LocalBackward>& backward = backwards_[id];
  if (!backward) backward = std::make_shared<LocalBackward>(id, retain_graph);
  return backward;
}

void PassState::EndBackward(BackwardId id) {
  std::unique_lock lock(mutex_);
  const auto ended = backwards_.extract(id);
  lock.unlock();
}

void PassState::AddGradient(const Tensor& leaf, Tensor gradient) {
  const std::lock_guard lock(gradients_mutex_);
  LeafGradient& kept = gradients_[leaf.identity()];
  kept.leaf = leaf;
  autograd::Deposit(kept.gradient, std::move(gradient));
}

Tensor PassState::Gradient(const Tensor& leaf) const {
  ThrowIfIncomplete();
  const std::lock_guard lock(gradients_mutex_);
  const auto found = gradients_.find(leaf.identity());
  return found != gradients_.end() ? found->second.gradient : Tensor();
}

void PassState::OnRootEnded(bool left_partial_gradients) {
  if (left_partial_gradients) incomplete_ = true;
  --running_roots_;
}

void PassState::ThrowUnlessSettled() const {
  if (running_roots_ > 0) {
    Throw(Failure(Code::kFailedPrecondition, "a backward of pass %d is still running", id_));
  }
  ThrowIfIncomplete();
}

void PassState::ThrowIfIncomplete() const {
  if (!incomplete_) return;
  Throw(Failure(Code::kFailedPrecondition,
                "a backward of pass %d failed, so its gradients are incomplete; begin a new pass",
                id_));
}

PassTable::PassTable(std::shared_ptr<rpc::Agent> agent) : agent_(std::move(agent)) {
  rpc::Agent::Extensions& extensions = agent_->extensions();
  extensions.enter_scope = [this](PassId id) { return Enter(id); };
  extensions.control_functions.Add(MakeFunction(kRelease, [this](PassId id) { Release(id); }));
}

Ref<PassState> PassTable::Enter(PassId id) {
  if (!std::in_range<int64_t>(id)) Throw(absl::DataLossError("a malformed pass id arrived"));
  const std::lock_guard lock(mutex_);
  Ref<PassState>& pass = passes_[id];
  if (!pass) pass = MakeRef<PassState>(agent_, id);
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
}

void PassTable::Clear() {
  std::unique_lock lock(mutex_);
  const auto released = std::exchange(passes_, {});
  lock.unlock();
}

size_t PassTable::size() const {
  const std::lock_guard lock(mutex_);
  return passes_.size();
}

}  // namespace weft::dist
