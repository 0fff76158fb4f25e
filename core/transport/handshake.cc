#include "core/transport/handshake.h"

#include <optional>

#include "core/base/status_macros.h"

namespace weft::transport {
namespace {

// Silent strangers may hold only so many descriptors, and only for so long.
constexpr size_t kMaxUngreeted = 256;
constexpr Duration kTimeToGreet = std::chrono::seconds(30);

// A fixed-size record as it arrives.
template <class Record>
struct Partial {
  // True once the record is whole.
  absl::StatusOr<bool> ReadFrom(const net::Fd& socket, net::Fd& attachment) {
    char* rest = reinterpret_cast<char*>(&record) + size;
    WEFT_ASSIGN_OR_RETURN(const size_t count,
                          net::ReceiveWithFd(socket, rest, sizeof record - size, attachment));
    size += count;
    // What has not arrived yet still holds the right bytes.
    if (record.magic != kMagic) return absl::NotFoundError("another program answers there");
    return size == sizeof record;
  }

  Record record;
  size_t size = 0;
};

// A new socket always has room for a record.
template <class Record>
absl::Status SendRecord(const net::Fd& socket, Record record, const net::Fd& attachment) {
  WEFT_ASSIGN_OR_RETURN(const size_t count,
                        net::SendWithFd(socket, {&record, sizeof record}, attachment));
  return count == sizeof record ? absl::OkStatus() : absl::UnavailableError("a short write");
}

absl::Status Interpret(const Answer& answer, const Greeting& greeting) {
  switch (answer.verdict) {
    case Verdict::kWelcome:
      return absl::OkStatus();
    case Verdict::kWrongVersion:
      return Failure(Code::kFailedPrecondition,
                     "it speaks wire protocol version %d, and this worker version %d",
                     answer.version, greeting.version);
    case Verdict::kWrongToken:
      return absl::NotFoundError("another worker answers there");
    case Verdict::kNoResources:
      break;
  }
  return absl::ResourceExhaustedError("it has no resources for another connection");
}

}  // namespace

struct Handshaker::Outgoing {
  // True once it has been welcomed.
  absl::StatusOr<bool> Step() {
    if (!std::exchange(greeted, true)) {
      WEFT_RETURN_IF_ERROR(net::ConnectOutcome(socket));
      WEFT_RETURN_IF_ERROR(SendRecord(socket, greeting, net::Fd()));
      watch->Set(true, false);
      return false;
    }
    WEFT_ASSIGN_OR_RETURN(const bool whole, answer.ReadFrom(socket, shared));
    if (whole) WEFT_RETURN_IF_ERROR(Interpret(answer.record, greeting));
    return whole;
  }

  const Transport* transport = nullptr;
  Greeting greeting;
  DialCallback done;
  net::Fd socket;
  net::Fd shared;
  bool greeted = false;
  Partial<Answer> answer;
  std::optional<net::Reactor::Watch> watch;
};

struct Handshaker::Incoming {
  absl::StatusOr<std::unique_ptr<Stream>> Respond(const Token& token) {
    const Greeting& hello = greeting.record;
    // Compared without a branch, so that timing tells nothing about the token.
    const bool right_token = ((hello.token[0] ^ token[0]) | (hello.token[1] ^ token[1])) == 0;
    absl::StatusOr<net::Fd> shared = absl::PermissionDeniedError("refused");
    Answer answer;
    if (hello.version != kWireVersion) {
      answer.verdict = Verdict::kWrongVersion;
    } else if (!right_token) {
      answer.verdict = Verdict::kWrongToken;
    } else if (shared = transport->create_shared(); !shared.ok()) {
      answer.verdict = Verdict::kNoResources;
    }
    if (!shared.ok()) {
      SendRecord(socket, answer, net::Fd()).IgnoreError();
      return shared.status();
    }
    WEFT_RETURN_IF_ERROR(SendRecord(socket, answer, *shared));
    watch.reset();
    return transport->open(std::move(socket), *shared, Side::kAcceptor);
  }

  const Transport* transport = nullptr;
  net::Fd socket;
  Partial<Greeting> greeting;
  Clock::Timer expiry;
  std::optional<net::Reactor::Watch> watch;
};

Handshaker::Handshaker(net::Reactor& reactor, const Token& token, AcceptCallback on_accept)
    : reactor_(reactor), token_(token), on_accept_(std::move(on_accept)) {}

Handshaker::~Handshaker() {
  while (!incoming_.empty()) Drop(incoming_.begin());
}

void Handshaker::Listen(const Transport& transport, net::Fd listener) {
  acceptors_.emplace_back(reactor_, std::move(listener), [this, &transport](net::Fd socket) {
    Admit(transport, std::move(socket));
  });
}

void Handshaker::Dial(const Transport& transport, const net::Address& address,
                      const Greeting& greeting, DialCallback done) {
  absl::StatusOr<net::Fd> socket = net::StartConnect(address);
  if (!socket.ok()) {
    done(socket.status());
    return;
  }
  const auto outgoing = outgoing_.emplace(outgoing_.end());
  outgoing->transport = &transport;
  outgoing->greeting = greeting;
  outgoing->done = std::move(done);
  outgoing->socket = *std::move(socket);
  outgoing->watch
      .emplace(reactor_, outgoing->socket.get(),
               [this, outgoing](bool, bool) { Advance(outgoing); })
      .Set(false, true);
}

void Handshaker::Advance(std::list<Outgoing>::iterator outgoing) {
  const absl::StatusOr<bool> welcomed = outgoing->Step();
  if (welcomed.ok() && !*welcomed) return;
  outgoing->watch.reset();
  if (welcomed.ok()) {
    outgoing->done(
        outgoing->transport->open(std::move(outgoing->socket), outgoing->shared, Side::kDialer));
  } else {
    outgoing->done(welcomed.status());
  }
  outgoing_.erase(outgoing);
}

void Handshaker::Admit(const Transport& transport, net::Fd socket) {
  if (incoming_.size() == kMaxUngreeted) Drop(incoming_.begin());
  const auto incoming = incoming_.emplace(incoming_.end());
  incoming->transport = &transport;
  incoming->socket = std::move(socket);
  incoming->expiry =
      reactor_.RunAt(reactor_.Now() + kTimeToGreet, [this, incoming] { Drop(incoming); });
  incoming->watch
      .emplace(reactor_, incoming->socket.get(),
               [this, incoming](bool, bool) { Advance(incoming); })
      .Set(true, false);
}

void Handshaker::Advance(std::list<Incoming>::iterator incoming) {
  net::Fd unwanted;
  const absl::StatusOr<bool> whole = incoming->greeting.ReadFrom(incoming->socket, unwanted);
  if (whole.ok()) {
    if (!*whole) return;
    if (auto stream = incoming->Respond(token_); stream.ok()) {
      on_accept_(*incoming->transport, incoming->greeting.record, *std::move(stream));
    }
  }
  Drop(incoming);
}

void Handshaker::Drop(std::list<Incoming>::iterator incoming) {
  reactor_.Cancel(incoming->expiry);
  incoming_.erase(incoming);
}

}  // namespace weft::transport
