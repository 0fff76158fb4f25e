#include "core/rpc/fault_injector.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/clock.h"
#include "core/base/error.h"

namespace weft {

bool IsInjected(const absl::Status& status) {
  return std::string(status.message()).find(rpc::kInjectedFault) != std::string::npos;
}

namespace rpc {
namespace {

// In the order of MessageKind.
constexpr std::array kKindNames = {"call",   "remote",  "fetch",    "fork", "accept",
                                   "delete", "release", "backward", "step"};
static_assert(kKindNames.size() == static_cast<size_t>(MessageKind::kOther));

}  // namespace

void FaultInjector::Set(const Faults& faults) {
  for (const auto& [kind, fault] : faults) {
    if (std::ranges::find(kKindNames, kind) == kKindNames.end()) {
      Throw(InvalidArgument("unknown kind of message \"%s\"; choose from %s", kind,
                            absl::StrJoin(kKindNames, ", ")));
    }
    if (fault.delay < Duration::zero()) {
      Throw(InvalidArgument("the delay of \"%s\" cannot be negative, as %s is", kind,
                            FormatDuration(fault.delay)));
    }
    if (fault.failed_sends < 0 || fault.lost_replies < 0) {
      Throw(InvalidArgument("the number of failures of \"%s\" cannot be negative", kind));
    }
  }
  const std::lock_guard lock(mutex_);
  settings_ = faults;
  attempts_.clear();
  active_ = !faults.empty();
}

Faults FaultInjector::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

FaultInjector::Verdict FaultInjector::JudgeActive(MessageKind kind, PeerId callee,
                                                  const std::string& label, int attempt) {
  if (kind == MessageKind::kOther) return {};
  const std::lock_guard lock(mutex_);
  const auto found = settings_.find(kKindNames[static_cast<size_t>(kind)]);
  if (found == settings_.end()) return {};
  const Fault& fault = found->second;
  const int64_t disturbed = int64_t{fault.failed_sends} + fault.lost_replies;
  if (attempt == 0) {
    const auto count = attempts_.try_emplace({kind, callee, label}).first;
    attempt = ++count->second;
    if (attempt > disturbed) attempts_.erase(count);
  }
  return {attempt <= fault.failed_sends, attempt <= disturbed, fault.delay};
}

}  // namespace rpc
}  // namespace weft
