#include "core/collectives/exchange.h"

namespace weft::collectives {
namespace {

// A Loan, and the count and dtype of its elements.
using LoanFields = std::tuple<int64_t, int64_t, int64_t, int64_t, DType>;

absl::Status GaveUp() { return absl::AbortedError("a member has given up"); }

}  // namespace

Exchange::Exchange(std::shared_ptr<rpc::Agent> agent, RoundKey key,
                   std::vector<rpc::PeerRef> members, int position, Tensor input)
    : agent_(std::move(agent)),
      key_(std::move(key)),
      members_(std::move(members)),
      position_(position),
      input_(std::move(input)) {}

template <class F>
void Exchange::FailIfThrows(F action) {
  if (const absl::Status status = Attempt(action); !status.ok()) Fail(status);
}

Promise<Value> Exchange::Meet(int64_t piece) {
  const std::lock_guard lock(mutex_);
  if (auto waiting = pieces_.extract(piece)) return std::move(waiting.mapped());
  Promise<Value> promise;
  if (failed_) {
    promise.Fail(GaveUp());
  } else {
    pieces_.emplace(piece, promise);
  }
  return promise;
}

Future<Value> Exchange::Serve(int64_t piece) { return Meet(piece).future(); }

Future<Value> Exchange::Lend(int64_t piece) {
  const Promise<Value> lent;
  Serve(piece).OnReady([this, self = shared_from_this(), piece, lent](const Future<Value>& offer) {
    if (!offer.status().ok()) return static_cast<void>(lent.Fail(offer.status()));
    // Offering it again keeps its memory, and leaves it for a borrower that cannot copy.
    Meet(piece).Set(offer.value());
    const Tensor& elements = offer.value().ToTensor();
    const Loan loan = lease_.Lend(elements.raw_data());
    lent.Set(ToValue(LoanFields(loan.address, loan.lease_address, loan.inverted_lease,
                                elements.numel(), elements.dtype())));
  });
  return lent.future();
}

void Exchange::Fail(const absl::Status& why) {
  lease_.Revoke();
  std::unique_lock lock(mutex_);
  failed_ = true;
  const std::map<int64_t, Promise<Value>> pieces = std::exchange(pieces_, {});
  lock.unlock();
  outcome_.Fail(why);
  for (const auto& [piece, promise] : pieces) promise.Fail(GaveUp());
}

void Exchange::Start(Operation agreed, TimePoint deadline, bool shared_memory) {
  FailIfThrows([&] {
    const int count = static_cast<int>(members_.size());
    agreed_ = std::move(agreed);
    deadline_ = deadline;
    result_ = Tensor::Empty(agreed_.ResultShape(count), agreed_.dtype.value());
    plan_ = MakePlan(agreed_, count, position_, PieceBytes(shared_memory));
    const bool keeps = plan_.kept.count > 0;
    steps_left_ = plan_.fetches.size() + (keeps ? 1 : 0) + 1;
    for (int i = 0; i < kPiecesInFlight; ++i) FetchNext();
    for (const Plan::Offer& offer : plan_.offers) Meet(offer.piece).Set(Part(input_, offer.input));
    // This thread reads the network, and the copy has no bound.
    if (keeps) {
      agent_->activity()->Post([this, self = shared_from_this()] {
        FailIfThrows([&] {
          CopyElements(Part(input_, plan_.kept), Part(result_, {plan_.kept_at, plan_.kept.count}));
          CountStep();
        });
      });
    }
    CountStep();
  });
}

void Exchange::FetchNext() {
  const size_t index = next_fetch_++;
  if (index >= plan_.fetches.size() || outcome_.ready()) return;
  const Plan::Fetch& fetch = plan_.fetches[index];
  const std::shared_ptr<Link> link = agent_->LinkTo(*members_[fetch.source]);
  Fetch(fetch, link && link->takes_loans() ? link : nullptr);
}

void Exchange::Fetch(const Plan::Fetch& fetch, std::shared_ptr<Link> lender) {
  const Duration left = std::max(TimeUntil(deadline_, agent_->clock().Now()), Duration(1));
  const Future<Value> asked = agent_->Call(
      {.callee = members_[fetch.source],
       .function = kFetch,
       .arguments = MakeArguments(key_.first, key_.second, fetch.piece, lender != nullptr),
       .options = {.timeout = left, .kind = rpc::MessageKind::kOther},
       .label = KindName(agreed_.kind)});
  asked.OnReady([this, self = shared_from_this(), &fetch,
                 lender = std::move(lender)](const Future<Value>& answer) {
    if (!answer.status().ok()) {
      failed_source_ = fetch.source;
      return Fail(answer.status());
    }
    FailIfThrows([&] {
      lender ? OnLoan(fetch, *lender, answer.value()) : OnPiece(fetch, answer.value().ToTensor());
    });
  });
}

void Exchange::OnPiece(const Plan::Fetch& fetch, const Tensor& piece) {
  ExpectPiece(fetch, piece.is_sparse() ? -1 : piece.numel(), piece.dtype());
  FetchNext();
  Use(fetch, piece);
}

void Exchange::OnLoan(const Plan::Fetch& fetch, Link& lender, const Value& answer) {
  const auto [address, lease_address, inverted_lease, count, dtype] = answer.As<LoanFields>();
  ExpectPiece(fetch, count, dtype);
  const Loan loan{static_cast<uint64_t>(address), static_cast<uint64_t>(lease_address),
                  static_cast<uint64_t>(inverted_lease)};
  const Tensor piece = fetch.stored_at && dtype == result_.dtype()
                           ? Part(result_, {*fetch.stored_at, count})
                           : Tensor::Empty({count}, dtype);
  // The lender then sends the piece, or says why it no longer can.
  if (!lender.CopyLoan(loan, piece.raw_data(), piece.nbytes()).ok()) return Fetch(fetch, nullptr);
  FetchNext();
  Use(fetch, piece);
}

void Exchange::ExpectPiece(const Plan::Fetch& fetch, int64_t count, DType dtype) const {
  const bool is_partial = fetch.combined_with && dtype == PartialDType(result_.dtype());
  if (count == fetch.count && (dtype == result_.dtype() || is_partial)) return;
  Throw(Failure(Code::kDataLoss, "\"%s\" sent a malformed piece", members_[fetch.source]->name()));
}

void Exchange::Use(const Plan::Fetch& fetch, const Tensor& piece) {
  const DType partial = PartialDType(result_.dtype());
  // An incomplete reduction is made in the memory that it came in, where that is wide enough.
  const Tensor out = fetch.stored_at            ? Part(result_, {*fetch.stored_at, fetch.count})
                     : piece.dtype() == partial ? piece
                                                : Tensor::Empty({fetch.count}, partial);
  if (fetch.combined_with) {
    Combine(agreed_.op, piece, Part(input_, {*fetch.combined_with, fetch.count}), out,
            fetch.stored_at ? agreed_.Divisor(static_cast<int>(members_.size())) : 1);
  } else if (piece.raw_data() != out.raw_data()) {
    CopyElements(piece, out);
  }
  if (fetch.passed_on_as) Meet(*fetch.passed_on_as).Set(out);
  CountStep();
}

void Exchange::CountStep() {
  if (--steps_left_ == 0) outcome_.Set(result_);
}

}  // namespace weft::collectives
