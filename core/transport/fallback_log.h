#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "core/base/log.h"

namespace weft::transport {

// Says why a network does without something that it prefers. Each reason is given once, however
// many peers and links it applies to. Poller only.
class FallbackLog {
 public:
  // `kind` is "transport" or "channel".
  void Note(std::string_view kind, std::string_view name, const absl::Status& why,
            std::string_view instead) {
    // Peers have a part in the text, so they must not be able to make this grow for ever.
    constexpr size_t kMaxReasons = 256;
    if (said_.size() == kMaxReasons) return;
    std::string text = absl::StrFormat("%s \"%s\" cannot be used (%s)", kind, name, why.message());
    if (!said_.insert(text).second) return;
    if (!instead.empty()) absl::StrAppendFormat(&text, "; using \"%s\"", instead);
    Log(LogLevel::kWarning, text);
  }

 private:
  std::set<std::string> said_;
};

}  // namespace weft::transport
