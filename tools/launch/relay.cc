#include "tools/launch/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "core/base/status_macros.h"
#include "tools/launch/process.h"

namespace weft::launch {
namespace {

// What a pipe holds, so that one read empties it.
constexpr size_t kReadBytes = 64 << 10;
// A longer line is broken, to keep memory bounded.
constexpr size_t kLongestLine = 1 << 20;
// What a pipe that is ready takes without blocking.
constexpr size_t kWriteBytes = PIPE_BUF;

// The C library holds back the lines of a stdout that is not a terminal. So where the user watches
// one, the child gets one too.
absl::StatusOr<Pipe> OpenChannel(int destination) {
  termios raw{};
  int reader = -1;
  int writer = -1;
  if (destination != STDOUT_FILENO || tcgetattr(destination, &raw) != 0) return Pipe::Open();
  cfmakeraw(&raw);
  if (openpty(&reader, &writer, nullptr, &raw, nullptr) != 0) return Pipe::Open();
  for (const int end : {reader, writer}) fcntl(end, F_SETFD, FD_CLOEXEC);
  return Pipe{net::Fd(reader), net::Fd(writer)};
}

int MillisecondsUntil(TimePoint deadline) {
  if (deadline == kNever) return -1;
  const Duration left = std::max(deadline - std::chrono::steady_clock::now(), Duration::zero());
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
}

}  // namespace

absl::StatusOr<net::Fd> Relay::AddSource(int destination, std::string prefix) {
  WEFT_ASSIGN_OR_RETURN(Pipe channel, OpenChannel(destination));
  fcntl(channel.read_end.get(), F_SETFL, O_NONBLOCK);
  sources_.push_back({std::move(channel.read_end), destination, std::move(prefix)});
  return std::move(channel.write_end);
}

void Relay::Say(const std::string& line) {
  for (Source& source : sources_) Read(source);
  Queue(STDERR_FILENO, line + '\n');
}

int Relay::Pump(int wake_fd, TimePoint deadline) {
  std::erase_if(sources_, [](const Source& source) { return !source.fd.valid(); });
  std::vector<pollfd> watched;
  const bool writing = has_backlog();
  if (writing) {
    watched.push_back({backlog_.front().destination, POLLOUT, 0});
  } else {
    for (const Source& source : sources_) watched.push_back({source.fd.get(), POLLIN, 0});
  }
  watched.push_back({wake_fd, POLLIN, 0});
  if (poll(watched.data(), watched.size(), MillisecondsUntil(deadline)) <= 0) return 0;
  if (writing) return watched.front().revents != 0 ? WriteOldest() : 0;
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (watched[i].revents != 0) Read(sources_[i]);
  }
  return 0;
}

void Relay::CloseSources() {
  for (Source& source : sources_) {
    Read(source);
    End(source);
  }
}

bool Relay::has_sources() const {
  return std::ranges::any_of(sources_, &net::Fd::valid, &Source::fd);
}

void Relay::Read(Source& source) {
  std::array<char, kReadBytes> buffer;
  // A terminal gives less at a time than it holds.
  for (size_t total = 0; total < kReadBytes && source.fd.valid();) {
    const ssize_t size = read(source.fd.get(), buffer.data(), buffer.size());
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size <= 0) return End(source);
    total += size;
    for (const char c : std::string_view(buffer.data(), size)) {
      if (c == '\n' || source.partial_line.size() == kLongestLine) EndLine(source);
      if (c != '\n') source.partial_line += c;
    }
  }
}

void Relay::EndLine(Source& source) {
  Queue(source.destination, source.prefix + source.partial_line + '\n');
  source.partial_line.clear();
}

void Relay::End(Source& source) {
  if (!source.partial_line.empty()) EndLine(source);
  source.fd = net::Fd();
}

void Relay::Queue(int destination, std::string line) {
  if (std::ranges::count(failed_destinations_, destination) > 0) return;
  if (has_backlog() && backlog_.back().destination == destination &&
      backlog_.back().bytes.size() + line.size() <= kWriteBytes) {
    backlog_.back().bytes += line;
  } else {
    backlog_.push_back({destination, std::move(line)});
  }
}

int Relay::WriteOldest() {
  const int destination = backlog_.front().destination;
  std::string& bytes = backlog_.front().bytes;
  const ssize_t written = write(destination, bytes.data(), std::min(bytes.size(), kWriteBytes));
  if (written >= 0) {
    if (bytes.erase(0, written).empty()) backlog_.pop_front();
    return 0;
  }
  const int error = errno;
  if (error == EAGAIN || error == EINTR) return 0;
  failed_destinations_.push_back(destination);
  std::erase_if(backlog_, [&](const Text& text) { return text.destination == destination; });
  return error;
}

}  // namespace weft::launch
