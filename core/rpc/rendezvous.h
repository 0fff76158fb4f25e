#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/rpc/membership.h"
#include "core/store/store.h"

namespace weft::rpc {

// Records the group's world size, or that it is dynamic and has none. Fails if an earlier member
// recorded something else.
absl::Status AgreeOnWorldSize(Store& store, std::optional<int> world_size);
// For a client: waits until a member has recorded it.
absl::StatusOr<std::optional<int>> AwaitWorldSize(Store& store, const WaitLimit& limit);

// Publishes `self` in `store`, unless it is a client, and waits until all `world_size` members
// have. It takes the same few requests whatever the group's size. A timeout names the missing
// ranks.
absl::StatusOr<std::shared_ptr<Membership>> JoinStaticGroup(Store& store, const Member& self,
                                                            int world_size, const WaitLimit& limit);

// Removes what the member published, so that the store can serve another group. Call it only once
// every member has joined.
absl::Status LeaveStaticGroup(Store& store, int rank);

}  // namespace weft::rpc
