#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/executor.h"
#include "core/net/security.h"
#include "core/rpc/device_map.h"
#include "core/transport/registry.h"

namespace weft {

class Store;

// How a worker joins its group and runs. What is left unset comes from the launcher's environment
// variables. With no world size the group is dynamic: members come and go. With no store either,
// the worker is a group of one.
struct WorkerOptions {
  // Merges `map` with what it has for that peer. Throws INVALID_ARGUMENT if they disagree.
  void MapDevices(const std::string& peer, const DeviceMap& map) { device_maps[peer].Merge(map); }

  // By default "worker" and the rank, or "client-" and a number.
  std::string name;
  // A member of a dynamic group that has none gets the lowest that is free.
  std::optional<int> rank;        // RANK, or the launcher's own
  std::optional<int> world_size;  // WORLD_SIZE, likewise
  // A client attaches to a group of either kind at any time. It has no rank, is in no list of
  // members, and takes no part in collectives or in the group's shutdown.
  bool client = false;

  // The store where the members meet. The host may bring the port with it, as in "node1:29500".
  std::string store_host;         // WEFT_STORE, MASTER_ADDR, or else 127.0.0.1
  std::optional<int> store_port;  // WEFT_STORE, MASTER_PORT
  // Whether this worker serves that store. By default rank 0 does, unless torchrun already does.
  std::optional<bool> hosts_store;  // WEFT_HOSTS_STORE
  // A store of your own, in place of those three.
  std::shared_ptr<Store> store;
  // Keeps apart the groups that share a store.
  std::string group;  // WEFT_GROUP

  // The secret that the workers and their store prove to each other, or a file that holds it.
  net::Secret token;       // WEFT_TOKEN
  std::string token_file;  // WEFT_TOKEN_FILE
  // PEM files for mutual TLS, which then carries all but shared memory, and the store's traffic
  // too.
  std::string tls_certificate;  // WEFT_TLS_CERTIFICATE
  std::string tls_key;          // WEFT_TLS_KEY
  std::string tls_authority;    // WEFT_TLS_AUTHORITY
  // Lets the worker, and a store that it hosts, listen beyond loopback with neither.
  std::optional<bool> insecure;  // WEFT_INSECURE
  // Says that the store has neither, as PyTorch's cannot. By default only torchrun's is plain.
  std::optional<bool> plain_store;  // WEFT_PLAIN_STORE

  // Where it listens for TCP, and what it tells the others to dial. Each is an address, a host name
  // or an interface, with or without a port. By default, the address that reaches the store.
  std::string bind;       // WEFT_BIND
  std::string advertise;  // WEFT_ADVERTISE
  // Its one TCP port, or with `last_port` the first free one of a range. By default, any.
  std::optional<int> port;  // WEFT_PORT, as "29600" or "29600-29615"
  std::optional<int> last_port;

  // Each link uses the best of these that both ends allow. An empty list allows the defaults.
  std::vector<std::string> transports;  // WEFT_TRANSPORTS
  std::vector<std::string> channels;    // WEFT_CHANNELS
  // What those names mean, and their priorities.
  transport::TransportRegistry transport_registry;
  transport::ChannelRegistry channel_registry;
  // The same for tensors on devices: "cuda_local", "cuda_ipc" and "cuda_staged", best first.
  std::vector<std::string> device_channels;  // WEFT_DEVICE_CHANNELS
  // By the name of a peer, which may be this worker.
  std::map<std::string, DeviceMap> device_maps;
  // The devices that tensors may leave from and arrive at. By default, whichever the maps name.
  std::vector<Device> devices;

  // How many handlers may run at once, not counting those that wait for a call.
  int threads = 16;
  // How many threads its kernels may keep busy between them. By default, the cores that the process
  // may use.
  std::optional<int> compute_threads;
  // For both, zero means no limit.
  Duration call_timeout = std::chrono::seconds(60);
  Duration join_timeout = std::chrono::minutes(5);
  // How long a peer may be silent before it is dead to this worker. 10 s by default; zero is no
  // limit.
  std::optional<Duration> heartbeat_timeout;  // WEFT_HEARTBEAT_TIMEOUT
  // How much of its own it lets any one callee have unanswered. Requests of up to 128 KiB and
  // larger ones each have that many bytes. A handler's calls may go to four times as much.
  int64_t max_queued_calls = 16384;
  int64_t max_queued_bytes = int64_t{256} << 20;
  // What a call does beyond that: "wait" for room until its timeout, or "refuse".
  std::string on_overload = "wait";
  // Without this, an asynchronous call that has to wait returns all the same, and it is for its
  // caller to hold back; see Caller::WhenSent. It suits a language that has a better way to wait.
  bool blocks_for_room = true;
  // Whether it counts and times its calls.
  bool metrics = true;
  // Makes the backwards that it starts give the same bits whatever order their messages come in.
  bool deterministic = false;
  // What a graceful shutdown does about references that are still counted: "warn", "error" or
  // "ignore".
  std::string on_leak = "warn";
};

// The rank that a launcher gave this process, if one started it. Throws Error if it is malformed.
std::optional<int> LauncherRank();

// For ConnectToStore and StoreServer: the secret and TLS of these options, or else of the
// variables. It has neither only if `plain_store` itself is set. Throws INVALID_ARGUMENT.
net::Security StoreSecurity(WorkerOptions options);

}  // namespace weft
