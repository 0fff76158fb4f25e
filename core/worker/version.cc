#include "core/worker/version.h"

namespace weft {

const char* Version() { return WEFT_LIBRARY_VERSION; }

}  // namespace weft
