#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tensorpipe {
class AbstractNopHolder;
class Error;
}  // namespace tensorpipe

namespace weft::transport {

// What both ends register with TensorPipe. These names are part of the wire protocol.
inline constexpr char kPipeTransport[] = "weft";
inline constexpr char kPipeChannel[] = "agreed";
inline constexpr char kPipeDeviceDescriptor[] = "any";

tensorpipe::Error PipeError(const absl::Status& status);

std::string EncodePipeMessage(const tensorpipe::AbstractNopHolder& message);

// TensorPipe reads its own messages without bounds checks and trusts what they say; a surprise
// crashes the process or wedges the pipe. This decodes with bounds instead, and accepts only what
// a peer configured like us could have sent, for a channel of that many connections.
absl::Status DecodePipeMessage(std::string_view frame, tensorpipe::AbstractNopHolder& message,
                               size_t channel_connections);

}  // namespace weft::transport
