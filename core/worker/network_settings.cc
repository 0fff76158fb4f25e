#include "core/worker/network_settings.h"

#include <unistd.h>

#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/base/log.h"
#include "core/net/setting.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

// PyTorch's.
constexpr int kUsualStorePort = 29500;

// A text, and the name of the option or variable that gave it.
struct Setting {
  static Setting Of(const char* variable) { return {variable, net::Variable(variable)}; }
  static Setting Of(const char* option, const std::string& given, const char* variable) {
    const std::string text = net::Trimmed(given);
    return text.empty() ? Of(variable) : Setting{option, text};
  }

  net::HostPort ToHostPort() const {
    return text.empty() ? net::HostPort() : ValueOrThrow(net::ParseHostPort(name, text));
  }

  const char* name;
  std::string text;
};

std::optional<int> ToPort(const Setting& setting) {
  if (setting.text.empty()) return std::nullopt;
  int port = 0;
  if (absl::SimpleAtoi(setting.text, &port) && port >= 1 && port <= 65535) return port;
  Throw(InvalidArgument("%s must be a port from 1 to 65535, such as %d, not \"%s\"", setting.name,
                        kUsualStorePort, setting.text));
}

// The address of a store, whose port may also be given on its own.
net::HostPort ToStoreAddress(const Setting& address, const char* port_name,
                             std::optional<int> port) {
  net::HostPort parts = address.ToHostPort();
  if (parts.port == 0) {
    Throw(InvalidArgument("%s is \"%s\", but the others cannot find port 0; choose one, such as %d",
                          address.name, address.text, kUsualStorePort));
  }
  if (parts.port && port && parts.port != port) {
    Throw(InvalidArgument("%s is \"%s\", but %s is %d; give the port once", address.name,
                          address.text, port_name, *port));
  }
  return {parts.host == "*" ? "0.0.0.0" : parts.host, port ? port : parts.port};
}

void ReadSecurity(WorkerOptions& options) {
  options.token_file = net::Trimmed(options.token_file);
  if (!options.token_file.empty()) {
    const net::Secret filed = ValueOrThrow(net::Secret::FromFile("token_file", options.token_file));
    if (options.token && options.token != filed) {
      Throw(InvalidArgument("token and token_file give different secrets; leave one out"));
    }
    options.token = filed;
  }
  if (!options.token) options.token = ValueOrThrow(net::Secret::FromEnvironment());
  if (!options.insecure) {
    options.insecure = ValueOrThrow(net::FlagVariable("WEFT_INSECURE")).value_or(false);
  }
  if (!options.plain_store) {
    options.plain_store =
        ValueOrThrow(net::FlagVariable("WEFT_PLAIN_STORE")).value_or(IsTorchrunsStore(options));
  }
}

void ReadTls(WorkerOptions& options) {
  const net::TlsFiles files =
      net::TlsFiles{options.tls_certificate, options.tls_key, options.tls_authority}
          .OrFromEnvironment();
  const net::Tls tls(files);
  ThrowIfError(tls.Check());
  if (tls && *options.plain_store && !options.token) {
    Throw(InvalidArgument(
        "TLS cannot protect what is kept in a plain store, so it needs a secret too; %s",
        net::kShareOneSecret));
  }
  options.tls_certificate = files.certificate;
  options.tls_key = files.key;
  options.tls_authority = files.authority;
}

void ReadPortRange(WorkerOptions& options) {
  const std::string text = net::Variable("WEFT_PORT");
  // Kubernetes sets it to a URL wherever there is a Service named "weft".
  if (text.empty() || (text.starts_with("tcp://") && !net::Variable("WEFT_SERVICE_HOST").empty())) {
    return;
  }
  const std::vector<std::string> ends = absl::StrSplit(text, absl::MaxSplits('-', 1));
  int first = 0;
  int last = 0;
  if (!absl::SimpleAtoi(ends.front(), &first) || !absl::SimpleAtoi(ends.back(), &last) ||
      first < (first == last ? 0 : 1) || last < first || last > 65535) {
    Throw(InvalidArgument(
        "WEFT_PORT must be a port up to 65535 or a range, as 29600 and 29600-29615 are, not \"%s\"",
        text));
  }
  options.port = first;
  if (last > first) options.last_port = last;
}

void ReadOwnAddresses(WorkerOptions& options) {
  const bool port_is_option = options.port.has_value();
  const bool bind_is_option = !net::Trimmed(options.bind).empty();
  const Setting setting = Setting::Of("bind", options.bind, "WEFT_BIND");
  const net::HostPort bind = setting.ToHostPort();
  options.bind = bind.host;
  if (!port_is_option && !(bind_is_option && bind.port)) ReadPortRange(options);
  if (bind.port && options.port && bind.port != options.port && bind_is_option == port_is_option) {
    Throw(InvalidArgument("%s is \"%s\", but %s is %d; give the port once", setting.name,
                          setting.text, port_is_option ? "port" : "WEFT_PORT", *options.port));
  }
  if (!options.port) options.port = bind.port;
  const int port = options.port.value_or(0);
  if (port < 0 || port > 65535)
    Throw(InvalidArgument("port must be from 0 to 65535, not %d", port));
  if (options.last_port && (port == 0 || options.last_port < port || options.last_port > 65535)) {
    Throw(InvalidArgument("last_port is %d, but it must be from port, which must be set, to 65535",
                          *options.last_port));
  }
  options.advertise =
      Setting::Of("advertise", options.advertise, "WEFT_ADVERTISE").ToHostPort().ToString();
}

