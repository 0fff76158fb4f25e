#pragma once

namespace weft {

// The library's, such as "1.0.0".
const char* Version();

}  // namespace weft
