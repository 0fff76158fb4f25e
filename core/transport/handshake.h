#pragma once

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <string>

#include "core/net/acceptor.h"
#include "core/net/reactor.h"
#include "core/net/security.h"
#include "core/transport/device_way.h"
#include "core/transport/stream.h"

namespace weft::transport {

inline constexpr uint32_t kWireVersion = 1;
inline constexpr std::array<char, 8> kMagic = {'T', 'N', 'S', 'R', 'W', 'E', 'F', 'T'};

// Random, and part of a worker's address: it keeps out whoever merely found the port, and whoever
// meant an earlier worker on the same port.
using Token = std::array<uint64_t, 2>;

enum class Lane : uint8_t { kCall = 1, kBulk = 2 };

// The first bytes on every socket, or inside its TLS. No length is read from a peer until these
// have been accepted. With a secret there are two more steps, and both proofs cover the whole
// greeting:
//
//   dialer: Greeting    acceptor: kChallenge    dialer: Response    acceptor: kWelcome
//
// The dialer goes first, so a stranger who merely connects learns nothing to guess the secret from.
struct Greeting {
  std::array<char, 8> magic = kMagic;
  uint32_t version = kWireVersion;
  Lane lane = Lane::kCall;
  // The dialer's choices among the channels of the acceptor's address.
  DeviceWay device_way = DeviceWay::kNone;
  uint16_t channel = 0;
  Token token{};
  // Chosen by the dialer; the same on all connections of one link.
  uint64_t link = 0;
  // All zero unless the dialer has a secret. The handshake fills it in.
  net::Nonce nonce{};
};

enum class Verdict : uint32_t {
  kWelcome = 0,
  kWrongVersion = 1,
  kWrongToken = 2,
  kNoResources = 3,
  kChallenge = 4,
  kSecretWanted = 5,
  kSecretUnwanted = 6,
  kWrongSecret = 7,
};

struct Answer {
  std::array<char, 8> magic = kMagic;
  uint32_t version = kWireVersion;
  Verdict verdict = Verdict::kWelcome;
  // The acceptor's nonce in a challenge, and its proof in the welcome that follows.
  std::array<uint8_t, 32> evidence{};
};

struct Response {
  std::array<char, 8> magic = kMagic;
  net::Proof proof{};
};

// Turns sockets into streams, in both directions. Destroying it drops the handshakes that are
// under way, without calling back. Poller only.
class Handshaker {
 public:
  using DialCallback = std::function<void(absl::StatusOr<std::unique_ptr<Stream>>)>;
  using AcceptCallback =
      std::function<void(const std::string& transport, const Greeting&, std::unique_ptr<Stream>)>;

  struct Terms {
    Token token{};
    net::Secret secret;
    // Of every transport but shared memory.
    net::Tls tls;
    // A dial that has no answer by then fails with DEADLINE_EXCEEDED.
    Duration dial_timeout{};
    // A connection that has not earned its welcome by then is closed.
    Duration greeting_timeout{};
  };

  Handshaker(net::Reactor& reactor, Terms terms, AcceptCallback on_accept);
  ~Handshaker();

  // Anything that connects and does not greet properly is closed, and disturbs nothing else.
  void Listen(const Transport& transport, net::Fd listener);
  // May call `done` before it returns. NOT_FOUND means that the worker is no longer there, and
  // UNAUTHENTICATED that the two do not have the same secret, or do not trust each other's
  // certificates.
  void Dial(const Transport& transport, const net::Address& address, const Greeting& greeting,
            DialCallback done);

  // The same for a plug-in, whose connections are streams from the start.
  void Admit(const std::string& transport, std::unique_ptr<Stream> stream);
  void Dial(std::unique_ptr<Stream> stream, const Greeting& greeting, DialCallback done);

 private:
  struct Wire;
  struct Outgoing;
  struct Incoming;

  void Greet(Wire wire, const Greeting& greeting, DialCallback done);
  void Advance(std::list<Outgoing>::iterator outgoing);
  void Finish(std::list<Outgoing>::iterator outgoing, const absl::Status& outcome);
  void AwaitGreeting(std::string transport, Wire wire);
  void Advance(std::list<Incoming>::iterator incoming);
  void SendChallenge(std::list<Incoming>::iterator incoming);
  void Drop(std::list<Incoming>::iterator incoming);
  void WarnOnce(const std::string& message);

  net::Reactor& reactor_;
  const Terms terms_;
  const AcceptCallback on_accept_;
  std::list<net::Acceptor> acceptors_;
  std::list<Outgoing> outgoing_;
  // Both oldest first. They are apart so that strangers cannot crowd out one who knew the token.
  std::list<Incoming> ungreeted_;
  std::list<Incoming> challenged_;
  bool warned_ = false;
};

}  // namespace weft::transport
