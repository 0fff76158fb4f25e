#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/executor.h"
#include "core/tensor/tensor.h"

// Parameters that change while others read them.
//
// The storage of a tracked parameter has *editions*: copies of its bytes, each current for a span
// of its Timeline. A Snapshot pins the moment at which it first reads, and sees the editions of
// that moment through the parameter and all its views. A Revision writes in place when nobody could
// tell, and otherwise makes a new edition. A thread with no snapshot sees the latest.
//
// An edition that nobody needs is reused, but is freed only with its storage, so that even a thread
// which reads with no snapshot never touches freed memory.
namespace weft {

// Orders the revisions of one worker's parameters. Thread-safe.
class Timeline;
std::shared_ptr<Timeline> NewTimeline();

// Does nothing if the storage is tracked already.
void Track(const Tensor& parameter, const std::shared_ptr<Timeline>& timeline);

// Thread-safe. It costs nothing until it is used to read a tracked storage.
class Snapshot {
 public:
  // Makes a snapshot, or none, the calling thread's until the scope ends.
  class Scope {
   public:
    explicit Scope(Snapshot* snapshot);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Snapshot* const snapshot_;
    void* const outer_;
  };

  Snapshot() = default;
  ~Snapshot() { Unpin(); }

  // The calling thread's, or null.
  static Snapshot* Current();

  // For one that several threads may use at once. Call it before any does.
  void CountUsers() { counts_users_ = true; }
  // The next read pins a later moment. What other threads are reading stays until they have ended.
  void Unpin();
  // From now on it sees the latest, and pins nothing.
  void Close();
  bool closed() const { return closed_; }

 private:
  friend class Editions;
  friend class RowReader;
  struct Pin {
    std::shared_ptr<Timeline> timeline;
    uint64_t moment;
  };

  uint64_t MomentOn(const std::shared_ptr<Timeline>& timeline);
  // Needs the lock.
  static void Drop(absl::InlinedVector<Pin, 1>& pins);

  // A RowReader's stands in for the one that the thread had.
  bool rows_only_ = false;
  Snapshot* principal_ = nullptr;

  bool counts_users_ = false;
  std::atomic<int> users_{0};
  std::atomic<bool> closed_{false};
  std::atomic<bool> used_{false};
  std::mutex mutex_;
  absl::InlinedVector<Pin, 1> pins_;
  absl::InlinedVector<Pin, 1> outgoing_pins_;
};

// The same elements in the edition that this thread sees, which no revision changes while the
// result lives. It has no history.
Tensor Frozen(const Tensor& tensor);

// Keeps revisions of single rows away from a table while its rows are copied out. Such a read
// does not make them copy the table. Does not nest.
class RowReader {
 public:
  explicit RowReader(const Tensor& table);
  ~RowReader();
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

 private:
  Editions* editions_ = nullptr;
  Snapshot stand_in_;
  std::optional<Snapshot::Scope> scope_;
};

// One change to several tracked parameters, which readers see whole or not at all.
class Revision {
 public:
  enum class Write : uint8_t {
    kNothing,
    // A few rows of what may be a huge table. That is in place unless a snapshot that is still
    // pinned has read it other than through a RowReader.
    kRows,
    kAll,
    // Never in place, for a writer that may block or fail half-way.
    kAside,
  };

  // Waits until no other revision of the parameters is under way, through `executor` if there is
  // one. Throws DEADLINE_EXCEEDED.
  Revision(std::vector<Tensor> parameters, Duration timeout, const Ref<Executor>& executor);
  // For a writer that has no deadline of its own, and so gives any step ample time.
  explicit Revision(std::vector<Tensor> parameters)
      : Revision(std::move(parameters), std::chrono::minutes(5), nullptr) {}
  // Without a Commit(), new editions are dropped.
  ~Revision();
  Revision(const Revision&) = delete;
  Revision& operator=(const Revision&) = delete;

  // Gives the tensor to change for each parameter that is to be written. Call it once.
  std::vector<Tensor> Open(absl::Span<const Write> writes);
  void Commit();

 private:
  struct Draft;

  void End(bool commit);

  const std::vector<Tensor> parameters_;
  // A read of its own must not wait for it.
  const Snapshot::Scope unpinned_{nullptr};
  std::vector<Timeline*> turns_;
  std::vector<Draft> drafts_;
};

}  // namespace weft
