#include "core/worker/platform.h"

namespace weft {

Platform::Platform(const WorkerOptions& options)
    : reactor_(ValueOrThrow(net::Reactor::Create())),
      network_(ValueOrThrow(transport::OpenNetwork(
          reactor_, {options.transports, options.channels, options.transport_registry,
                     options.channel_registry}))),
      scheduler_(
          MakeRef<net::Scheduler>(reactor_, net::Scheduler::Options{.threads = options.threads})) {}

void Platform::Close() {
  if (std::exchange(closed_, true)) return;
  scheduler_->Stop();
  network_->Close();
  reactor_->Close();
  scheduler_->Join();
}

}  // namespace weft
