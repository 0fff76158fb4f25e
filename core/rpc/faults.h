#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/base/executor.h"

namespace weft {

// What to do to each message of one kind, to see how a program copes.
struct Fault {
  // This many attempts fail without being sent.
  int failed_sends = 0;
  // This many more are delivered, but their answers are lost. Trying again is then a duplicate.
  int lost_replies = 0;
  // Holds each attempt back, while its timeout runs.
  Duration delay{};

  bool operator==(const Fault&) const = default;
};

// By kind of message. The runtime itself tries "fork", "accept", "delete" and "release" again. For
// "call", "remote", "fetch", "backward" and "step", the attempts at a message are the calls of one
// function on one worker, and the count starts again once one has gone through.
using Faults = std::map<std::string, Fault>;

// Whether a failure, on this worker or another, began as an injected one.
bool IsInjected(const absl::Status& status);

}  // namespace weft
