package org.tensorweft;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** How a {@link Worker} joins its group. Immutable: each {@code with} method returns a copy. */
public final class WorkerOptions {
  private static final String TOKEN = "token";

  private final Map<String, Object> values;

  WorkerOptions(Map<String, Object> values) {
    this.values = Collections.unmodifiableMap(values);
  }

  /** Returns the options that leave everything to the environment. */
  public static WorkerOptions defaults() {
    return new WorkerOptions(Map.of());
  }

  /**
   * Sets its name: 1 to 127 ASCII letters, digits, '-', '_' and ':'. By default, "worker" and
   * the rank, or "client-" and a number.
   */
  public WorkerOptions withName(String name) {
    return with("name", name);
  }

  /**
   * Sets its place in the group, from 0. By default {@code RANK}, or else in a dynamic group the
   * lowest that is free.
   */
  public WorkerOptions withRank(int rank) {
    return with("rank", rank);
  }

  /**
   * Sets the size of a static group. By default, {@code WORLD_SIZE}. With none the group is
   * dynamic, and with no store either it is a group of one.
   */
  public WorkerOptions withWorldSize(int members) {
    return with("world_size", members);
  }

  /** Sets whether it attaches to a group, of either kind, without being a member. */
  public WorkerOptions withClient(boolean client) {
    return with("client", client);
  }

  /** Sets where the members meet, in place of a host and a port. */
  public WorkerOptions withStore(Store store) {
    return with("store", store);
  }

  /**
   * Sets where the members meet, as "node1" or "node1:29500". By default, {@code WEFT_STORE},
   * {@code MASTER_ADDR} or 127.0.0.1.
   */
  public WorkerOptions withStoreHost(String host) {
    return with("store_host", host);
  }

  /** Sets the store's port. By default, that of {@code WEFT_STORE}, or {@code MASTER_PORT}. */
  public WorkerOptions withStorePort(int port) {
    return with("store_port", port);
  }

  /** Sets whether it serves the store. By default rank 0 does, except under torchrun. */
  public WorkerOptions withHostsStore(boolean hosts) {
    return with("hosts_store", hosts);
  }

  /** Sets a name that keeps apart the groups that share a store. */
  public WorkerOptions withGroup(String group) {
    return with("group", group);
  }

  /**
   * Sets the secret that the workers and their store prove to each other. By default, {@code
   * WEFT_TOKEN}. It cannot be read back.
   */
  public WorkerOptions withToken(String secret) {
    return with(TOKEN, secret);
  }

  /** Sets a file that holds the secret. By default, {@code WEFT_TOKEN_FILE}. */
  public WorkerOptions withTokenFile(Path file) {
    return with("token_file", file.toString());
  }

  /**
   * Sets the PEM file of its certificate. With a key and an authority, mutual TLS then carries all
   * but shared memory. By default, {@code WEFT_TLS_CERTIFICATE}.
   */
  public WorkerOptions withTlsCertificate(Path file) {
    return with("tls_certificate", file.toString());
  }

  /** Sets the PEM file of that certificate's private key. By default, {@code WEFT_TLS_KEY}. */
  public WorkerOptions withTlsKey(Path file) {
    return with("tls_key", file.toString());
  }

  /** Sets the PEM file of the authority that it trusts. By default, {@code WEFT_TLS_AUTHORITY}. */
  public WorkerOptions withTlsAuthority(Path file) {
    return with("tls_authority", file.toString());
  }

  /** Sets whether it may listen beyond loopback with neither, as {@code WEFT_INSECURE} does. */
  public WorkerOptions withInsecure(boolean insecure) {
    return with("insecure", insecure);
  }

  /**
   * Sets whether the store has neither, as PyTorch's cannot. By default {@code WEFT_PLAIN_STORE},
   * or else true of torchrun's store alone.
   */
  public WorkerOptions withPlainStore(boolean plain) {
    return with("plain_store", plain);
  }

  /**
   * Sets where it listens for TCP: an address, a host name or an interface, with or without a port.
   * By default {@code WEFT_BIND}, or else the address that reaches the store.
   */
  public WorkerOptions withBind(String address) {
    return with("bind", address);
  }

  /**
   * Sets what it tells the others to dial, in the same forms. By default {@code WEFT_ADVERTISE}, or
   * else where it listens.
   */
  public WorkerOptions withAdvertise(String address) {
    return with("advertise", address);
  }

  /** Sets its one TCP port. By default {@code WEFT_PORT}, or else any. */
  public WorkerOptions withPort(int port) {
    return with("port", port);
  }

  /** Has it take the first free port from that one to {@code port}. */
  public WorkerOptions withLastPort(int port) {
    return with("last_port", port);
  }

