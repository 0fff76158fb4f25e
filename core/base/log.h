#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace weft {

enum class LogLevel : uint8_t { kWarning, kError };

// The library says nothing while all is well. Any thread may call this. The message is made
// Printable(), so it is one line.
void Log(LogLevel level, std::string_view message);

// Sends the process's messages to `sink` instead of standard error; null restores that. The sink
// may run on any thread, including one that reads the network, so it must not block or throw.
using Logger = std::function<void(LogLevel level, std::string_view message)>;
void SetLogger(Logger sink);

}  // namespace weft
