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
  template <class Wire>
  absl::StatusOr<bool> ReadFrom(Wire& wire, net::Fd& attachment) {
    char* rest = reinterpret_cast<char*>(&record) + size;
    WEFT_ASSIGN_OR_RETURN(const size_t count, wire.Receive(rest, sizeof record - size, attachment));
    size += count;
    // What has not arrived yet still holds the right bytes.
    if (record.magic != kMagic) return absl::NotFoundError("another program answers there");
    return size == sizeof record;
  }

  Record record;
  size_t size = 0;
};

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
  return absl::ResourceExhaustedError(
      "it has no shared memory or descriptors for another connection");
}

}  // namespace

// What a handshake runs over: a socket of one of our transports, or else a plug-in's stream.
struct Handshaker::Wire {
  const net::Fd& watched() const { return stream ? stream->socket() : socket; }
  absl::Status Connected() const { return stream ? absl::OkStatus() : net::ConnectOutcome(socket); }

  absl::StatusOr<size_t> Receive(char* out, size_t size, net::Fd& attachment) const {
    if (!stream) return net::ReceiveWithFd(socket, out, size, attachment);
    stream->OnSocketReadable();
    return stream->Read(out, size);
  }

  // A new connection always has room for a record.
  template <class Record>
  absl::Status Send(Record record, const net::Fd& attachment) const {
    const iovec bytes{&record, sizeof record};
    WEFT_ASSIGN_OR_RETURN(const size_t count, stream ? stream->Write(&bytes, 1)
                                                     : net::SendWithFd(socket, bytes, attachment));
    return count == sizeof record ? absl::OkStatus() : absl::UnavailableError("a short write");
  }

  absl::StatusOr<net::Fd> CreateShared() const {
    return stream ? net::Fd() : transport->create_shared();
  }
  absl::StatusOr<std::unique_ptr<Stream>> Open(const net::Fd& shared, Side side) {
    if (stream) return std::move(stream);
    return transport->open(std::move(socket), shared, side);
  }

  const Transport* transport = nullptr;
  net::Fd socket;
  std::unique_ptr<Stream> stream;
};

struct Handshaker::Outgoing {
  // True once it has been welcomed.
  absl::StatusOr<bool> Step() {
    if (!std::exchange(greeted, true)) {
      WEFT_RETURN_IF_ERROR(wire.Connected());
      WEFT_RETURN_IF_ERROR(wire.Send(greeting, net::Fd()));
      watch->Set(true, false);
      return false;
    }
    WEFT_ASSIGN_OR_RETURN(const bool whole, answer.ReadFrom(wire, shared));
    if (whole) WEFT_RETURN_IF_ERROR(Interpret(answer.record, greeting));
    return whole;
  }

  Wire wire;
  Greeting greeting;
  DialCallback done;
  net::Fd shared;
  bool greeted = false;
  Partial<Answer> answer;
  Clock::Timer expiry;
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
    } else if (shared = wire.CreateShared(); !shared.ok()) {
      answer.verdict = Verdict::kNoResources;
    }
    if (!shared.ok()) {
      wire.Send(answer, net::Fd()).IgnoreError();
      return shared.status();
    }
    WEFT_RETURN_IF_ERROR(wire.Send(answer, *shared));
    watch.reset();
    return wire.Open(*shared, Side::kAcceptor);
  }

  std::string transport;
  Wire wire;
  Partial<Greeting> greeting;
  Clock::Timer expiry;
  std::optional<net::Reactor::Watch> watch;
};

Handshaker::Handshaker(net::Reactor& reactor, const Token& token, Duration dial_timeout,
                       AcceptCallback on_accept)
    : reactor_(reactor),
      token_(token),
      dial_timeout_(dial_timeout),
      on_accept_(std::move(on_accept)) {}

Handshaker::~Handshaker() {
  for (const Outgoing& outgoing : outgoing_) reactor_.Cancel(outgoing.expiry);
  while (!incoming_.empty()) Drop(incoming_.begin());
}

