#pragma once

#include <cstdint>

#include "core/worker/caller.h"

// Request::WhenCancelled() keeps each callback until the call ends. One call may run any number of
// scripts, which wait any number of times, so theirs go here, where they can be taken back.
namespace weft::script {

// Runs `hook`, which must not block, if `call` is cancelled. `context` is that call's. Returns a
// ticket, which is never 0.
uint64_t WatchCall(const Ref<RefCounted>& call, const Request& request, Task hook);
void StopWatchingCall(const Ref<RefCounted>& call, uint64_t ticket);

}  // namespace weft::script
