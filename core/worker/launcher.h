#pragma once

#include <optional>
#include <string>

#include "core/net/setting.h"

namespace weft {

// What the environment says about how this process was started.
struct Launcher {
  // Such as "mpirun". Empty if it found none.
  std::string name;
  std::optional<int> rank;
  std::optional<int> world_size;
  bool one_host = true;
  // Where rank 0 can host a store. The host is empty if only the user can know it.
  net::HostPort store;
  // What to tell a user who has not supplied the size, or the host, that it lacks.
  std::string asks_for_size;
  std::string asks_for_host;
};

// RANK and WORLD_SIZE come first, since the launchers that set them also run inside the others.
// Then come those of MPI, Slurm and Kubernetes, unless WEFT_IGNORE_LAUNCHER is set. `world_size` is
// the program's own, if it has one. Throws INVALID_ARGUMENT for a malformed variable.
Launcher FindLauncher(std::optional<int> world_size);

// Keeps the keys of a group that torchrun has restarted apart from those that it left in the store.
// Empty for a first attempt, which a client can therefore find.
std::string AttemptSuffix();

// The first host in a list as Slurm writes them: "gpu03" for "gpu[03-05,09],login".
std::string FirstHostOf(const std::string& node_list);
// What follows `host` in its full name, in the text of a hosts file. Empty if it has none there.
std::string DomainOf(const std::string& host, const std::string& hosts_file);

}  // namespace weft
