#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string_view>
#include <tuple>

#include "core/rpc/faults.h"
#include "core/rpc/membership.h"

namespace weft::rpc {

enum class MessageKind : uint8_t {
  kCall,
  kRemote,
  kFetch,
  kFork,
  kAccept,
  kDelete,
  kRelease,
  kBackward,
  kStep,
  // Never disturbed.
  kOther,
};

inline constexpr std::string_view kInjectedFault = "an injected fault";

// Decides what befalls each message. Thread-safe.
class FaultInjector {
 public:
  struct Verdict {
    bool fail = false;
    bool lose_reply = false;
    Duration delay{};
  };

  // Replaces the settings. Throws INVALID_ARGUMENT.
  void Set(const Faults& faults);
  Faults settings() const;

  // `attempt` counts from 1, or is 0 for a message that only the application repeats.
  Verdict Judge(MessageKind kind, PeerId callee, const std::string& label, int attempt) {
    return active_.load(std::memory_order_relaxed) ? JudgeActive(kind, callee, label, attempt)
                                                   : Verdict();
  }

 private:
  Verdict JudgeActive(MessageKind kind, PeerId callee, const std::string& label, int attempt);

  std::atomic<bool> active_{false};
  mutable std::mutex mutex_;
  Faults settings_;
  std::map<std::tuple<MessageKind, PeerId, std::string>, int> attempts_;
};

}  // namespace weft::rpc
