#include "core/script/runtime/call_watch.h"

#include <map>
#include <mutex>

#include "absl/container/flat_hash_map.h"

namespace weft::script {
namespace {

// By ticket, so that a simulation replays.
using Hooks = std::map<uint64_t, Task>;

struct Watches {
  std::mutex mutex;
  uint64_t tickets = 0;
  // A call is listed from its first hook until it is cancelled or answered.
  absl::flat_hash_map<const RefCounted*, Hooks> calls;
};

Watches& TheWatches() {
  static auto* const kWatches = new Watches;
  return *kWatches;
}

void Unlist(const RefCounted* call, bool cancelled) {
  Watches& watches = TheWatches();
  std::unique_lock lock(watches.mutex);
  Hooks hooks = std::move(watches.calls.extract(call).mapped());
  lock.unlock();
  if (!cancelled) return;
  for (auto& [ticket, hook] : hooks) hook();
}

}  // namespace

uint64_t WatchCall(const Ref<RefCounted>& call, const Request& request, Task hook) {
  Watches& watches = TheWatches();
  std::unique_lock lock(watches.mutex);
  const uint64_t ticket = ++watches.tickets;
  const auto [entry, is_new] = watches.calls.try_emplace(call.get());
  entry->second.emplace(ticket, std::move(hook));
  lock.unlock();
  if (is_new) {
    request.WhenCancelled().OnReady(
        [call](const Future<Value>& cancelled) { Unlist(call.get(), cancelled.status().ok()); });
  }
  return ticket;
}

void StopWatchingCall(const Ref<RefCounted>& call, uint64_t ticket) {
  Watches& watches = TheWatches();
  Hooks::node_type freed_after_unlocking;
  const std::lock_guard lock(watches.mutex);
  const auto entry = watches.calls.find(call.get());
  if (entry != watches.calls.end()) freed_after_unlocking = entry->second.extract(ticket);
}

}  // namespace weft::script
