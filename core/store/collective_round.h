#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/store/store.h"

namespace weft::store {

// One rank's part in one store collective. The ranks share these keys under the round's prefix:
//
//   state     Four counts in one number, so that one Add changes and reads them all
//   ranks     A list of those that have taken part
//   values    The contributions that are small enough for all to fit in one value
//   value/R   A larger contribution of rank R, or what is scattered to it
//   ready     Written by whoever makes the last contribution that is needed
//
// A rank enters before it writes, and leaves whatever has happened. The last to leave removes the
// keys if every rank has been there, or if one has given up on an incomplete round; until then a
// rank that gave up still counts as present. It first closes `state` by compare-and-set and deletes
// that last, so a rank that enters meanwhile sees this, and tries again in a fresh round. A rank
// that is already in `ranks` is back with a later instance, and also waits for the fresh round.
class CollectiveRound {
 public:
  using Strings = std::vector<std::string>;
  // Whose contributions complete the round.
  enum class Source { kEveryRank, kOneSender };

  CollectiveRound(Store& store, std::string prefix, int rank, int world_size, Source source,
                  const WaitLimit& limit);

  // Enters, runs `body`, which uses the methods below, and leaves.
  absl::Status Run(absl::FunctionRef<absl::Status()> body);

  // For kEveryRank. A timeout of the last two names the missing ranks.
  absl::Status Contribute(const std::string& value);
  absl::Status AwaitEveryRank();
  absl::StatusOr<Strings> Collect();

  // For kOneSender, which gives one value for all or one for each.
  absl::Status SendToAll(const std::string& value);
  absl::StatusOr<std::string> ReceiveCommon();
  absl::Status SendToEach(const Strings& values);
  absl::StatusOr<std::string> ReceiveOwn();

 private:
  enum class Part : uint16_t { kPlain, kContributesInOwnKey, kSender };
  // An item of "ranks".
  struct Entry {
    uint16_t rank;
    Part part;
  };

  absl::Status Enter();
  absl::Status SignIn(Part part);
  absl::Status SignInAsSender();
  absl::Status Arrive();
  absl::StatusOr<std::string> Receive(const std::string& key);
  absl::Status Leave(bool gave_up);
  absl::Status RemoveKeys(bool of_every_rank);

  // These do not wait, and give nothing for a missing key.
  absl::StatusOr<std::string> Peek(const char* name);
  absl::StatusOr<std::vector<Entry>> PeekRanks();

  std::string Key(const char* name) const { return prefix_ + name; }
  std::string ValueKey(int rank) const { return prefix_ + "value/" + std::to_string(rank); }
  int needed() const { return source_ == Source::kEveryRank ? world_size_ : 1; }

  Store& store_;
  const std::string prefix_;
  const int rank_;
  const int world_size_;
  const Source source_;
  Countdown countdown_;
  // As Enter or AwaitEveryRank found them.
  std::vector<Entry> present_;
};

}  // namespace weft::store
