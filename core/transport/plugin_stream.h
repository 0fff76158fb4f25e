#pragma once

#include <memory>

#include "core/transport/stream.h"

namespace tensorpipe::transport {
class Connection;
}

namespace weft::transport {

// A TensorPipe connection as a Stream, so that our greeting, framing and limits apply above it.
// Bytes are copied each way, and so the plug-in's threads never touch a tensor or a link.
absl::StatusOr<std::unique_ptr<Stream>> OpenPluginStream(
    std::shared_ptr<tensorpipe::transport::Connection> connection);

}  // namespace weft::transport
