#include "tests/support/subprocess.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <stdexcept>

#include "absl/strings/str_join.h"
#include "core/base/error.h"

namespace weft::support {

void AwaitReadable(const net::Fd& stream) {
  constexpr int kPatienceMs = 30'000;
  pollfd watched{stream.get(), POLLIN, 0};
  if (TEMP_FAILURE_RETRY(poll(&watched, 1, kPatienceMs)) != 1) {
    throw std::runtime_error("a stream stayed silent");
  }
}

Lines ReadLines(const net::Fd& stream, size_t count) {
  Lines lines;
  std::string line;
  for (char c = 0; lines.size() < count;) {
    AwaitReadable(stream);
    if (read(stream.get(), &c, 1) != 1) break;
    c == '\n' ? lines.push_back(std::exchange(line, "")) : line.push_back(c);
  }
  return lines;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit code " << outcome.exit_code << "\nstdout:\n"
                << absl::StrJoin(outcome.out, "\n") << "\nstderr:\n"
                << outcome.err;
}

Subprocess::Subprocess(std::vector<std::string> command, const launch::Variables& variables)
    : err_(memfd_create("stderr", MFD_CLOEXEC)) {
  if (!err_.valid()) Throw(SystemFailure(errno, "cannot make a file for stderr"));
  launch::Pipe pipe = ValueOrThrow(launch::Pipe::Open());
  launch::Variables environment = launch::OwnVariables();
  for (const auto& [name, value] : variables) environment[name] = value;
  process_ =
      ValueOrThrow(launch::Process::Start(std::move(command), environment, pipe.write_end, err_));
  out_ = std::move(pipe.read_end);
}

std::string Subprocess::AwaitLine(const std::string& prefix) {
  for (Lines next = ReadLines(out_, 1); !next.empty(); next = ReadLines(out_, 1)) {
    if (lines_.emplace_back(std::move(next[0])).starts_with(prefix)) return lines_.back();
  }
  std::ostringstream message;
  message << "no line starts with \"" << prefix << "\"; " << Finish();
  throw std::runtime_error(message.str());
}

Outcome Subprocess::Finish() {
  for (std::string& line : ReadLines(out_)) lines_.push_back(std::move(line));
  siginfo_t ignored;
  TEMP_FAILURE_RETRY(waitid(P_PID, process_->id(), &ignored, WEXITED | WNOWAIT));
  const std::optional<launch::Exit> exit = process_->Poll();
  std::string err(lseek(err_.get(), 0, SEEK_END), '\0');
  if (!exit || pread(err_.get(), err.data(), err.size(), 0) != std::ssize(err)) {
    Throw(SystemFailure(errno, "cannot tell how a program ended"));
  }
  return {exit->code, lines_, std::move(err)};
}

}  // namespace weft::support
