#pragma once

#include <csignal>
#include <optional>
#include <utility>
#include <vector>

#include "tools/launch/process.h"

namespace weft::launch {

// While it lives, turns the signals that concern a launcher into messages that poll() can wait
// for, whichever thread they reach. One at a time in a process.
class SignalInbox {
 public:
  struct Message {
    int signal;
    pid_t sender;
  };

  // `pipe` must not block.
  explicit SignalInbox(Pipe pipe);
  SignalInbox(const SignalInbox&) = delete;
  SignalInbox& operator=(const SignalInbox&) = delete;
  ~SignalInbox();

  int fd() const { return pipe_.read_end.get(); }
  std::optional<Message> Take() const;

 private:
  const Pipe pipe_;
  std::vector<std::pair<int, struct sigaction>> previous_actions_;
  sigset_t previous_mask_{};
};

}  // namespace weft::launch
