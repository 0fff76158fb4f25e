#include "core/base/clock.h"

#include "absl/time/time.h"

namespace weft {

std::string FormatDuration(Duration duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

}  // namespace weft
