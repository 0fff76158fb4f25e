#include "core/worker/options.h"

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/net/setting.h"
#include "core/rpc/worker_info.h"
#include "core/worker/launcher.h"
#include "core/worker/network_settings.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

void CheckRange(const char* what, int value, int min, int max) {
  if (value < min || value > max) {
    Throw(InvalidArgument("%s must be from %d to %d, not %d", what, min, max, value));
  }
}

bool HasStore(const WorkerOptions& options) { return options.store || options.store_port; }

void ResolvePlace(WorkerOptions& options, const Launcher& launcher) {
  if (options.client) {
    if (options.rank || options.world_size || options.hosts_store == true) {
      Throw(InvalidArgument("a client has no rank or world size, and hosts no store"));
    }
    return;
  }
  if (!options.rank) options.rank = launcher.rank;
  if (!options.world_size) options.world_size = launcher.world_size;
  if (!options.world_size && !HasStore(options) && !launcher.asks_for_size.empty()) {
    Throw(absl::InvalidArgumentError(launcher.asks_for_size));
  }
  if (!options.world_size && !options.rank && !HasStore(options)) options.world_size = 1;
  if (const std::optional<int> size = options.world_size) {
    CheckRange("the world size", *size, 1, kMaxWorldSize);
    if (!options.rank && size > 1) {
      Throw(InvalidArgument("a member of a group of %d needs a rank: set rank or RANK", *size));
    }
    options.rank = options.rank.value_or(0);
  }
  if (!options.rank) return;
  CheckRange("the rank", *options.rank, 0, options.world_size.value_or(kMaxWorldSize) - 1);
  if (options.name.empty()) options.name = "worker" + std::to_string(*options.rank);
}

// For what the user has not said.
void TakeLaunchersStore(WorkerOptions& options, const Launcher& launcher) {
  if (options.store || options.world_size <= 1 || !launcher.store.port) return;
  // With a port of the user's, a job on one host stays where the user would look for it.
  if (options.store_host.empty() && !(launcher.one_host && options.store_port)) {
    if (launcher.store.host.empty()) Throw(absl::InvalidArgumentError(launcher.asks_for_host));
    options.store_host = launcher.store.host;
  }
  if (!options.store_port) options.store_port = launcher.store.port;
}

void ResolveStore(WorkerOptions& options) {
  if (options.store_host.empty()) options.store_host = "127.0.0.1";
  if (options.store_port) {
    CheckRange("the store's port", *options.store_port, 1, 65535);
  } else if (!options.store && options.world_size != 1) {
    Throw(InvalidArgument(
        "%s at a store: set WEFT_STORE to its host:port, or set store_port or MASTER_PORT",
        options.client ? "a client finds its group"
        : options.world_size
            ? absl::StrFormat("a group of %d meets", *options.world_size)
            : "a dynamic group, which is one with no world_size or WORLD_SIZE, meets"));
  }
  if (options.store && options.hosts_store == true) {
    Throw(InvalidArgument("a worker that is given a store cannot also host one"));
  }
  if (!options.hosts_store && !options.store && !options.client) {
    options.hosts_store = ValueOrThrow(net::FlagVariable("WEFT_HOSTS_STORE"));
  }
  if (!options.hosts_store) {
    options.hosts_store = !options.store && options.rank == 0 && !IsTorchrunsStore(options);
  }
  if (options.group.empty()) options.group = net::Variable("WEFT_GROUP");
  if (options.group.empty()) options.group = "group";
}

void ResolveHeartbeat(WorkerOptions& options) {
  using namespace std::chrono_literals;
  constexpr Duration kShortest = 100ms;
  const std::string text = absl::AsciiStrToLower(net::Variable("WEFT_HEARTBEAT_TIMEOUT"));
  if (!options.heartbeat_timeout && !text.empty()) {
    absl::Duration timeout;
    if (!absl::ParseDuration(text, &timeout) && !absl::ParseDuration(text + "s", &timeout)) {
      Throw(InvalidArgument(
          "WEFT_HEARTBEAT_TIMEOUT must be a time such as 30, 30s or 2m, not \"%s\"", text));
    }
    options.heartbeat_timeout = absl::ToChronoNanoseconds(timeout);
  }
  options.heartbeat_timeout = options.heartbeat_timeout.value_or(10s);
  if (CheckedTimeout(*options.heartbeat_timeout) < kShortest) {
    Throw(InvalidArgument("heartbeat_timeout must be at least %s, or zero for no limit, not %s",
                          FormatDuration(kShortest), FormatDuration(*options.heartbeat_timeout)));
  }
}

void ResolveQueues(WorkerOptions& options) {
  for (const auto& [name, limit] : {std::pair("max_queued_calls", options.max_queued_calls),
                                    std::pair("max_queued_bytes", options.max_queued_bytes)}) {
    if (limit < 1) Throw(InvalidArgument("%s must be at least 1, not %d", name, limit));
  }
  options.on_overload = absl::AsciiStrToLower(net::Trimmed(options.on_overload));
  if (options.on_overload != "wait" && options.on_overload != "refuse") {
    Throw(InvalidArgument("on_overload must be wait or refuse, not \"%s\"", options.on_overload));
  }
}

}  // namespace

std::optional<int> LauncherRank() { return FindLauncher(std::nullopt).rank; }

WorkerOptions Resolve(WorkerOptions options) {
  ReadStoreAddress(options);
  const Launcher launcher = options.client ? Launcher() : FindLauncher(options.world_size);
  ResolvePlace(options, launcher);
  TakeLaunchersStore(options, launcher);
  if (!options.name.empty()) ThrowIfError(CheckWorkerName(options.name));
  ResolveStore(options);
  ReadNetworkSettings(options);
  if (options.threads < 1) {
    Throw(InvalidArgument("threads must be at least 1, not %d", options.threads));
  }
  if (!options.compute_threads) options.compute_threads = UsableCores();
  CheckRange("compute_threads", *options.compute_threads, 1, 4096);
  options.on_leak = absl::AsciiStrToLower(net::Trimmed(options.on_leak));
  if (options.on_leak != "warn" && options.on_leak != "error" && options.on_leak != "ignore") {
    Throw(InvalidArgument("on_leak must be warn, error or ignore, not \"%s\"", options.on_leak));
  }
  for (const Device device : options.devices) ExpectDevice(device);
  for (const auto& [peer, map] : options.device_maps) {
    ThrowIfError(CheckWorkerName(peer));
    for (const auto& [from, to] : map.pairs()) ExpectDevice(from);
  }
  ThrowIfError(DevicePlanOf(options).Check());
  CheckedTimeout(options.call_timeout);
  CheckedTimeout(options.join_timeout);
  ResolveHeartbeat(options);
  ResolveQueues(options);
  return options;
}

net::Security SecurityOf(const WorkerOptions& options) {
  return {options.token, options.insecure == true,
          net::Tls({options.tls_certificate, options.tls_key, options.tls_authority})};
}

net::Security StoreSecurityOf(const WorkerOptions& options) {
  return options.plain_store == true ? net::Security{.insecure = options.insecure == true}
                                     : SecurityOf(options);
}

rpc::DevicePlan DevicePlanOf(const WorkerOptions& options) {
  return {DeviceCount(), options.devices, options.device_maps};
}

Duration CheckedTimeout(Duration timeout) {
  if (timeout < Duration::zero()) {
    Throw(InvalidArgument("a timeout cannot be negative, as %s is", FormatDuration(timeout)));
  }
  return timeout == Duration::zero() ? kNoLimit : timeout;
}

}  // namespace weft
