#pragma once

#include <tensorpipe/transport/connection.h>

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/brief_mutex.h"
#include "core/link/link.h"
#include "core/net/reactor.h"
#include "core/transport/pipe_guard.h"
#include "core/transport/stream.h"

namespace weft::transport {

// The longest frame that is buffered. Only a read that names its own length may be longer.
inline constexpr size_t kMaxFrameBytes = size_t{1} << 20;
// *Riders* are attachments that go just ahead of their frame. Those of one frame come to at most
// kMaxFrameBytes, and this keeps them few.
inline constexpr size_t kMinRiderBytes = size_t{32} << 10;

// Length-prefixed frames over a Stream: the TensorPipe connection of every transport. A Pipe
// uses it through TensorPipe's interface. The call lane uses Send() and ReadAll(), which do the
// same without a callback for each frame.
//
// Only the two ways to send a frame may be called off the poller. Operations queue until Attach().
// Every callback fires exactly once, from Poll() or with an error, and never under a lock.
class Connection final : public tensorpipe::transport::Connection, public net::Reactor::Source {
 public:
  using FailureCallback = std::function<void(const absl::Status&)>;
  using FrameCallback = std::function<void(std::string_view, Attachments&)>;

  // The owner calls Fail() or close() before it lets go. `shape` is for
  // DecodePipeMessage().
  Connection(std::shared_ptr<net::Reactor> reactor, FailureCallback on_failure,
             PipeShape shape = {});

  void Attach(std::unique_ptr<Stream> stream);
  // Closes the stream and fails everything pending. The first reason stands.
  void Fail(const absl::Status& reason);

  // Copies `frame`, or writes it on this thread. After std::bad_alloc it sends no more frames.
  void Send(std::string_view frame, Urgency urgency);
  // The same with riders, which go from their own memory and arrive in theirs. It returns false,
  // and sends nothing, if they are of the wrong size or would hold up later frames for long.
  bool TrySendWithRiders(std::string_view frame, const Attachments& riders);
  // Gives `on_frame` every frame from now on, with its riders. The bytes last until it returns.
  void ReadAll(FrameCallback on_frame);

  void read(read_callback_fn fn) override;
  void read(void* ptr, size_t length, read_callback_fn fn) override;
  void read(tensorpipe::AbstractNopHolder& object, read_nop_callback_fn fn) override;
  void write(const void* ptr, size_t length, write_callback_fn fn) override;
  void write(const tensorpipe::AbstractNopHolder& object, write_callback_fn fn) override;
  void setId(std::string) override {}
  void close() override;

  bool Poll() override;
  void OnHot() override;
  void OnCold() override;
  bool ReadsSocket() const override { return stream_ && stream_->uses_socket_for_data(); }

 private:
  // Bytes waiting to go: some of our own, then some that the writer lent us.
  struct Output {
    std::string copied;
    std::string_view lent;
    size_t sent = 0;
    write_callback_fn done;
  };
  // A read that waits for its frame.
  struct Input {
    read_callback_fn done;
    // Where the frame goes, if the reader knows its length.
    char* destination = nullptr;
    std::optional<size_t> length;
    bool started = false;
    size_t received = 0;
  };

  bool has_reader() const { return on_frame_ || !inputs_.empty(); }
  bool has_room() const;
  bool is_mid_frame() const {
    return is_mid_write_ || (!inputs_.empty() && inputs_.front().started);
  }
  void Enqueue(Output output);
  void Enqueue(Input input);
  // These two need output_mutex_.
  int NextInRun();
  absl::StatusOr<size_t> Flush(size_t most);
  bool PollOutput(size_t most);
  bool PollInput(size_t most);
  void AdjustHotWatch();
  bool DeliverBuffered();
  void ExpectRider(size_t size);
  void Start(Input& input);
  bool FillDestination(Input& input);
  bool MakeRoom();

  const std::shared_ptr<net::Reactor> reactor_;
  const PipeShape shape_;
  FailureCallback on_failure_;
  tensorpipe::Error error_;

  // The poller changes stream_ only under this lock, and so may read it without.
  BriefMutex output_mutex_;
  std::unique_ptr<Stream> stream_;
  bool failed_ = false;
  std::deque<Output> outputs_;
  std::vector<write_callback_fn> written_;
  size_t lent_bytes_ = 0;
  bool stream_is_full_ = false;
  std::atomic<bool> has_output_{false};
  // Frames that could have waited, since the last poll.
  std::atomic<int> run_{0};

  std::optional<net::Reactor::Watch> watch_;
  // Until a read finds nothing, and again once the watch says so.
  bool may_have_input_ = true;
  bool is_hot_ = false;
  int hot_polls_ = 0;
  // Whether the last poll left something to write.
  bool is_mid_write_ = false;
  uint64_t urgent_work_seen_ = 0;
  int short_polls_ = 0;
  FrameCallback on_frame_;
  Attachments riders_;
  std::deque<Input> inputs_;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  // What has been received and not yet delivered; part of buffer_.
  std::string_view buffered_;
};

}  // namespace weft::transport
