package org.tensorweft;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A key-value map that processes share, and where workers meet: see {@link
 * WorkerOptions#withStore}. Thread-safe. The workers, views and collectives that have a store keep
 * it once it is closed.
 *
 * <p>Interrupting a thread ends any of these calls with {@link Code#CANCELLED}, though a write may
 * still take effect. A timeout is five minutes unless given, and zero is no limit.
 */
public final class Store implements AutoCloseable {
  static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

  final Resource state;

  Store(Resource state) {
    this.state = state;
  }

  /** Makes an empty store for this process alone. */
  public static Store inMemory() {
    return new Store(call("memory_store", Resource.class));
  }

  /** Opens the store in a file, which it makes if there is none. */
  public static Store inFile(Path path) {
    return new Store(call("file_store", Resource.class, path.toString()));
  }

  /**
   * Connects to a {@link StoreServer}, to {@code weft store} or to PyTorch's TCPStore, and keeps
   * trying one that is not up yet. It takes its secret and TLS from {@code options}, as a worker
   * does.
   */
  public static Store connect(String host, int port, Duration timeout, WorkerOptions options) {
    Map<String, Object> table = options.includingToken();
    return new Store(call("connect_to_store", Resource.class, host, port, seconds(timeout), table));
  }

  /** Connects with any secret and TLS that the environment gives. */
  public static Store connect(String host, int port, Duration timeout) {
    return connect(host, port, timeout, WorkerOptions.defaults());
  }

  /** Connects within five minutes. */
  public static Store connect(String host, int port) {
    return connect(host, port, DEFAULT_TIMEOUT);
  }

  /** Returns a view, to be closed too, in which the key "k" stands for "{@code prefix}/k". */
  public Store withPrefix(String prefix) {
    return new Store(call("store_with_prefix", Resource.class, state, prefix));
  }

  /** Gives a key a value of at most 8 MiB. */
  public void set(String key, byte[] value) {
    call("store_set", Void.class, state, key, value);
  }

  /** Sets several keys at once. */
  public void multiSet(Map<String, byte[]> entries) {
    List<String> keys = new ArrayList<>();
    List<byte[]> values = new ArrayList<>();
    entries.forEach(
        (key, value) -> {
          keys.add(key);
          values.add(value);
        });
    call("store_multi_set", Void.class, state, keys, values);
  }

  /** Adds to the end of a value, atomically. A missing key counts as empty. */
  public void append(String key, byte[] value) {
    call("store_append", Void.class, state, key, value);
  }

  /** Waits until the key has been set, and returns its value. */
  public byte[] get(String key, Duration timeout) {
    return call("store_get", byte[].class, state, key, seconds(timeout));
  }

  /** Waits for five minutes at most. */
  public byte[] get(String key) {
    return get(key, DEFAULT_TIMEOUT);
  }

  /** Waits until every key has been set, and returns their values. */
  public List<byte[]> multiGet(List<String> keys, Duration timeout) {
    return callForList("store_multi_get", byte[].class, state, keys, seconds(timeout));
  }

  /** Waits for five minutes at most. */
  public List<byte[]> multiGet(List<String> keys) {
    return multiGet(keys, DEFAULT_TIMEOUT);
  }

  /** Waits until every key has been set. */
  public void await(List<String> keys, Duration timeout) {
    call("store_wait", Void.class, state, keys, seconds(timeout));
  }

  /** Waits for five minutes at most. */
  public void await(List<String> keys) {
    await(keys, DEFAULT_TIMEOUT);
  }

  /** Returns whether every key exists now. */
  public boolean check(String... keys) {
    return call("store_check", Boolean.class, state, List.of(keys));
  }

  /** Returns the keys in ascending order of their UTF-8. */
  public List<String> keys() {
    return callForList("store_keys", String.class, state);
  }

  /** Adds atomically and returns the sum, which is kept as decimal text. A missing key is 0. */
  public long add(String key, long amount) {
    return call("store_add", Long.class, state, key, amount);
  }

  /**
   * Stores {@code desired} if the value is {@code expected}, and returns the value afterwards. A
   * missing key matches an empty {@code expected}; with any other it stays missing and {@code
   * expected} comes back.
   */
  public byte[] compareSet(String key, byte[] expected, byte[] desired) {
    return call("store_compare_set", byte[].class, state, key, expected, desired);
  }

  /** Removes a key, and returns whether it existed. */
  public boolean delete(String key) {
    return call("store_delete", Boolean.class, state, key);
  }

  /** Gives up the store. */
  @Override
  public void close() {
    state.close();
  }

  static <R> R call(String function, Class<R> result, Object... arguments) {
    return Context.LOCAL.await(RemoteFn.of("weft::" + function, result), nonNull(arguments));
  }

  static <E> List<E> callForList(String function, Class<E> element, Object... arguments) {
    return Context.LOCAL.await(RemoteFn.listOf("weft::" + function, element), nonNull(arguments));
  }

  static double seconds(Duration timeout) {
    return Context.nanosOf(timeout) / 1e9;
  }

  private static Object[] nonNull(Object[] arguments) {
    for (Object argument : arguments) {
      Objects.requireNonNull(argument);
    }
    return arguments;
  }
}
