#include "tools/launch/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"

// The launcher may have threads, so the code after each fork() allocates nothing and takes no lock.
namespace weft::launch {
namespace {

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::Status ExecFailure(const std::string& program, int error) {
  const bool needs_path = error == ENOENT && program.find('/') == std::string::npos &&
                          access(program.c_str(), X_OK) == 0;
  return Failure(error == ENOENT ? Code::kNotFound : Code::kPermissionDenied,
                 "cannot run \"%s\": %s%s", program, std::generic_category().message(error),
                 needs_path ? "; for the one in this directory, write ./" + program : "");
}

}  // namespace

Variables OwnVariables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::pair<std::string, std::string> variable = absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    variables.insert(std::move(variable));
  }
  return variables;
}

absl::StatusOr<Pipe> Pipe::Open(int flags) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | flags) != 0) return SystemFailure(errno, "cannot open a pipe");
  return Pipe{net::Fd(ends[0]), net::Fd(ends[1])};
}

Exit Exit::BySignal(int signal) {
  const char* name = sigabbrev_np(signal);
  return {128 + signal, name != nullptr ? absl::StrFormat("was killed by SIG%s", name)
                                        : absl::StrFormat("was killed by signal %d", signal)};
}

absl::StatusOr<std::unique_ptr<Process>> Process::Start(std::vector<std::string> command,
                                                        const Variables& variables,
                                                        const net::Fd& out, const net::Fd& err) {
  const std::vector<char*> arguments = NullTerminated(command);
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  const std::vector<char*> environment = NullTerminated(entries);
  // Carries errno if exec fails, and closes if it succeeds.
  WEFT_ASSIGN_OR_RETURN(Pipe report, Pipe::Open());
  const pid_t launcher = getpid();
  const pid_t id = fork();
  if (id < 0) return SystemFailure(errno, "cannot start a process");
  if (id == 0) {
    // A whole session, because a background group would be stopped for reading the terminal.
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) _exit(1);
    if (out.valid()) dup2(out.get(), STDOUT_FILENO);
    if (err.valid()) dup2(err.get(), STDERR_FILENO);
    execvpe(arguments[0], arguments.data(), environment.data());
    const int error = errno;
    std::ignore = write(report.write_end.get(), &error, sizeof error);
    _exit(1);
  }
  auto process = std::make_unique<Process>(id);
  report.write_end = net::Fd();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(report.read_end.get(), &error, sizeof error)) > 0) {
    return ExecFailure(command[0], error);
  }
  return process;
}

absl::StatusOr<std::unique_ptr<Process>> Process::StartGuardian(const std::vector<pid_t>& groups) {
  const pid_t launcher = getpid();
  const pid_t id = fork();
  if (id < 0) return SystemFailure(errno, "cannot start a process");
  if (id == 0) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    while (getppid() == launcher) sigwaitinfo(&all, nullptr);
    for (const pid_t group : groups) kill(-group, SIGKILL);
    _exit(0);
  }
  setpgid(id, id);  // Out of reach of a signal that kills the launcher's group.
  return std::make_unique<Process>(id);
}

Process::~Process() {
  SignalGroup(SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void Process::SignalGroup(int signal) const { kill(-id_, signal); }

std::optional<Exit> Process::Poll() const {
  siginfo_t info{};
  if (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return Exit{1, "ended, and something else took its exit code"};
  }
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code != CLD_EXITED) return Exit::BySignal(info.si_status);
  return Exit{info.si_status, absl::StrFormat("exited with code %d", info.si_status)};
}

}  // namespace weft::launch