template <class Registry>
void ReadNames(std::vector<std::string>& names, const char* variable, const Registry& registry) {
  const bool from_variable = names.empty();
  if (from_variable) {
    names = absl::StrSplit(net::Variable(variable), absl::ByAnyChar(", \t"), absl::SkipEmpty());
  }
  for (std::string& name : names) {
    name = net::Trimmed(name);
    if (registry.Select({name}).ok()) continue;
    for (const auto& entry : registry.entries()) {
      if (absl::EqualsIgnoreCase(entry.name, name)) name = entry.name;
    }
  }
  const auto allowed = registry.Select(names);
  if (from_variable && !allowed.ok()) {
    Throw(InvalidArgument("%s has an %s", variable, allowed.status().message()));
  }
  ThrowIfError(allowed.status());
}

// What is left of a name without its letter case, underscores and plural.
std::string Skeleton(const std::string& name) {
  std::string letters = absl::AsciiStrToUpper(name);
  std::erase(letters, '_');
  if (letters.ends_with('S')) letters.pop_back();
  return letters;
}

void WarnOfMisspeltVariables() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string name(assignment.substr(0, assignment.find('=')));
    if (!absl::StartsWithIgnoreCase(name, "weft")) continue;
    for (const char* known :
         {"WEFT_STORE", "WEFT_HOSTS_STORE", "WEFT_PLAIN_STORE", "WEFT_TOKEN", "WEFT_TOKEN_FILE",
          "WEFT_INSECURE", "WEFT_BIND", "WEFT_ADVERTISE", "WEFT_PORT", "WEFT_TRANSPORTS",
          "WEFT_CHANNELS", "WEFT_DEVICE_CHANNELS", "WEFT_EMULATED_DEVICES", "WEFT_GROUP",
          "WEFT_IGNORE_LAUNCHER", "WEFT_HEARTBEAT_TIMEOUT", "WEFT_TLS_CERTIFICATE", "WEFT_TLS_KEY",
          "WEFT_TLS_AUTHORITY"}) {
      if (name != known && Skeleton(name) == Skeleton(known)) {
        Log(LogLevel::kWarning, absl::StrFormat("%s is ignored; the setting is %s", name, known));
      }
    }
  }
}

}  // namespace

net::Security StoreSecurity(WorkerOptions options) {
  // The variable speaks of the group's store, and must not strip another of its secret.
  options.plain_store = options.plain_store.value_or(false);
  ReadSecurity(options);
  ReadTls(options);
  return StoreSecurityOf(options);
}

void ReadStoreAddress(WorkerOptions& options) {
  net::HostPort store = ToStoreAddress({"store_host", net::Trimmed(options.store_host)},
                                       "store_port", options.store_port);
  const auto is_open = [&] { return !options.store && (store.host.empty() || !store.port); };
  const auto fill_from = [&](const net::HostPort& next) {
    if (store.host.empty()) store.host = next.host;
    if (!store.port) store.port = next.port;
  };
  const Setting ours = Setting::Of("WEFT_STORE");
  if (is_open()) fill_from(ToStoreAddress(ours, "", std::nullopt));
  if (is_open()) {
    fill_from(ToStoreAddress(Setting::Of("MASTER_ADDR"), "MASTER_PORT",
                             store.port ? std::nullopt : ToPort(Setting::Of("MASTER_PORT"))));
  }
  if (is_open() && !ours.text.empty()) fill_from({"", kUsualStorePort});
  options.store_host = store.host;
  options.store_port = store.port;
}

bool IsTorchrunsStore(const WorkerOptions& options) {
  if (!ValueOrThrow(net::FlagVariable("TORCHELASTIC_USE_AGENT_STORE")).value_or(false))
    return false;
  const std::optional<int> port = ToPort(Setting::Of("MASTER_PORT"));
  return !options.store && (!port || port == options.store_port);
}

void ReadNetworkSettings(WorkerOptions& options) {
  static std::once_flag warned;
  std::call_once(warned, WarnOfMisspeltVariables);
  ReadSecurity(options);
  ReadTls(options);
  ReadOwnAddresses(options);
  ReadNames(options.transports, "WEFT_TRANSPORTS", options.transport_registry);
  if (options.transports.empty()) {
    for (const auto& entry : ValueOrThrow(options.transport_registry.Select({}))) {
      options.transports.push_back(entry.name);
    }
  }
  // These stay empty by default, since a list without "cma" also keeps collectives from using it.
  ReadNames(options.channels, "WEFT_CHANNELS", options.channel_registry);
  if (options.device_channels.empty()) {
    options.device_channels = absl::StrSplit(net::Variable("WEFT_DEVICE_CHANNELS"),
                                             absl::ByAnyChar(", \t"), absl::SkipEmpty());
  }
}

}  // namespace weft
