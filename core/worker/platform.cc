#include "core/worker/platform.h"

#include "core/worker/resolution.h"

namespace weft {

Platform::Platform(const WorkerOptions& options, const transport::Placement& placement)
    : reactor_(ValueOrThrow(net::Reactor::Create())),
      network_(ValueOrThrow(transport::OpenNetwork(
          reactor_, {.transports = options.transports,
                     .channels = options.channels,
                     .device_channels = options.device_channels,
                     .transport_registry = options.transport_registry,
                     .channel_registry = options.channel_registry,
                     .fallback_timeout = CheckedTimeout(*options.heartbeat_timeout) / 4,
                     .placement = placement,
                     .security = SecurityOf(options)}))),
      scheduler_(
          MakeRef<net::Scheduler>(reactor_, net::Scheduler::Options{.threads = options.threads})) {}

rpc::Environment Platform::environment() const {
  return {reactor_, scheduler_, network_,
          [pool = scheduler_] { return pool->IsPoolThread() || net::Scheduler::ThisThreadWaits(); },
          [pool = scheduler_] { return pool->running_tasks(); }};
}

void Platform::Close() {
  if (std::exchange(closed_, true)) return;
  scheduler_->Stop();
  network_->Close();
  reactor_->Close();
  scheduler_->Join();
}

}  // namespace weft
