#include "core/transport/plugin_stream.h"

#include <sys/eventfd.h>
#include <tensorpipe/transport/connection.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/error.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

// These bound what a stream holds in each direction.
constexpr size_t kPieceBytes = size_t{256} << 10;
constexpr size_t kPiecesAhead = 16;
constexpr size_t kMaxUnwrittenBytes = kPieceBytes * kPiecesAhead;

// All that the plug-in's callbacks touch. They run on any thread, and may outlive the stream.
struct Exchange {
  void Received(const tp::Error& error, const void* bytes, size_t size) {
    if (error) return End(error);
    if (size == 0 || size > kPieceBytes) {
      return End(Failure(Code::kDataLoss, "a piece of %d bytes arrived", size));
    }
    std::string piece(static_cast<const char*>(bytes), size);
    const std::lock_guard lock(mutex);
    answered = true;
    pieces.push_back(std::move(piece));
    Ring();
  }

  // A failure shows on the reading side too, after what had already arrived.
  void Written(size_t size) {
    const std::lock_guard lock(mutex);
    const bool was_full = unwritten == kMaxUnwrittenBytes;
    unwritten -= size;
    if (was_full) Ring();
  }

  void End(const tp::Error& error) {
    // Each plug-in has error types of its own, so only the text can tell. It ends with a place in
    // the plug-in's source.
    std::string text = error.what();
    text.resize(std::min(text.size(), text.find(" (this error originated at")));
    const bool refused = absl::StrContains(absl::AsciiStrToLower(text), "connection refused");
    End(absl::Status(refused ? Code::kNotFound : Code::kUnavailable, text));
  }

  void End(const absl::Status& reason) {
    const std::lock_guard lock(mutex);
    ended.Update(answered && absl::IsNotFound(reason) ? absl::UnavailableError(reason.message())
                                                      : reason);
    Ring();
  }

  // Needs the lock.
  void Ring() const {
    if (wants_bell) eventfd_write(bell.get(), 1);
  }

  const net::Fd bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  bool wants_bell = true;
  bool answered = false;
  std::deque<std::string> pieces;
  size_t unwritten = 0;
  absl::Status ended;
};

class PluginStream final : public Stream {
 public:
  PluginStream(std::shared_ptr<tp::transport::Connection> connection,
               std::shared_ptr<Exchange> exchange)
      : connection_(std::move(connection)), exchange_(std::move(exchange)) {
    for (size_t i = 0; i < kPiecesAhead; ++i) AskForPiece();
  }
  ~PluginStream() override {
    Try([&] { connection_->close(); });
  }

  absl::StatusOr<size_t> Read(char* out, size_t size) override {
    size_t done = 0;
    while (done < size) {
      if (taken_ == piece_.size()) {
        if (const absl::StatusOr<bool> more = NextPiece(); !more.value_or(false)) {
          if (done == 0 && !more.ok()) return more.status();
          break;
        }
      }
      const size_t step = piece_.copy(out + done, size - done, taken_);
      taken_ += step;
      done += step;
    }
    return done;
  }

  absl::StatusOr<size_t> Write(const iovec* parts, size_t count) override {
    size_t offered = 0;
    for (size_t i = 0; i < count; ++i) offered += parts[i].iov_len;
    size_t done = 0;
    size_t skip = 0;
    while (const size_t size = Reserve(offered - done)) {
      done += size;
      auto piece = std::make_shared<std::string>();
      piece->reserve(size);
      while (piece->size() < size) {
        const size_t step = std::min(parts->iov_len - skip, size - piece->size());
        piece->append(static_cast<const char*>(parts->iov_base) + skip, step);
        skip += step;
        if (skip == parts->iov_len) {
          ++parts;
          skip = 0;
        }
      }
      Try([&] {
        connection_->write(piece->data(), size, [exchange = exchange_, piece](const tp::Error&) {
          exchange->Written(piece->size());
        });
      });
    }
    return done;
  }

  const net::Fd& socket() const override { return exchange_->bell; }
  bool uses_socket_for_data() const override { return false; }

  void RequestWakeUp(bool /*also_for_room*/) override { WantBell(true); }
  void CancelWakeUp() override { WantBell(false); }
  void OnSocketReadable() override {
    eventfd_t rings = 0;
    eventfd_read(exchange_->bell.get(), &rings);
  }

 private:
  template <class Call>
  void Try(Call call) noexcept {
    try {
      call();
    } catch (...) {
      exchange_->End(CurrentExceptionStatus());
    }
  }

  void AskForPiece() {
    Try([&] { connection_->read(std::bind_front(&Exchange::Received, exchange_)); });
  }

  // False if none has arrived.
  absl::StatusOr<bool> NextPiece() {
    {
      const std::lock_guard lock(exchange_->mutex);
      if (exchange_->pieces.empty()) {
        if (exchange_->ended.ok()) return false;
        return exchange_->ended;
      }
      piece_ = std::move(exchange_->pieces.front());
      exchange_->pieces.pop_front();
    }
    taken_ = 0;
    AskForPiece();
    return true;
  }

  // The size of the next piece to write, which is 0 if there is no room.
  size_t Reserve(size_t wanted) {
    const std::lock_guard lock(exchange_->mutex);
    const size_t size = std::min({wanted, kPieceBytes, kMaxUnwrittenBytes - exchange_->unwritten});
    exchange_->unwritten += size;
    return size;
  }

  void WantBell(bool wanted) {
    const std::lock_guard lock(exchange_->mutex);
    exchange_->wants_bell = wanted;
  }

  const std::shared_ptr<tp::transport::Connection> connection_;
  const std::shared_ptr<Exchange> exchange_;
  std::string piece_;
  size_t taken_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> OpenPluginStream(
    std::shared_ptr<tp::transport::Connection> connection) {
  if (connection == nullptr) return absl::UnavailableError("the plug-in made no connection");
  auto exchange = std::make_shared<Exchange>();
  if (!exchange->bell.valid()) return SystemFailure(errno, "cannot open a connection");
  return std::make_unique<PluginStream>(std::move(connection), std::move(exchange));
}

}  // namespace weft::transport
