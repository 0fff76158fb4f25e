package org.tensorweft;

import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongBinaryOperator;

/**
 * A member or a client of a group, which makes calls and serves them. A process may have several.
 *
 * <pre>{@code
 * try (Worker worker = new Worker(WorkerOptions.defaults().withName("server"))) {
 *   worker.register("twice(Tensor x) -> Tensor", r -> Ops.mul(r, r.tensor(0), 2));
 *   worker.start();
 *   worker.shutdown();
 * }
 * }</pre>
 *
 * <p>Its threads are daemons, so the JVM may exit while it runs. One that has started with handlers
 * goes on serving until it is stopped, even if nothing refers to it.
 */
public final class Worker extends Context implements AutoCloseable {
  static final String NOUN = "worker";

  private final WorkerOptions options;
  private final Handlers handlers;

  /** Checks {@code options}, and makes a worker that has not started. */
  public Worker(WorkerOptions options) {
    super(create(options), null, null);
    Map<String, Object> resolved =
        RemoteFn.mapOf("options", Object.class)
            .decode(Errors.check(Abi.weft_worker_options(base.handle())), null);
    // The store comes back as a second handle, which nobody would close.
    Values.closeAll(resolved.put("store", options.asMap().get("store")));
    this.options = new WorkerOptions(resolved);
    this.handlers = new Handlers(base, this.options.threads());
  }

  /** Makes a worker and starts it. */
  public static Worker join(WorkerOptions options) {
    Worker worker = new Worker(options);
    try {
      worker.start();
      return worker;
    } catch (RuntimeException | Error e) {
      worker.close();
      throw e;
    }
  }

  /** Returns its options, with the defaults filled in. {@link #info} has what joining assigns. */
  public WorkerOptions options() {
    return options;
  }

  /**
   * Serves a function. Register before {@link #start}, since a peer may call as soon as it has
   * joined. The handler runs with its own class's loader as the thread's context class loader.
   *
   * @param schema a declaration such as "scale(Tensor x, float by=2) -&gt; Tensor", to which the
   *     arguments are matched first, or a bare name, which takes any positional arguments. The name
   *     "Class.method" makes it a method of that class of {@link ServedObject}
   */
  public void register(String schema, Handler handler) {
    handlers.add(Objects.requireNonNull(schema, "schema"), Objects.requireNonNull(handler));
  }

  /**
   * Checks and compiles a script, and serves its functions. It may call those that have been
   * registered so far. A mistake throws, with its place, and nothing is registered.
   *
   * @param name what error messages call the source
   * @return the schemas of the functions
   */
  public List<String> loadScript(String source, String name) {
    return invoke(RemoteFn.listOf("weft::load_script", String.class), source, name);
  }

  /** Loads the script in a file. */
  public List<String> loadScript(Path file) {
    return invoke(RemoteFn.listOf("weft::load_script_file", String.class), file.toString());
  }

  /** Serves each method of {@code model} as "name.METHOD", and returns their schemas. */
  public List<String> serveModel(String name, Model model) {
    return invoke(RemoteFn.listOf("weft::serve_model", String.class), name, model.state);
  }

  /** Lets peers load models here, and use a reference to any here as a {@link RemoteModel}. */
  public void hostModels() {
    invoke("weft::host_models");
  }

  /** Lets peers make shards of a {@link ShardedTable} here. */
  public void hostTables() {
    invoke("weft::host_tables");
  }

  /** Lets peers run stages of a {@link Pipeline} here. */
  public void hostStages() {
    invoke("weft::host_stages");
  }

  /**
   * Lets peers have it write and read its part of {@link Checkpoints}, in and below {@code root}.
   */
  public void hostCheckpoints(Path root) {
    invoke("weft::host_checkpoints", root.toString());
  }

  /**
   * Begins to serve. It waits until every member of a static group has joined, or the members of a
   * dynamic one know of this worker. An interrupt stops the worker.
   */
  public void start() {
    long handle = base.handle();
    Waits.blockElsewhere("weft-start", () -> Abi.weft_worker_start(handle), this::stopNatively);
    handlers.start();
  }

  /** Returns the timeout of a call whose context has none of its own. Zero is no limit. */
  public Duration defaultTimeout() {
    return durationOf((Double) invoke("weft::default_timeout"));
  }

  /** Changes that for later calls. */
  public void setDefaultTimeout(Duration timeout) {
    invoke("weft::set_default_timeout", nanosOf(timeout) / 1e9);
  }

  /**
   * Replaces what this worker does to the messages that it sends, by their kind. The runtime itself
   * tries "fork", "accept", "delete" and "release" again, but not "call", "remote", "fetch",
   * "backward" or "step". See {@link WeftException#isInjected}.
   */
  public void injectFaults(Map<String, Fault> faults) {
    Map<String, Tuple> table = new LinkedHashMap<>();
    faults.forEach((kind, fault) -> table.put(kind, fault.toTuple()));
    invoke("weft::inject_faults", table);
  }

  /** Returns what {@link #injectFaults} last set. */
  public Map<String, Fault> faults() {
    Map<String, Fault> faults = new LinkedHashMap<>();
    invoke(RemoteFn.mapOf("weft::faults", Tuple.class))
        .forEach((kind, parts) -> faults.put(kind, Fault.from(parts)));
    return faults;
  }

  /** Calls {@link #shutdown(Duration)} with no limit. */
  public void shutdown() {
    shutdown(Duration.ZERO);
  }

  /**
   * Serves until every member has called this and no call is active, and then stops. If a member is
   * lost, {@code timeout} passes or the thread is interrupted, it stops all the same and throws.
   * Zero is no limit. A client, or a member of a dynamic group, only finishes its calls and leaves.
   */
  public void shutdown(Duration timeout) {
    end(timeout, Abi::weft_worker_shutdown);
  }

  /** Calls {@link #leave(Duration)} with no limit. */
  public void leave() {
    leave(Duration.ZERO);
  }

  /**
   * Is like {@link #shutdown(Duration)}, except that even a member of a static group leaves while
   * the rest carry on, as for a restart.
   */
  public void leave(Duration timeout) {
    end(timeout, Abi::weft_worker_leave);
  }

  private void end(Duration timeout, LongBinaryOperator how) {
    long handle = base.handle();
    long nanos = nanosOf(timeout);
    if (handlers.includesThisThread()) {
      throw new WeftException(
          Code.FAILED_PRECONDITION, "shutdown waits for the handlers, so one cannot call it");
    }
    try {
      Waits.blockElsewhere(
          "weft-shutdown", () -> how.applyAsLong(handle, nanos), this::stopNatively);
    } finally {
      stop();
    }
    ObjectLoan.awaitReleases();
  }

  /**
   * Stops without waiting for any peer. Pending calls fail, and no handler starts afterwards. Those
   * that are running are interrupted, and it waits up to five seconds for them.
   */
  public void stop() {
    stopNatively();
    handlers.stop();
  }

  /** Stops the worker and frees it. */
  @Override
  public void close() {
    base.close();
    handlers.stop();
  }

  private void stopNatively() {
    try {
      Handles.discardError(Abi.weft_worker_stop(base.handle()));
    } catch (WeftException closed) {
      // Closing has stopped it.
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private static Resource create(WorkerOptions options) {
    try (Handles temps = new Handles()) {
      // Its threads wait in Java instead, where they can be interrupted.
      Map<String, Object> table = options.with("blocks_for_room", false).includingToken();
      long worker = Abi.weft_worker_new(Values.encode(table, temps));
      return new Resource(NOUN, Errors.check(worker));
    } finally {
      Reference.reachabilityFence(options);
    }
  }
}
