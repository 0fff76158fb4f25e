#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/base/executor.h"

namespace weft {

// How a worker joins its group and runs. What is left unset comes from the launcher's environment
// variables. With neither, the worker is a group of one and needs no store.
struct WorkerOptions {
  // By default "worker" and the rank.
  std::string name;
  std::optional<int> rank;        // RANK
  std::optional<int> world_size;  // WORLD_SIZE

  // The store where the members meet.
  std::string store_host;         // MASTER_ADDR, or else 127.0.0.1
  std::optional<int> store_port;  // MASTER_PORT
  // Whether this worker serves that store. By default rank 0 does, unless torchrun already does.
  std::optional<bool> hosts_store;
  // Keeps apart the groups that share a store. By default it tells torchrun's restarts apart.
  std::string group;

  // Each link uses the best of these that both ends allow.
  std::vector<std::string> transports = {"shm", "tcp"};
  // How many handlers may run at once, not counting those that wait for a call.
  int threads = 16;
  // How many threads its kernels may keep busy between them. By default, the cores that the process
  // may use.
  std::optional<int> compute_threads;
  // For both, zero means no limit.
  Duration call_timeout = std::chrono::seconds(60);
  Duration join_timeout = std::chrono::minutes(5);
};

// The rank that a launcher gave this process, if one started it. Throws Error if it is malformed.
std::optional<int> LauncherRank();

// Fills in every default, except the port of a store that is not needed. Throws INVALID_ARGUMENT.
WorkerOptions Resolve(WorkerOptions options);

// A timeout as users give it, with zero turned into kNoLimit. Throws for a negative one.
Duration CheckedTimeout(Duration timeout);

}  // namespace weft
