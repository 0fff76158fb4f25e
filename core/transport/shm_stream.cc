// Two rings in a memfd. The Unix socket that carried the memfd stays open as a doorbell and as a
// death notice. Neither has a name in the file system, so a killed process leaves nothing behind.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>

#include "core/base/status_macros.h"
#include "core/transport/stream.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace weft::transport {
namespace {

// Small enough to stay in cache. Progress is published every step, so that the writer's copy and
// the reader's overlap.
constexpr size_t kRingBytes = size_t{256} << 10;
constexpr size_t kStepBytes = size_t{32} << 10;
constexpr size_t kLineBytes = 64;
constexpr size_t kPrefetchBytes = 3 * kLineBytes;
// Processors fetch cache lines in pairs.
constexpr size_t kNoFalseSharing = 2 * kLineBytes;

// The peer can write anything here, so every counter is checked and data is only ever copied out.
struct Ring {
  alignas(kNoFalseSharing) std::atomic<uint64_t> written;
  alignas(kNoFalseSharing) std::atomic<uint64_t> read;
  alignas(kNoFalseSharing) std::atomic<uint32_t> reader_sleeps;
  std::atomic<uint32_t> writer_sleeps;
  alignas(kNoFalseSharing) char data[kRingBytes];
};
constexpr size_t kSegmentBytes = 2 * sizeof(Ring);

// Two workers in one process map a ring at two addresses, so the thread sanitizer has to be told
// that writing a message comes before reading it.
#ifdef __SANITIZE_THREAD__
char every_ring;
void NotePublished() { __tsan_release(&every_ring); }
void NoteSeen() { __tsan_acquire(&every_ring); }
#else
void NotePublished() {}
void NoteSeen() {}
#endif

absl::Status Corrupt() { return absl::DataLossError("the shared-memory ring is corrupt"); }

class ShmStream final : public Stream {
 public:
  ShmStream(net::Fd socket, Ring* rings, Side side)
      : socket_(std::move(socket)),
        rings_(rings),
        in_(rings[side == Side::kDialer ? 0 : 1]),
        out_(rings[side == Side::kDialer ? 1 : 0]) {}
  ~ShmStream() override { munmap(rings_, kSegmentBytes); }

  absl::StatusOr<size_t> Read(char* out, size_t size) override {
    size_t done = 0;
    while (done < size) {
      const uint64_t available = in_.written.load() - read_;
      // So that a small message's lines come over from the writer's core with the counter, rather
      // than after it.
      for (size_t ahead = 0; ahead < kPrefetchBytes; ahead += kLineBytes) {
        __builtin_prefetch(in_.data + (read_ + ahead) % kRingBytes);
      }
      if (available == 0) break;
      if (available > kRingBytes) return Corrupt();
      NoteSeen();
      const size_t at = read_ % kRingBytes;
      const size_t step = std::min({size - done, available, kStepBytes, kRingBytes - at});
      std::memcpy(out + done, in_.data + at, step);
      done += step;
      read_ += step;
      // A writer lacks room only when far more than a step is unpublished, so small messages can
      // leave its cache line alone.
      if (read_ - published_read_ >= kStepBytes) {
        in_.read.store(published_read_ = read_);
        RingIfAsleep(in_.writer_sleeps);
      }
      if (step == available && step < kStepBytes) break;
    }
    if (done == 0 && !ended_.ok()) return ended_;
    return done;
  }

