#pragma once

#include <atomic>
#include <functional>

#include "absl/status/statusor.h"
#include "core/base/executor.h"
#include "core/rpc/membership.h"
#include "core/store/store.h"

namespace weft::rpc {

// Calls `attempt` with short timeouts for as long as those expire, so that a wait which cannot be
// interrupted still ends soon after `abandoned` is set. That is CANCELLED.
absl::Status WaitInSlices(Duration timeout, const std::atomic<bool>& abandoned,
                          const std::function<absl::Status(Duration)>& attempt);

// Publishes `self` in `store`, and waits until all `world_size` members have. It takes the same
// few requests whatever the group's size. A timeout names the missing ranks.
absl::StatusOr<Membership> JoinStaticGroup(Store& store, const Member& self, int rank,
                                           int world_size, Duration timeout,
                                           const std::atomic<bool>& abandoned);

// Removes what the member published, so that the store can serve another group. Call it only once
// every member has joined.
absl::Status LeaveStaticGroup(Store& store, int rank);

}  // namespace weft::rpc
