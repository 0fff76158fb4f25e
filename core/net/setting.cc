#include "core/net/setting.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"

namespace weft::net {
namespace {

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool IsLiteral(int family, const std::string& host) {
  in6_addr parsed{};
  return inet_pton(family, host.c_str(), &parsed) == 1;
}

// It may end with "%" and an interface.
bool IsIpv6(const std::string& host) { return IsLiteral(AF_INET6, host.substr(0, host.find('%'))); }

// These two fail with the reason alone.
absl::Status CheckHost(const std::string& host) {
  if (host.empty() || IsIpv6(host) || IsLiteral(AF_INET, host) || host == "*") return {};
  if (absl::StrContains(host, ':')) return InvalidArgument("\"%s\" is not an IPv6 address", host);
  // The resolver would take "29500" or "10.0.1" for an address.
  if (IsDigits(host)) return InvalidArgument("a port needs a colon before it");
  if (host.find_first_not_of("0123456789.") == std::string::npos) {
    return InvalidArgument("an IPv4 address is four numbers from 0 to 255");
  }
  const auto odd = std::ranges::find_if(
      host, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-' && c != '_'; });
  if (odd != host.end()) return InvalidArgument("a host name cannot have '%c' in it", *odd);
  return {};
}

absl::StatusOr<HostPort> Split(absl::string_view text) {
  if (const size_t scheme = text.find("://"); scheme != text.npos) {
    if (!absl::EqualsIgnoreCase(text.substr(0, scheme), "tcp")) {
      return InvalidArgument("the only scheme is tcp://");
    }
    text.remove_prefix(scheme + 3);
    absl::ConsumeSuffix(&text, "/");
  }
  if (text.empty()) return InvalidArgument("it names no host");
  absl::string_view host = text;
  absl::string_view rest;
  if (absl::ConsumePrefix(&text, "[")) {
    const size_t close = text.find(']');
    if (close == text.npos) return InvalidArgument("the bracket is not closed");
    host = text.substr(0, close);
    rest = absl::StripLeadingAsciiWhitespace(text.substr(close + 1));
  } else if (std::ranges::count(text, ':') == 1) {
    host = text.substr(0, text.find(':'));
    rest = text.substr(host.size());
  }
  HostPort parts{std::string(absl::StripAsciiWhitespace(host))};
  WEFT_RETURN_IF_ERROR(CheckHost(parts.host));
  if (rest.empty()) return parts;
  if (!absl::ConsumePrefix(&rest, ":")) return InvalidArgument("a port needs a colon before it");
  rest = absl::StripAsciiWhitespace(rest);
  int port = 0;
  if (!IsDigits(rest) || !absl::SimpleAtoi(rest, &port) || port > 65535) {
    return InvalidArgument("the port must be a number up to 65535");
  }
  parts.port = port;
  return parts;
}

}  // namespace

std::string Trimmed(const std::string& text) {
  absl::string_view inner = absl::StripAsciiWhitespace(text);
  if (inner.size() >= 2 && inner.front() == inner.back() && (inner[0] == '"' || inner[0] == '\'')) {
    inner = absl::StripAsciiWhitespace(inner.substr(1, inner.size() - 2));
  }
  return std::string(inner);
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any.
  return value != nullptr ? Trimmed(value) : "";
}

absl::StatusOr<std::optional<bool>> FlagVariable(const char* name) {
  const std::string text = Variable(name);
  if (text.empty()) return std::nullopt;
  bool flag = absl::EqualsIgnoreCase(text, "on");
  if (flag || absl::EqualsIgnoreCase(text, "off") || absl::SimpleAtob(text, &flag)) return flag;
  return InvalidArgument("%s must be 1 or 0 (or true, false, yes, no, on, off), not \"%s\"", name,
                         text);
}

std::string HostPort::ToString() const {
  if (!port) return host;
  return absl::StrContains(host, ':') ? absl::StrFormat("[%s]:%d", host, *port)
                                      : absl::StrFormat("%s:%d", host, *port);
}

absl::StatusOr<HostPort> ParseHostPort(const std::string& what, const std::string& text) {
  const std::string trimmed = Trimmed(text);
  absl::StatusOr<HostPort> parts = Split(trimmed);
  if (parts.ok()) return parts;
  return InvalidArgument(
      "%s is \"%s\", but %s; write it like node1:29500, 10.0.0.1:29500 or [fd00::1]:29500", what,
      trimmed, parts.status().message());
}

}  // namespace weft::net