  absl::StatusOr<size_t> Write(const iovec* parts, size_t count) override {
    const uint64_t start = written_;
    uint64_t published = start;
    const auto publish = [&] {
      NotePublished();
      out_.written.store(published = written_);
      RingIfAsleep(out_.reader_sleeps);
    };
    for (size_t part = 0, done = 0; part < count;) {
      if (done == parts[part].iov_len) {
        ++part;
        done = 0;
        continue;
      }
      if (written_ - known_read_ > kRingBytes - kStepBytes) known_read_ = out_.read.load();
      if (written_ - known_read_ > kRingBytes) return Corrupt();
      const size_t room = kRingBytes - (written_ - known_read_);
      if (room == 0) break;
      const size_t at = written_ % kRingBytes;
      const size_t step = std::min({parts[part].iov_len - done, room, kStepBytes, kRingBytes - at});
      std::memcpy(out_.data + at, static_cast<const char*>(parts[part].iov_base) + done, step);
      done += step;
      written_ += step;
      if (written_ - published >= kStepBytes) publish();
    }
    if (written_ != published) publish();
    return written_ - start;
  }

  const net::Fd& socket() const override { return socket_; }
  bool uses_socket_for_data() const override { return false; }

  // The flags and counters are sequentially consistent: the sleeper sets its flag and looks once
  // more, the peer publishes and reads the flag, and so at least one of them sees the other.
  void RequestWakeUp(bool also_for_room) override {
    in_.reader_sleeps.store(1);
    if (also_for_room) out_.writer_sleeps.store(1);
  }
  void CancelWakeUp() override {
    in_.reader_sleeps.store(0);
    out_.writer_sleeps.store(0);
  }
  void OnSocketReadable() override {
    char rings[64];
    ended_.Update(net::Receive(socket_, rings, sizeof rings).status());
  }

 private:
  void RingIfAsleep(std::atomic<uint32_t>& sleeps) {
    if (sleeps.load() == 0 || sleeps.exchange(0) == 0) return;
    char byte = 0;
    const iovec part{&byte, 1};
    // A full socket has already rung, and a dead peer shows on the reading side.
    net::Send(socket_, &part, 1).IgnoreError();
  }

  const net::Fd socket_;
  Ring* const rings_;
  Ring& in_;
  Ring& out_;
  uint64_t read_ = 0;
  uint64_t published_read_ = 0;
  // Reported only once the ring is empty, so that a peer's last words arrive.
  absl::Status ended_;
  uint64_t written_ = 0;
  uint64_t known_read_ = 0;
};

absl::StatusOr<net::Address> UnusedName() {
  std::random_device random;
  return net::Address::Parse(absl::StrFormat("@weft-%d-%08x%08x", getpid(), random(), random()));
}

absl::StatusOr<net::Fd> CreateSegment() {
  net::Fd segment(memfd_create("weft-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!segment.valid() || ftruncate(segment.get(), kSegmentBytes) != 0 ||
      fcntl(segment.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0) {
    return SystemFailure(errno, "cannot create shared memory");
  }
  return segment;
}

absl::StatusOr<std::unique_ptr<Stream>> Open(net::Fd socket, const net::Fd& segment, Side side) {
  // Touching a segment that is short, or that shrinks later, would raise SIGBUS.
  const int seals = fcntl(segment.get(), F_GET_SEALS);
  struct stat file {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(segment.get(), &file) != 0 ||
      file.st_size != kSegmentBytes) {
    return absl::UnavailableError("no usable shared memory came with the connection");
  }
  // Populated, or the first lap of each ring would stop for a page fault every few calls. Only a
  // process's first few, since a host of 128 workers that all call each other would fill 8 GiB.
  constexpr uint64_t kMostPopulated = 8;
  static std::atomic<uint64_t> mapped{0};
  const int flags = MAP_SHARED | (mapped++ < kMostPopulated ? MAP_POPULATE : 0);
  void* memory = mmap(nullptr, kSegmentBytes, PROT_READ | PROT_WRITE, flags, segment.get(), 0);
  if (memory == MAP_FAILED) return SystemFailure(errno, "cannot map shared memory");
  return std::make_unique<ShmStream>(std::move(socket), static_cast<Ring*>(memory), side);
}

}  // namespace

constinit const Transport kSharedMemory = {
    .name = "shm",
    .listen_address = UnusedName,
    .create_shared = CreateSegment,
    .open = Open,
};

}  // namespace weft::transport