  /** Sets the transports that it allows. By default {@code WEFT_TRANSPORTS}, or "shm" and "tcp". */
  public WorkerOptions withTransports(String... transports) {
    return with("transports", List.of(transports));
  }

  /** Sets the channels that it allows for large tensors. By default, {@code WEFT_CHANNELS}. */
  public WorkerOptions withChannels(String... channels) {
    return with("channels", List.of(channels));
  }

  /** Sets those for tensors on devices. By default, {@code WEFT_DEVICE_CHANNELS}, or all. */
  public WorkerOptions withDeviceChannels(String... channels) {
    return with("device_channels", List.of(channels));
  }

  /** Sets the devices that tensors may leave from and arrive at. By default, any that is mapped. */
  public WorkerOptions withDevices(String... devices) {
    return with("devices", List.of(devices));
  }

  /**
   * Adds to what says on which of a peer's devices the tensors of each of this worker's arrive, by
   * names such as "cuda:0" and "cpu". Replies and gradients come back the other way.
   */
  public WorkerOptions withDeviceMap(String peer, Map<String, String> map) {
    Map<String, Object> maps = mapIn(values, "device_maps");
    Map<String, Object> merged = mapIn(maps, Objects.requireNonNull(peer, "peer"));
    map.forEach(
        (from, to) -> {
          Object former = merged.put(from, to);
          if (former != null && !former.equals(to)) {
            throw Errors.invalid("a device map cannot send %s to both %s and %s", from, former, to);
          }
        });
    maps.put(peer, Collections.unmodifiableMap(merged));
    return with("device_maps", Collections.unmodifiableMap(maps));
  }

  private static Map<String, Object> mapIn(Map<String, Object> table, String key) {
    return new LinkedHashMap<>(Values.asMap(table.getOrDefault(key, Map.of()), Object.class));
  }

  /** Sets whether its backwards give the same bits whatever order their messages come in. */
  public WorkerOptions withDeterministic(boolean deterministic) {
    return with("deterministic", deterministic);
  }

  /** Sets what a shutdown does about references still counted: "warn", "error" or "ignore". */
  public WorkerOptions withOnLeak(String action) {
    return with("on_leak", action);
  }

  /** Sets how many handlers may run at once, not counting those that wait for a call: 16. */
  public WorkerOptions withThreads(int threads) {
    return with("threads", threads);
  }

  /** Sets how many threads its kernels may keep busy. By default, the cores that it may use. */
  public WorkerOptions withComputeThreads(int threads) {
    return with("compute_threads", threads);
  }

  /** Sets the timeout of a call: 60 seconds. Zero is no limit. */
  public WorkerOptions withCallTimeout(Duration timeout) {
    return with("call_timeout", Context.nanosOf(timeout) / 1e9);
  }

  /** Sets how long a start waits for the others: 5 minutes. Zero is no limit. */
  public WorkerOptions withJoinTimeout(Duration timeout) {
    return with("join_timeout", Context.nanosOf(timeout) / 1e9);
  }

  /**
   * Sets how long a peer may be silent before it is dead to this worker: WEFT_HEARTBEAT_TIMEOUT, or
   * else 10 seconds. Zero is no limit.
   */
  public WorkerOptions withHeartbeatTimeout(Duration timeout) {
    return with("heartbeat_timeout", Context.nanosOf(timeout) / 1e9);
  }

  /**
   * Sets how many of its calls it lets any one callee have unanswered: 16,384. A request's calls
   * may go to four times as many.
   */
  public WorkerOptions withMaxQueuedCalls(long calls) {
    return with("max_queued_calls", calls);
  }

  /** Sets how many bytes of those, likewise: 256 MiB. */
  public WorkerOptions withMaxQueuedBytes(long bytes) {
    return with("max_queued_bytes", bytes);
  }

  /** Sets what a call does beyond that: "wait" for room until its timeout, or "refuse". */
  public WorkerOptions withOnOverload(String action) {
    return with("on_overload", action);
  }

  /** Sets whether it counts and times its calls, as it does by default. */
  public WorkerOptions withMetrics(boolean metrics) {
    return with("metrics", metrics);
  }

  /** Sets an option by the name that it has in every language, such as "world_size". */
  public WorkerOptions with(String key, Object value) {
    Map<String, Object> changed = new LinkedHashMap<>(values);
    changed.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, key));
    return new WorkerOptions(changed);
  }

  /** Returns the options that are set, by those names, except the token. Timeouts are seconds. */
  public Map<String, Object> asMap() {
    Map<String, Object> shown = new LinkedHashMap<>(values);
    shown.remove(TOKEN);
    return Collections.unmodifiableMap(shown);
  }

  @Override
  public String toString() {
    return asMap().toString();
  }

  Map<String, Object> includingToken() {
    return values;
  }

  int threads() {
    return Values.as(values.get("threads"), int.class);
  }
}
