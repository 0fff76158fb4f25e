#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/net/socket.h"

namespace weft::launch {

// An environment, by name.
using Variables = std::map<std::string, std::string>;

Variables OwnVariables();

// Both ends are closed on exec.
struct Pipe {
  static absl::StatusOr<Pipe> Open(int flags = 0);

  net::Fd read_end;
  net::Fd write_end;
};

// How a process ended.
struct Exit {
  static Exit BySignal(int signal);

  int code;  // As a shell gives it.
  std::string description;
};

// A child that leads its own process group, so that a signal reaches its descendants as well. It
// is reaped only on destruction, which kills the group: until then its id cannot be reused.
class Process {
 public:
  // An invalid `out` or `err` leaves the child the launcher's own. A program that is missing is
  // NOT_FOUND, and one that cannot be executed is PERMISSION_DENIED.
  static absl::StatusOr<std::unique_ptr<Process>> Start(std::vector<std::string> command,
                                                        const Variables& variables,
                                                        const net::Fd& out, const net::Fd& err);

  // Starts a process that kills `groups` if the launcher dies. The system can be asked to do that
  // only for direct children.
  static absl::StatusOr<std::unique_ptr<Process>> StartGuardian(const std::vector<pid_t>& groups);

  explicit Process(pid_t id) : id_(id) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void SignalGroup(int signal) const;
  // Nothing while it runs.
  std::optional<Exit> Poll() const;

 private:
  const pid_t id_;
};

}  // namespace weft::launch