void Handshaker::Listen(const Transport& transport, net::Fd listener) {
  acceptors_.emplace_back(reactor_, std::move(listener), [this, &transport](net::Fd socket) {
    AwaitGreeting(std::string(transport.name), {&transport, std::move(socket)});
  });
}

void Handshaker::Dial(const Transport& transport, const net::Address& address,
                      const Greeting& greeting, DialCallback done) {
  absl::StatusOr<net::Fd> socket = net::StartConnect(address);
  if (!socket.ok()) {
    done(socket.status());
    return;
  }
  Greet({&transport, *std::move(socket)}, greeting, std::move(done));
}

void Handshaker::Admit(const std::string& transport, std::unique_ptr<Stream> stream) {
  AwaitGreeting(transport, {.stream = std::move(stream)});
}

void Handshaker::Dial(std::unique_ptr<Stream> stream, const Greeting& greeting, DialCallback done) {
  Greet({.stream = std::move(stream)}, greeting, std::move(done));
}

void Handshaker::Greet(Wire wire, const Greeting& greeting, DialCallback done) {
  const auto outgoing = outgoing_.emplace(outgoing_.end());
  outgoing->wire = std::move(wire);
  outgoing->greeting = greeting;
  outgoing->done = std::move(done);
  outgoing->expiry = reactor_.RunAt(DeadlineAfter(reactor_.Now(), dial_timeout_), [this, outgoing] {
    Finish(outgoing, Failure(Code::kDeadlineExceeded, "no answer came within %s",
                             FormatDuration(dial_timeout_)));
  });
  outgoing->watch
      .emplace(reactor_, outgoing->wire.watched().get(),
               [this, outgoing](bool, bool) { Advance(outgoing); })
      .Set(false, true);
}

void Handshaker::Advance(std::list<Outgoing>::iterator outgoing) {
  const absl::StatusOr<bool> welcomed = outgoing->Step();
  if (welcomed.value_or(true)) Finish(outgoing, welcomed.status());
}

void Handshaker::Finish(std::list<Outgoing>::iterator outgoing, const absl::Status& outcome) {
  reactor_.Cancel(outgoing->expiry);
  outgoing->watch.reset();
  absl::StatusOr<std::unique_ptr<Stream>> stream =
      outcome.ok() ? outgoing->wire.Open(outgoing->shared, Side::kDialer) : outcome;
  const DialCallback done = std::move(outgoing->done);
  // First, so that the next route may have this one's descriptors.
  outgoing_.erase(outgoing);
  done(std::move(stream));
}

void Handshaker::AwaitGreeting(std::string transport, Wire wire) {
  if (incoming_.size() == kMaxUngreeted) Drop(incoming_.begin());
  const auto incoming = incoming_.emplace(incoming_.end());
  incoming->transport = std::move(transport);
  incoming->wire = std::move(wire);
  incoming->expiry =
      reactor_.RunAt(reactor_.Now() + kTimeToGreet, [this, incoming] { Drop(incoming); });
  incoming->watch
      .emplace(reactor_, incoming->wire.watched().get(),
               [this, incoming](bool, bool) { Advance(incoming); })
      .Set(true, false);
}

void Handshaker::Advance(std::list<Incoming>::iterator incoming) {
  net::Fd unwanted;
  const absl::StatusOr<bool> whole = incoming->greeting.ReadFrom(incoming->wire, unwanted);
  if (whole.ok()) {
    if (!*whole) return;
    if (auto stream = incoming->Respond(token_); stream.ok()) {
      on_accept_(incoming->transport, incoming->greeting.record, *std::move(stream));
    }
  }
  Drop(incoming);
}

void Handshaker::Drop(std::list<Incoming>::iterator incoming) {
  reactor_.Cancel(incoming->expiry);
  incoming_.erase(incoming);
}

}  // namespace weft::transport
