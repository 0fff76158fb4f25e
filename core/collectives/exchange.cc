#include "core/collectives/exchange.h"

namespace weft::collectives {
namespace {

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
  try {
    action();
  } catch (...) {
    Fail(CurrentExceptionStatus());
  }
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

void Exchange::Fail(const absl::Status& why) {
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
  const Duration left = deadline_ == kNever ? kNoLimit : deadline_ - agent_->clock().Now();
  agent_
      ->Call({.callee = members_[fetch.source],
              .function = kFetch,
              .arguments = MakeArguments(key_.first, key_.second, fetch.piece),
              .options = {.timeout = std::max(left, Duration(1)), .kind = rpc::MessageKind::kOther},
              .label = KindName(agreed_.kind)})
      .OnReady([this, self = shared_from_this(), &fetch](const Future<Value>& answer) {
        FailIfThrows([&] { Use(fetch, answer); });
      });
}

void Exchange::Use(const Plan::Fetch& fetch, const Future<Value>& answer) {
  if (!answer.status().ok()) {
    failed_source_ = fetch.source;
    return Fail(answer.status());
  }
  const Tensor& piece = answer.value().ToTensor();
  const DType dtype = result_.dtype();
  const DType partial = fetch.combined_with ? PartialDType(dtype) : dtype;
  if (piece.is_sparse() || piece.numel() != fetch.count ||
      (piece.dtype() != dtype && piece.dtype() != partial)) {
    Throw(
        Failure(Code::kDataLoss, "\"%s\" sent a malformed piece", members_[fetch.source]->name()));
  }
  FetchNext();
  // An incomplete reduction is made in the memory that it came in, where that is wide enough.
  const Tensor out = fetch.stored_at            ? Part(result_, {*fetch.stored_at, fetch.count})
                     : piece.dtype() == partial ? piece
                                                : Tensor::Empty({fetch.count}, partial);
  if (fetch.combined_with) {
    Combine(agreed_.op, piece, Part(input_, {*fetch.combined_with, fetch.count}), out,
            fetch.stored_at ? agreed_.Divisor(static_cast<int>(members_.size())) : 1);
  } else {
    CopyElements(piece, out);
  }
  if (fetch.passed_on_as) Meet(*fetch.passed_on_as).Set(out);
  CountStep();
}

void Exchange::CountStep() {
  if (--steps_left_ == 0) outcome_.Set(result_);
}

}  // namespace weft::collectives
