#pragma once

#include <cstdint>
#include <string>

namespace weft::compatibility {

// The records that open a connection, and then all that two simulated workers say to each other as
// they use each protocol. A line is a step, who sent it, and bytes in hexadecimal. The seed decides
// the order of messages within a step, so those are sorted.
std::string RecordConversation(uint64_t seed);

}  // namespace weft::compatibility
