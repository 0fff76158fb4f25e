#pragma once

#include <memory>

#include "core/transport/contact.h"
#include "core/transport/fallback_log.h"
#include "core/transport/handshake.h"
#include "core/transport/placement.h"
#include "core/transport/registry.h"

namespace weft::transport {

// One network's use of one transport: its listener, and its way of dialling. Poller only.
// Destroy it after every stream that it made.
class Port {
 public:
  virtual ~Port() = default;

  // How others reach this listener.
  virtual const Contact::Route& route() const = 0;
  // Brings connections to `handshaker` until StopListening().
  virtual void Serve(Handshaker& handshaker) = 0;
  virtual void StopListening() = 0;
  // As Handshaker::Dial().
  virtual void Dial(Handshaker& handshaker, const Contact::Route& peer, const Greeting& greeting,
                    Handshaker::DialCallback done) = 0;
};

absl::StatusOr<std::unique_ptr<Port>> OpenSharedMemoryPort();
// These two are UNAUTHENTICATED if `security` forbids the address.
absl::StatusOr<std::unique_ptr<Port>> OpenTcpPort(const Placement& placement,
                                                  const net::Security& security);
// For a TensorPipe transport. `log` outlives the port.
absl::StatusOr<std::unique_ptr<Port>> OpenPluginPort(std::shared_ptr<net::Reactor> reactor,
                                                     const TransportEntry& entry,
                                                     const Placement& placement,
                                                     const net::Security& security,
                                                     FallbackLog& log);

}  // namespace weft::transport
