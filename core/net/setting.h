#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

// Settings as people type them. In each error, `what` names the option or variable to correct.
namespace weft::net {

// Without the spaces around it, nor the quotes that a file of variables may leave there.
std::string Trimmed(const std::string& text);

// An environment variable, trimmed. Empty if it is not set.
std::string Variable(const char* name);
// One that holds 1, true, yes or on, or their opposites, in any letter case.
absl::StatusOr<std::optional<bool>> FlagVariable(const char* name);

struct HostPort {
  // "host", "host:port" or "[::1]:port".
  std::string ToString() const;

  // A name or an address, without brackets. Empty for ":port".
  std::string host;
  std::optional<int> port;
};

// Takes "host", "host:port", ":port", "::1", "[::1]" and "[::1]:port", each with or without
// "tcp://". The port is from 0 to 65535. Resolves nothing.
absl::StatusOr<HostPort> ParseHostPort(const std::string& what, const std::string& text);

}  // namespace weft::net
