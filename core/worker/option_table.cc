#include "core/worker/option_table.h"

#include "core/function/value_traits.h"

namespace weft {

Duration DurationOfSeconds(double seconds) {
  using Seconds = std::chrono::duration<double>;
  if (!(seconds >= 0)) Throw(InvalidArgument("%g is not a timeout", seconds));
  // Rounded up, since zero would mean no limit.
  return Seconds(seconds) < Seconds(kNoLimit) / 2 ? std::chrono::ceil<Duration>(Seconds(seconds))
                                                  : kNoLimit;
}

template <>
struct ValueTraits<Duration> {
  static Duration From(const Value& value) { return DurationOfSeconds(value.ToFloat()); }
  static Value To(Duration timeout) { return SecondsOf(timeout); }
};

template <>
struct ValueTraits<std::shared_ptr<Store>> {
  static std::shared_ptr<Store> From(const Value& value) {
    return value.is_none() ? nullptr : ObjectAs<StoreObject>(value).store;
  }
  static Value To(std::shared_ptr<Store> store) {
    return store ? MakeRef<StoreObject>(std::move(store)) : nullptr;
  }
};

template <>
struct ValueTraits<net::Secret> {
  static net::Secret From(const Value& value) {
    // Another message could show the value.
    if (value.kind() != Value::Kind::kString) Throw(InvalidArgument("expected a string"));
    return value.As<std::string>();
  }
};

namespace {

template <class Options, class Visit>
void ForEachField(Options& options, Visit visit) {
  visit("name", options.name);
  visit("rank", options.rank);
  visit("world_size", options.world_size);
  visit("client", options.client);
  visit("store_host", options.store_host);
  visit("store_port", options.store_port);
  visit("hosts_store", options.hosts_store);
  visit("store", options.store);
  visit("group", options.group);
  visit("token", options.token);
  visit("token_file", options.token_file);
  visit("tls_certificate", options.tls_certificate);
  visit("tls_key", options.tls_key);
  visit("tls_authority", options.tls_authority);
  visit("insecure", options.insecure);
  visit("plain_store", options.plain_store);
  visit("bind", options.bind);
  visit("advertise", options.advertise);
  visit("port", options.port);
  visit("last_port", options.last_port);
  visit("transports", options.transports);
  visit("channels", options.channels);
  visit("device_channels", options.device_channels);
  visit("device_maps", options.device_maps);
  visit("devices", options.devices);
  visit("threads", options.threads);
  visit("compute_threads", options.compute_threads);
  visit("call_timeout", options.call_timeout);
  visit("join_timeout", options.join_timeout);
  visit("heartbeat_timeout", options.heartbeat_timeout);
  visit("max_queued_calls", options.max_queued_calls);
  visit("max_queued_bytes", options.max_queued_bytes);
  visit("on_overload", options.on_overload);
  visit("blocks_for_room", options.blocks_for_room);
  visit("metrics", options.metrics);
  visit("deterministic", options.deterministic);
  visit("on_leak", options.on_leak);
}

void Set(WorkerOptions& options, const std::string& key, const Value& value) {
  bool known = false;
  std::string keys;
  ForEachField(options, [&]<class T>(const std::string& name, T& field) {
    keys += (keys.empty() ? "" : ", ") + name;
    if (name != key) return;
    known = true;
    try {
      field = value.As<T>();
    } catch (const Error& error) {
      Throw(InvalidArgument("the option \"%s\": %s", key, error.message()));
    }
  });
  if (!known) Throw(InvalidArgument("unknown option \"%s\"; choose from %s", key, keys));
}

}  // namespace

WorkerOptions OptionsFromTable(const Value& table) {
  WorkerOptions options;
  if (table.is_none()) return options;
  for (const auto& [key, value] : table.entries()) Set(options, key.ToString(), value);
  return options;
}

Value TableOfOptions(const WorkerOptions& options) {
  Value::Entries entries;
  ForEachField(options, [&]<class T>(const char* name, const T& field) {
    if constexpr (!std::is_same_v<T, net::Secret>) entries.emplace_back(name, ToValue(field));
  });
  return Value::Dict(std::move(entries));
}

}  // namespace weft
