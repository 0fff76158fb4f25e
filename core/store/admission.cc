#include "core/store/admission.h"

#include <optional>

#include "core/base/status_macros.h"

namespace weft::store {
namespace {

using Prover = net::Challenge::Prover;

absl::Status Refused() { return absl::UnauthenticatedError("refused"); }

}  // namespace

struct Admission::Applicant {
  // True once it has proved the secret.
  absl::StatusOr<bool> Step(const net::Secret& secret) {
    if (!challenge) {
      WEFT_ASSIGN_OR_RETURN(const bool whole, Read(hello));
      // What has not arrived yet still holds the right bytes.
      if (hello.magic != Hello().magic) {
        Send(kSecretWanted).IgnoreError();
        return Refused();
      }
      if (!whole) return false;
      challenge = {kProofSubject, hello.nonce, net::FreshNonce()};
      WEFT_RETURN_IF_ERROR(Send(Hello{.nonce = challenge->acceptor}));
      return false;
    }
    WEFT_ASSIGN_OR_RETURN(const bool whole, Read(proof));
    if (!whole) return false;
    if (!secret.Accepts(proof, Prover::kDialer, *challenge)) {
      Send(net::Proof{}).IgnoreError();
      return Refused();
    }
    WEFT_ASSIGN_OR_RETURN(const net::Proof own, secret.Prove(Prover::kAcceptor, *challenge));
    WEFT_RETURN_IF_ERROR(Send(own));
    return true;
  }

  // True once the record is whole.
  template <class Record>
  absl::StatusOr<bool> Read(Record& record) {
    char* rest = reinterpret_cast<char*>(&record) + received;
    WEFT_ASSIGN_OR_RETURN(const size_t count, net::Receive(socket, rest, sizeof record - received));
    received = (received + count) % sizeof record;
    return count > 0 && received == 0;
  }

  // A new connection always has room for a record.
  template <class Record>
  absl::Status Send(Record record) const {
    const iovec bytes{&record, sizeof record};
    WEFT_ASSIGN_OR_RETURN(const size_t count, net::Send(socket, &bytes, 1));
    return count == sizeof record ? absl::OkStatus() : absl::UnavailableError("a short write");
  }

  net::Fd socket;
  Hello hello;
  std::optional<net::Challenge> challenge;
  net::Proof proof{};
  // Of the record that is arriving.
  size_t received = 0;
  Clock::Timer expiry;
  std::optional<net::Reactor::Watch> watch;
};

Admission::Admission(net::Reactor& reactor, net::Secret secret, Duration time_allowed,
                     std::function<void(net::Fd)> on_admitted)
    : reactor_(reactor),
      secret_(std::move(secret)),
      time_allowed_(time_allowed),
      on_admitted_(std::move(on_admitted)) {}

Admission::~Admission() {
  while (!waiting_.empty()) Drop(waiting_.begin());
}

void Admission::Examine(net::Fd socket) {
  if (waiting_.size() == kMaxWaiting) Drop(waiting_.begin());
  const auto applicant = waiting_.emplace(waiting_.end());
  applicant->socket = std::move(socket);
  applicant->expiry =
      reactor_.RunAt(reactor_.Now() + time_allowed_, [this, applicant] { Drop(applicant); });
  applicant->watch
      .emplace(reactor_, applicant->socket.get(),
               [this, applicant](bool, bool) { Advance(applicant); })
      .Set(true, false);
}

void Admission::Advance(std::list<Applicant>::iterator applicant) {
  const absl::StatusOr<bool> admitted = secret_ ? applicant->Step(secret_) : true;
  if (admitted.ok()) {
    if (!*admitted) return;
    applicant->watch.reset();
    on_admitted_(std::move(applicant->socket));
  }
  Drop(applicant);
}

void Admission::Drop(std::list<Applicant>::iterator applicant) {
  reactor_.Cancel(applicant->expiry);
  waiting_.erase(applicant);
}

}  // namespace weft::store
