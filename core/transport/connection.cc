#include "core/transport/connection.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/status_macros.h"
#include "core/transport/pipe_guard.h"

namespace weft::transport {
namespace {

using FrameLength = uint64_t;

// Marks the length of a rider.
constexpr FrameLength kRider = FrameLength{1} << 62;
// No more riders are taken while this much waits to go.
constexpr size_t kMaxRiderBacklog = size_t{2} << 20;

// One poll moves at most this much each way, so that other connections get their turn. The odd part
// keeps the headers of a tensor of a round size from needing a write of their own.
constexpr size_t kBytesPerPoll = size_t{512 + 4} << 10;
// A small call waits out several polls of a bulk transfer. So for a while after one has come in the
// middle of that, they are shorter, although that slows the transfer.
constexpr size_t kBytesPerShortPoll = size_t{128} << 10;
constexpr int kShortPolls = 128;
// Frames sent with no poll between them.
constexpr int kLongRun = 8;
// A connection that has just become hot keeps its watch for this many.
constexpr int kPollsWithWatch = 16;
constexpr size_t kBufferBytes = size_t{64} << 10;

// Gathered frames leave once they amount to this, so that the peer can start on them.
size_t GatherBytes(const Stream& stream) { return stream.uses_socket_for_data() ? 4096 : 1536; }

std::string_view BytesOf(const FrameLength& length) {
  return {reinterpret_cast<const char*>(&length), sizeof length};
}

FrameLength LengthAt(std::string_view bytes) {
  FrameLength length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  return length;
}

iovec PartOf(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

// Drops up to `count` bytes from the front of `bytes`, and takes them off `count`.
std::string_view Skip(std::string_view bytes, size_t& count) {
  const size_t skipped = std::min(count, bytes.size());
  count -= skipped;
  return bytes.substr(skipped);
}

}  // namespace

Connection::Connection(std::shared_ptr<net::Reactor> reactor, FailureCallback on_failure,
                       PipeShape shape)
    : reactor_(std::move(reactor)), shape_(shape), on_failure_(std::move(on_failure)) {}

void Connection::Attach(std::unique_ptr<Stream> stream) {
  if (error_) return;
  watch_.emplace(*reactor_, stream->socket().get(), [this](bool readable, bool) {
    if (readable) stream_->OnSocketReadable();
    may_have_input_ |= readable;
    reactor_->Heat(*this);
  });
  {
    const std::lock_guard lock(output_mutex_);
    stream_ = std::move(stream);
  }
  reactor_->Heat(*this);
}

void Connection::Fail(const absl::Status& reason) {
  if (error_) return;
  const auto keep_alive = shared_from_this();
  error_ = PipeError(reason);
  watch_.reset();
  std::unique_lock lock(output_mutex_);
  failed_ = true;
  stream_.reset();
  const auto written = std::exchange(written_, {});
  const auto outputs = std::exchange(outputs_, {});
  lock.unlock();

  // The owner goes first, so that it hears the reason before TensorPipe's rewording of it.
  std::exchange(on_failure_, nullptr)(reason);
  for (const write_callback_fn& done : written) done(tensorpipe::Error::kSuccess);
  for (const Output& output : outputs) {
    if (output.done) output.done(error_);
  }
  for (const Input& input : std::exchange(inputs_, {})) input.done(error_, nullptr, 0);
  riders_.clear();
}

void Connection::close() { Fail(absl::CancelledError("the connection was closed")); }

void Connection::Send(std::string_view frame, Urgency urgency) {
  const FrameLength length = frame.size();
  {
    const std::lock_guard lock(output_mutex_);
    if (failed_) return;
    // If memory runs out below, nothing may follow what is left of this frame.
    failed_ = true;
    const bool writable = stream_ && !stream_is_full_;
    // A write to memory is too cheap to be worth any delay, except in a long run of them.
    const bool urgent = writable && (urgency == Urgency::kNow ||
                                     (!stream_->uses_socket_for_data() && NextInRun() < kLongRun));
    // A failed write leaves its bytes queued, so the poller tries again and reports the failure.
    size_t sent = 0;
    const bool direct = urgent && outputs_.empty();
    if (direct) {
      const std::array parts = {PartOf(BytesOf(length)), PartOf(frame)};
      sent = stream_->Write(parts.data(), parts.size()).value_or(0);
    }
    if (sent < sizeof length + length) {
      if (outputs_.empty() || outputs_.back().done ||
          outputs_.back().copied.size() > kBufferBytes) {
        outputs_.emplace_back();
      }
      std::string& copied = outputs_.back().copied;
      copied.append(Skip(BytesOf(length), sent));
      copied.append(Skip(frame, sent));
      has_output_.store(true);
      if (writable && !direct && (urgent || copied.size() >= GatherBytes(*stream_)))
        Flush(kBytesPerPoll).IgnoreError();
    }
    failed_ = false;
  }
  // An answer is likely, and a hot connection sees it sooner. That is not worth waking anyone for.
  if (has_output_.load() || !reactor_->sleeps()) reactor_->Heat(*this);
}

// A race with the poller only loses a reset, which the next poll repeats.
int Connection::NextInRun() {
  const int position = run_.load(std::memory_order_relaxed);
  if (position < kLongRun) run_.store(position + 1, std::memory_order_relaxed);
  return position;
}

bool Connection::TrySendWithRiders(std::string_view frame, const Attachments& riders) {
  size_t total = 0;
  for (const Attachment& rider : riders) {
    total += rider.size;
    if (rider.size < kMinRiderBytes || total > kMaxFrameBytes) return false;
  }
  {
    const std::lock_guard lock(output_mutex_);
    if (failed_) return true;
    if (lent_bytes_ + total > kMaxRiderBacklog) return false;
    failed_ = true;
    lent_bytes_ += total;
    for (const Attachment& rider : riders) {
      outputs_.push_back({.copied = std::string(BytesOf(rider.size | kRider)),
                          .lent = {rider.host_data(), rider.size},
                          .done = [storage = rider.storage](const tensorpipe::Error&) {}});
    }
    outputs_.push_back({.copied = std::string(BytesOf(frame.size())).append(frame)});
    has_output_.store(true);
    if (stream_ && !stream_is_full_) Flush(kBytesPerPoll).IgnoreError();
    failed_ = false;
  }
  reactor_->Heat(*this);
  return true;
}

void Connection::write(const void* ptr, size_t length, write_callback_fn fn) {
  Enqueue(Output{.copied = std::string(BytesOf(length)),
                 .lent = {static_cast<const char*>(ptr), length},
                 .done = std::move(fn)});
}

void Connection::write(const tensorpipe::AbstractNopHolder& object, write_callback_fn fn) {
  const std::string frame = EncodePipeMessage(object);
  Enqueue(Output{.copied = std::string(BytesOf(frame.size())) + frame, .done = std::move(fn)});
}

void Connection::ReadAll(FrameCallback on_frame) {
  on_frame_ = std::move(on_frame);
  reactor_->Heat(*this);
}

void Connection::read(read_callback_fn fn) { Enqueue(Input{.done = std::move(fn)}); }

void Connection::read(void* ptr, size_t length, read_callback_fn fn) {
  Enqueue(Input{.done = std::move(fn), .destination = static_cast<char*>(ptr), .length = length});
}

void Connection::read(tensorpipe::AbstractNopHolder& object, read_nop_callback_fn fn) {
  read([this, &object, fn = std::move(fn)](const tensorpipe::Error& error, const void* frame,
                                           size_t length) {
    if (!error) {
      const absl::Status checked =
          DecodePipeMessage({static_cast<const char*>(frame), length}, object, shape_);
      if (!checked.ok()) Fail(checked);
    }
    fn(error_);
  });
}

void Connection::Enqueue(Output output) {
  if (error_) {
    output.done(error_);
    return;
  }
  {
    const std::lock_guard lock(output_mutex_);
    lent_bytes_ += output.lent.size();
    outputs_.push_back(std::move(output));
    has_output_.store(true);
  }
  reactor_->Heat(*this);
}

void Connection::Enqueue(Input input) {
  if (error_) {
    input.done(error_, nullptr, 0);
    return;
  }
  inputs_.push_back(std::move(input));
  reactor_->Heat(*this);
}

absl::StatusOr<size_t> Connection::Flush(size_t most) {
  std::array<iovec, 16> parts{};
  size_t count = 0;
  size_t offered = 0;
  for (const Output& output : outputs_) {
    if (count + 2 > parts.size() || offered == most) break;
    size_t sent = output.sent;
    for (std::string_view bytes : {std::string_view(output.copied), output.lent}) {
      bytes = Skip(bytes, sent).substr(0, most - offered);
      if (!bytes.empty()) parts[count++] = PartOf(bytes);
      offered += bytes.size();
    }
  }
  if (count == 0) return size_t{0};
  WEFT_ASSIGN_OR_RETURN(const size_t taken, stream_->Write(parts.data(), count));
  stream_is_full_ = taken < offered;
  for (size_t rest = taken; rest > 0;) {
    Output& output = outputs_.front();
    const size_t size = output.copied.size() + output.lent.size();
    const size_t step = std::min(rest, size - output.sent);
    output.sent += step;
    rest -= step;
    if (output.sent < size) break;
    lent_bytes_ -= output.lent.size();
    if (output.done) written_.push_back(std::move(output.done));
    outputs_.pop_front();
  }
  return taken;
}

bool Connection::Poll() try {
  if (!stream_) return false;
  run_.store(0, std::memory_order_relaxed);
  const bool was_interrupted =
      !on_frame_ &&
      std::exchange(urgent_work_seen_, reactor_->urgent_work()) != reactor_->urgent_work();
  if (was_interrupted && is_mid_frame()) short_polls_ = kShortPolls;
  const size_t most = short_polls_ > 0 ? kBytesPerShortPoll : kBytesPerPoll;
  const bool wrote = has_output_.load() && PollOutput(most);
  const bool received = stream_ && PollInput(most);
  if (short_polls_ > 0 && (wrote || received)) --short_polls_;
  return wrote || received;
} catch (const std::bad_alloc&) {
  Fail(CurrentExceptionStatus());
  return true;
}

bool Connection::PollOutput(size_t most) {
  std::unique_lock lock(output_mutex_);
  const absl::StatusOr<size_t> sent = Flush(most);
  const auto written = std::exchange(written_, {});
  is_mid_write_ = !outputs_.empty();
  has_output_.store(is_mid_write_);
  lock.unlock();
  for (const write_callback_fn& done : written) done(tensorpipe::Error::kSuccess);
  if (!sent.ok()) Fail(sent.status());
  return !sent.ok() || *sent > 0 || !written.empty();
}

bool Connection::PollInput(size_t most) {
  if (DeliverBuffered()) return true;
  // A cold connection's watch is set already.
  const bool has_watched_socket = watch_ && stream_->uses_socket_for_data();
  if (has_watched_socket && is_hot_) AdjustHotWatch();
  const bool is_told_of_input = has_watched_socket && (!is_hot_ || reactor_->watches_hot_sockets());
  if (is_told_of_input && !may_have_input_) return false;
  Input* const filling = !inputs_.empty() && inputs_.front().started ? &inputs_.front() : nullptr;
  if (filling == nullptr && !MakeRoom()) return false;
  // A large frame goes straight to where it belongs.
  const size_t used = buffered_.data() - buffer_.get() + buffered_.size();
  char* const into = filling ? filling->destination + filling->received : buffer_.get() + used;
  const size_t room = filling ? filling->length.value_or(0) - filling->received : capacity_ - used;
  const absl::StatusOr<size_t> count = stream_->Read(into, std::min(room, most));
  if (!count.ok()) {
    Fail(count.status());
    return true;
  }
  may_have_input_ = *count > 0;
  if (*count == 0) return false;
  reactor_->NoteArrival();
  if (filling) {
    filling->received += *count;
  } else {
    buffered_ = {buffered_.data(), buffered_.size() + *count};
  }
  DeliverBuffered();
  return true;
}

// With a full buffer, a readable socket would wake us in vain until the next read() is queued.
bool Connection::has_room() const {
  return has_reader() || buffered_.size() < std::max(capacity_, kBufferBytes);
}

// A watch slows each packet, but ending it takes two system calls, so one that may soon be needed
// again is left.
void Connection::AdjustHotWatch() {
  hot_polls_ = std::min(hot_polls_ + 1, kPollsWithWatch);
  const bool is_wanted = reactor_->watches_hot_sockets() || hot_polls_ < kPollsWithWatch;
  watch_->Set(is_wanted && has_room(), false);
}

// Returns whether it completed a read or failed the connection.
bool Connection::DeliverBuffered() {
  bool delivered = false;
  while (!error_ && has_reader()) {
    std::string_view frame;
    if (!inputs_.empty() && inputs_.front().length) {
      Input& input = inputs_.front();
      if (!FillDestination(input)) break;
      frame = {input.destination, input.received};
    } else {
      if (buffered_.size() < sizeof(FrameLength)) break;
      const FrameLength length = LengthAt(buffered_);
      if (on_frame_ && (length ^ kRider) <= kMaxFrameBytes) {
        ExpectRider(length ^ kRider);
        continue;
      }
      if (length > kMaxFrameBytes) {
        Fail(Failure(Code::kDataLoss, "a frame of %d bytes exceeds the limit of %d", length,
                     kMaxFrameBytes));
      }
      if (error_ || buffered_.size() < sizeof length + length) break;
      frame = buffered_.substr(sizeof length, length);
      buffered_.remove_prefix(sizeof length + length);
    }
    delivered = true;
    if (inputs_.empty()) {
      Attachments riders = std::exchange(riders_, {});
      reactor_->NoteUrgentWork();
      on_frame_(frame, riders);
    } else {
      const read_callback_fn done = std::move(inputs_.front().done);
      inputs_.pop_front();
      done(tensorpipe::Error::kSuccess, frame.data(), frame.size());
    }
  }
  return delivered || error_;
}

// Its length is at the front of the buffer.
void Connection::ExpectRider(size_t size) {
  size_t total = size;
  for (const Attachment& rider : riders_) total += rider.size;
  if (size < kMinRiderBytes || total > kMaxFrameBytes) {
    return Fail(absl::DataLossError("an attachment of the wrong size came on the call lane"));
  }
  try {
    riders_.push_back({Storage::Allocate(size), 0, size});
  } catch (...) {
    return Fail(CurrentExceptionStatus());
  }
  Input& input =
      inputs_.emplace_back(Input{.done = [](const tensorpipe::Error&, const void*, size_t) {},
                                 .destination = riders_.back().storage->data(),
                                 .length = size});
  Start(input);
}

void Connection::Start(Input& input) {
  buffered_.remove_prefix(sizeof(FrameLength));
  input.started = true;
  input.received = buffered_.copy(input.destination, input.length.value_or(0));
  buffered_.remove_prefix(input.received);
}

// Returns whether the frame is complete.
bool Connection::FillDestination(Input& input) {
  const size_t expected = input.length.value_or(0);
  if (!input.started) {
    if (buffered_.size() < sizeof(FrameLength)) return false;
    if (const FrameLength length = LengthAt(buffered_); length != expected) {
      Fail(Failure(Code::kDataLoss, "expected a frame of %d bytes, not %d", expected, length));
      return false;
    }
    Start(input);
  }
  return input.received == expected;
}

// Returns false if the buffer is full of frames that nobody has asked for yet.
bool Connection::MakeRoom() {
  size_t wanted = std::max(capacity_, kBufferBytes);
  if (buffered_.size() >= sizeof(FrameLength) && has_reader()) {
    // DeliverBuffered() has checked this length.
    wanted = std::max(wanted, sizeof(FrameLength) + LengthAt(buffered_));
  }
  if (buffered_.size() == wanted) return false;
  if (wanted > capacity_) {
    auto larger = std::make_unique_for_overwrite<char[]>(wanted);
    buffered_.copy(larger.get(), buffered_.size());
    buffer_ = std::move(larger);
    capacity_ = wanted;
  } else if (!buffered_.empty() && buffered_.data() != buffer_.get()) {
    std::memmove(buffer_.get(), buffered_.data(), buffered_.size());
  }
  buffered_ = {buffer_.get(), buffered_.size()};
  return true;
}

void Connection::OnHot() {
  is_hot_ = true;
  hot_polls_ = 0;
  if (!stream_ || !watch_) return;
  stream_->CancelWakeUp();
  // Polling sees data by itself, but only the socket tells that a peer behind a ring has died.
  if (!stream_->uses_socket_for_data()) watch_->Set(true, false);
}

void Connection::OnCold() {
  is_hot_ = false;
  if (!stream_ || !watch_) return;
  const bool wants_room = has_output_.load();
  stream_->RequestWakeUp(wants_room);
  watch_->Set(has_room(), wants_room && stream_->uses_socket_for_data());
}

}  // namespace weft::transport
