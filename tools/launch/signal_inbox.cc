#include "tools/launch/signal_inbox.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace weft::launch {
namespace {

std::atomic<int> inbox_fd{-1};

void Deliver(int signal, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const SignalInbox::Message message{signal, info->si_pid};
  std::ignore = write(inbox_fd, &message, sizeof message);
  errno = saved_errno;
}

}  // namespace

SignalInbox::SignalInbox(Pipe pipe) : pipe_(std::move(pipe)) {
  inbox_fd = pipe_.write_end.get();
  struct sigaction action {};
  action.sa_sigaction = Deliver;
  action.sa_flags = SA_SIGINFO | SA_NOCLDSTOP;
  sigset_t handled;
  sigemptyset(&handled);
  // SIGPIPE is caught, not ignored, because children would inherit the ignoring.
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction previous {};
    sigaction(signal, nullptr, &previous);
    if (signal == SIGHUP && previous.sa_handler == SIG_IGN) continue;  // Under nohup.
    sigaction(signal, &action, nullptr);
    sigaddset(&handled, signal);
    previous_actions_.emplace_back(signal, previous);
  }
  pthread_sigmask(SIG_UNBLOCK, &handled, &previous_mask_);
}

SignalInbox::~SignalInbox() {
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
  for (const auto& [signal, action] : previous_actions_) sigaction(signal, &action, nullptr);
  inbox_fd = -1;
}

std::optional<SignalInbox::Message> SignalInbox::Take() const {
  Message message{};
  if (read(fd(), &message, sizeof message) != sizeof message) return std::nullopt;
  return message;
}

}  // namespace weft::launch
