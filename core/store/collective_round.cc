#include "core/store/collective_round.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/bytes.h"
#include "core/base/status_macros.h"
#include "core/store/protocol.h"

namespace weft::store {
namespace {

// The units of the counts in "state". A negative state is closed.
constexpr int64_t kInside = 1;
constexpr int64_t kEntered = int64_t{1} << 16;
constexpr int64_t kArrived = int64_t{1} << 32;
constexpr int64_t kGaveUp = int64_t{1} << 48;

int CountOf(int64_t unit, int64_t state) { return static_cast<uint16_t>(state / unit); }

// Differs by rank, so that one knows that it won, and stays negative however many try to enter.
std::string ClosedBy(int rank) { return std::to_string(-(int64_t{rank + 1} << 46)); }

// The most that a contribution's rank and length add to "values".
constexpr size_t kBytesPerValue = 8;

absl::Status Foreign() { return absl::DataLossError("something else has written to its keys"); }

}  // namespace

using Strings = CollectiveRound::Strings;

CollectiveRound::CollectiveRound(Store& store, std::string prefix, int rank, int world_size,
                                 Source source, const WaitLimit& limit)
    : store_(store),
      prefix_(std::move(prefix)),
      rank_(rank),
      world_size_(world_size),
      source_(source),
      countdown_(limit) {}

absl::Status CollectiveRound::Run(absl::FunctionRef<absl::Status()> body) {
  WEFT_RETURN_IF_ERROR(Enter());
  absl::Status status = body();
  // The outcome stands even if the store has gone, as it may once its host has its own outcome. One
  // that has just failed would only keep this rank waiting again.
  if (!absl::IsUnavailable(status)) Leave(/*gave_up=*/!status.ok()).IgnoreError();
  return status;
}

absl::Status CollectiveRound::Contribute(const std::string& value) {
  // The protocol deletes one key at a time, so sharing one spares the last rank a request for each.
  const bool has_own_key = value.size() + kBytesPerValue > Store::kMaxValueBytes / world_size_;
  if (has_own_key) {
    WEFT_RETURN_IF_ERROR(store_.Set(ValueKey(rank_), value));
  } else if (!value.empty()) {
    ByteWriter bytes;
    bytes.Varint(rank_);
    bytes.String(value);
    WEFT_RETURN_IF_ERROR(store_.Append(Key("values"), std::string(bytes.view())));
  }
  WEFT_RETURN_IF_ERROR(SignIn(has_own_key ? Part::kContributesInOwnKey : Part::kPlain));
  return Arrive();
}

absl::Status CollectiveRound::AwaitEveryRank() {
  absl::Status waited = store_.Wait({Key("ready")}, countdown_.left());
  if (!waited.ok() && !absl::IsDeadlineExceeded(waited) && !absl::IsCancelled(waited))
    return waited;
  WEFT_ASSIGN_OR_RETURN(present_, PeekRanks());
  std::vector<bool> is_present(world_size_);
  for (const Entry& entry : present_) {
    if (is_present[entry.rank]) {
      return Failure(Code::kFailedPrecondition, "two callers have the rank %d", entry.rank);
    }
    is_present[entry.rank] = true;
  }
  std::vector<int> missing;
  for (int rank = 0; rank < world_size_; ++rank) {
    if (!is_present[rank]) missing.push_back(rank);
  }
  // The last may have signed in as the time ran out.
  if (missing.empty()) return absl::OkStatus();
  if (waited.ok()) return Foreign();
  const std::string cause = absl::IsCancelled(waited)
                                ? "was stopped"
                                : "timed out after " + FormatDuration(countdown_.limit().timeout);
  return Failure(waited.code(), "%s; missing ranks: %s", cause, absl::StrJoin(missing, ", "));
}

absl::StatusOr<Strings> CollectiveRound::Collect() {
  WEFT_RETURN_IF_ERROR(AwaitEveryRank());
  Strings values(world_size_);
  WEFT_ASSIGN_OR_RETURN(const std::string small, Peek("values"));
  for (ByteReader bytes(small); bytes.remaining() > 0;) {
    const uint64_t rank = bytes.Varint();
    const std::string_view value = bytes.String();
    if (!bytes.ok() || rank >= values.size()) return Foreign();
    values[rank] = value;
  }
  Strings keys;
  for (const Entry& entry : present_) {
    if (entry.part == Part::kContributesInOwnKey) keys.push_back(ValueKey(entry.rank));
  }
  if (keys.empty()) return values;
  WEFT_ASSIGN_OR_RETURN(Strings large, store_.MultiGet(keys, Duration::zero()));
  auto next = large.begin();
  for (const Entry& entry : present_) {
    if (entry.part == Part::kContributesInOwnKey) values[entry.rank] = std::move(*next++);
  }
  return values;
}

absl::Status CollectiveRound::SendToAll(const std::string& value) {
  WEFT_RETURN_IF_ERROR(SignInAsSender());
  WEFT_RETURN_IF_ERROR(store_.Set(Key("values"), value));
  return Arrive();
}

absl::StatusOr<std::string> CollectiveRound::ReceiveCommon() { return Receive(Key("values")); }

absl::Status CollectiveRound::SendToEach(const Strings& values) {
  WEFT_RETURN_IF_ERROR(SignInAsSender());
  for (int rank = 0; rank < world_size_;) {
    Strings keys;
    Strings batch;
    // Half of what a request may hold, which leaves room for the last value and for any prefixes.
    for (size_t bytes = 0; rank < world_size_ && bytes < kMaxRequestBytes / 2; ++rank) {
      if (rank == rank_) continue;
      keys.push_back(ValueKey(rank));
      batch.push_back(values[rank]);
      bytes += keys.back().size() + batch.back().size();
    }
    WEFT_RETURN_IF_ERROR(store_.MultiSet(keys, batch));
  }
  return Arrive();
}

absl::StatusOr<std::string> CollectiveRound::ReceiveOwn() {
  WEFT_ASSIGN_OR_RETURN(std::string value, Receive(ValueKey(rank_)));
  store_.Delete(ValueKey(rank_)).IgnoreError();  // As in Run.
  return value;
}

absl::Status CollectiveRound::Enter() {
  const auto is_own = [this](const Entry& entry) { return entry.rank == rank_; };
  do {
    WEFT_ASSIGN_OR_RETURN(present_, PeekRanks());
    if (std::ranges::any_of(present_, is_own)) continue;
    WEFT_ASSIGN_OR_RETURN(const int64_t state, store_.Add(Key("state"), kEntered + kInside));
    if (state >= 0) return absl::OkStatus();
  } while (countdown_.Pause());
  return countdown_.Expired(absl::StrFormat(
      "an earlier use of that key by rank %d to end; if it never will, use another name", rank_));
}

absl::Status CollectiveRound::SignIn(Part part) {
  ByteWriter bytes;
  bytes.Fixed(Entry{static_cast<uint16_t>(rank_), part});
  return store_.Append(Key("ranks"), std::string(bytes.view()));
}

absl::Status CollectiveRound::SignInAsSender() {
  const auto other = std::ranges::find(present_, Part::kSender, &Entry::part);
  if (other == present_.end()) return SignIn(Part::kSender);
  return Failure(Code::kFailedPrecondition, "rank %d has sent already", other->rank);
}

absl::Status CollectiveRound::Arrive() {
  WEFT_ASSIGN_OR_RETURN(const int64_t state, store_.Add(Key("state"), kArrived));
  const int arrived = CountOf(kArrived, state);
  if (arrived > needed()) return absl::FailedPreconditionError("too many ranks have sent");
  return arrived == needed() ? store_.Set(Key("ready"), "") : absl::OkStatus();
}

absl::StatusOr<std::string> CollectiveRound::Receive(const std::string& key) {
  WEFT_RETURN_IF_ERROR(SignIn(Part::kPlain));
  absl::StatusOr<std::string> value = store_.Get(key, countdown_.left());
  if (absl::IsCancelled(value.status())) return absl::CancelledError("was stopped");
  if (!absl::IsDeadlineExceeded(value.status())) return value;
  return Failure(Code::kDeadlineExceeded, "timed out after %s; nothing has been sent",
                 FormatDuration(countdown_.limit().timeout));
}

absl::Status CollectiveRound::Leave(bool gave_up) {
  WEFT_ASSIGN_OR_RETURN(const int64_t state,
                        store_.Add(Key("state"), (gave_up ? kGaveUp : 0) - kInside));
  const bool all_came = CountOf(kEntered, state) >= world_size_;
  const bool any_gave_up = CountOf(kGaveUp, state) > 0;
  const int arrived = CountOf(kArrived, state);
  if (CountOf(kInside, state) > 0 || !(all_came || (any_gave_up && arrived < needed()))) {
    return absl::OkStatus();
  }
  WEFT_ASSIGN_OR_RETURN(const std::string now,
                        store_.CompareSet(Key("state"), std::to_string(state), ClosedBy(rank_)));
  // Otherwise another has entered since, and the keys are its to remove.
  if (now != ClosedBy(rank_)) return absl::OkStatus();
  // Those that gave up on a scatter have not taken their values.
  return RemoveKeys(/*of_every_rank=*/source_ == Source::kOneSender && any_gave_up && arrived > 0);
}

absl::Status CollectiveRound::RemoveKeys(bool of_every_rank) {
  Strings keys;
  WEFT_ASSIGN_OR_RETURN(const std::vector<Entry> present, PeekRanks());
  for (const Entry& entry : present) {
    if (entry.part == Part::kContributesInOwnKey) keys.push_back(ValueKey(entry.rank));
  }
  for (int rank = 0; of_every_rank && rank < world_size_; ++rank) keys.push_back(ValueKey(rank));
  keys.insert(keys.end(), {Key("values"), Key("ready"), Key("ranks"), Key("state")});
  for (const std::string& key : keys) WEFT_RETURN_IF_ERROR(store_.Delete(key).status());
  return absl::OkStatus();
}

absl::StatusOr<std::string> CollectiveRound::Peek(const char* name) {
  // Too short to be a list, so it never matches, and comes back only if the key is missing.
  const std::string absent = "-";
  WEFT_ASSIGN_OR_RETURN(std::string value, store_.CompareSet(Key(name), absent, absent));
  if (value == absent) value.clear();
  return value;
}

absl::StatusOr<std::vector<CollectiveRound::Entry>> CollectiveRound::PeekRanks() {
  WEFT_ASSIGN_OR_RETURN(const std::string list, Peek("ranks"));
  std::vector<Entry> entries;
  for (ByteReader bytes(list); bytes.remaining() > 0;) {
    entries.push_back(bytes.Fixed<Entry>());
    if (!bytes.ok() || entries.back().rank >= world_size_) return Foreign();
  }
  return entries;
}

}  // namespace weft::store
