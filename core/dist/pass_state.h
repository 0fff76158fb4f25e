#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/autograd/engine.h"
#include "core/rpc/agent.h"

namespace weft::dist {

// All three are unique in the group.
using PassId = uint64_t;
using BackwardId = uint64_t;
// Names a tensor's crossing of a link. The sender keeps the edge, and the receiver only this.
using EdgeId = uint64_t;

// One worker's share of one backward.
struct LocalBackward {
  LocalBackward(BackwardId id, bool retain_graph)
      : id(id), retain_graph(retain_graph), engine(retain_graph) {}

  const BackwardId id;
  const bool retain_graph;
  autograd::Engine engine;
  // Held while an edge is counted, so that nobody takes a half-counted one for counted.
  std::mutex counting;
  absl::flat_hash_set<EdgeId> counted;
};

// What one worker knows of one pass: the tensors that it sent, and its leaves' gradients.
//
// When the last reference goes, it releases the pass on every worker that it called. A call keeps
// its scope until it has settled, so no request can arrive after that release. Thread-safe.
class PassState final : public rpc::Scope {
 public:
  struct Sent {
    autograd::Edge edge;
    Shape shape;
    DType dtype;
  };

  PassState(std::shared_ptr<rpc::Agent> agent, PassId id) : agent_(std::move(agent)), id_(id) {}
  ~PassState() override;

  // The pass of the call being served. Throws Error if it has none.
  static PassState& Of(const CallContext& context);

  rpc::Agent& agent() const { return *agent_; }
  uint64_t id() const override { return id_; }
  void OnCall(int rank) override;
  void OnSend(const Tensor& tensor, rpc::Encoder& encoder, ByteWriter& note) override;
  void OnReceive(const Tensor& tensor, int sender, ByteReader& note) override;

  // Throws NOT_FOUND for an edge that this worker does not have.
  Sent FindSent(EdgeId edge) const;
  std::shared_ptr<LocalBackward> JoinBackward(BackwardId id, bool retain_graph);
  void EndBackward(BackwardId id);

  void AddGradient(const Tensor& leaf, Tensor gradient);
  // Undefined if no backward has reached `leaf`.
  Tensor Gradient(const Tensor& leaf) const;

  // For the backwards that start on this worker. One that fails after it may have stored something
  // leaves gradients that nothing may use.
  void OnRootStarted() { ++running_roots_; }
  void OnRootEnded(bool left_partial_gradients);
  void ThrowIfIncomplete() const;
  void ThrowUnlessSettled() const;

 private:
  struct LeafGradient {
    // Held so that no other tensor can come to have its identity.
    Tensor leaf;
    Tensor gradient;
  };

  const std::shared_ptr<rpc::Agent> agent_;
  const PassId id_;
  std::atomic<int> running_roots_{0};
  std::atomic<bool> incomplete_{false};

  mutable std::mutex mutex_;
  absl::flat_hash_set<int> callees_;
  absl::flat_hash_map<EdgeId, Sent> sent_;
  absl::flat_hash_map<BackwardId, std::shared_ptr<LocalBackward>> backwards_;

  // Apart from the other, which the thread that reads the network needs, since sums take time.
  mutable std::mutex gradients_mutex_;
  absl::flat_hash_map<const void*, LeafGradient> gradients_;
};

// The passes that have reached a worker and have not been released. Thread-safe.
class PassTable {
 public:
  // Extends `agent`, and must last until its environment has stopped.
  explicit PassTable(std::shared_ptr<rpc::Agent> agent);

  PassId Begin() { return Enter(agent_->NewId())->id(); }
  // Null if it has been released.
  Ref<PassState> Find(PassId id) const;
  // Calls that are under way in the pass may finish. An unknown id is harmless.
  void Release(PassId id);
  void Clear();
  size_t size() const;

 private:
  Ref<PassState> Enter(PassId id);

  const std::shared_ptr<rpc::Agent> agent_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<PassId, Ref<PassState>> passes_;
};

}  // namespace weft::dist
