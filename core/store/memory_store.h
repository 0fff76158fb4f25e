#pragma once

#include <memory>

#include "core/store/store.h"

namespace weft {

// A store for the workers of one process, which needs no socket.
std::shared_ptr<Store> NewMemoryStore();

}  // namespace weft
