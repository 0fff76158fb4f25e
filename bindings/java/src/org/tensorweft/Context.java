package org.tensorweft;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * What an operation runs in: a worker, a pass, a timeout, a gradient mode and a scope. None of that
 * is tied to a thread. A {@link Worker}, a {@link Pass}, a {@link Scope} and a {@link Request} are
 * all contexts.
 *
 * <p><b>Values.</b> Arguments and results are {@code null}, {@link Boolean}, {@link Long}, {@link
 * Double}, {@link String}, {@code byte[]}, {@link Tensor}, {@link RRef}, and {@link List}s, {@link
 * Tuple}s and {@link Map}s of these. An argument may also be a narrower number, an array, a {@link
 * DType}, a {@link WorkerInfo} or a {@link Keyword}. They pass by value, but a tensor of more than
 * 64 KiB is sent from its own memory: leave it unchanged until the call has been answered.
 *
 * <p><b>Targets.</b> A target is a worker's name, its rank or its {@link WorkerInfo}. With an
 * {@link RRef} as the target, the function is a method of that value, and runs on its owner.
 *
 * <p><b>Ownership.</b> Arguments are only borrowed. The tensors and references in a result belong
 * to the context's scope. A worker has none, so what it gives you is yours to close.
 *
 * <p><b>Waiting.</b> Interrupting a thread that waits throws a {@link WeftException} with {@link
 * Code#CANCELLED}, and leaves the thread's interrupt status set. Futures complete on a pool of the
 * binding's own. An interrupt, or cancelling a call's own future, reaches the callee: a function
 * that has not started never will, and a running one can see it in its {@link Request}. Even an
 * asynchronous call may wait for room; see {@link WorkerOptions#withMaxQueuedCalls}.
 */
public class Context {
  /** Has neither a worker nor a scope: for local arithmetic whose results you close yourself. */
  public static final Context LOCAL = new Context(null, null, null);

  private static final RemoteFn<Void> BACKWARD = RemoteFn.of("weft::backward", Void.class);
  private static final RemoteFn<Void> BACKWARD_FROM =
      RemoteFn.of("weft::backward_from", Void.class);
  private static final RemoteFn<String> TYPE_OF = RemoteFn.of("weft::type_of", String.class);
  private static final RemoteFn<Object> NEXT_GROUP_EVENT =
      RemoteFn.untyped("weft::next_group_event");
  private static final RemoteFn<RRef> SHARE = RemoteFn.of("weft::share", RRef.class);

  /** The native context, or null for that without a worker. */
  final Resource base;

  /** The resources of its scope, or null. */
  final Holdings holdings;

  private final Context enclosing;
  private final Mode mode;

  Context(Resource base, Holdings holdings, Context enclosing) {
    this(base, holdings, enclosing, enclosing != null ? enclosing.mode : Mode.PLAIN);
  }

  private Context(Resource base, Holdings holdings, Context enclosing, Mode mode) {
    this.base = base;
    this.holdings = holdings;
    this.enclosing = enclosing;
    this.mode = mode;
  }

  /** Returns this context with another timeout for each call. Zero is no limit. */
  public final Context withTimeout(Duration timeout) {
    return new Context(base, holdings, enclosing, mode.withTimeout(nanosOf(timeout)));
  }

  /** Returns this context, but recording no history. That does not reach a callee. */
  public final Context withoutGrad() {
    return new Context(base, holdings, enclosing, mode.withoutGrad());
  }

  /**
   * Returns this context, but its calls no longer share the deadline and the cancellation of the
   * call being served. Their results still belong to its scope.
   */
  public final Context detached() {
    return new Context(base, holdings, enclosing, mode.detached());
  }

  /**
   * Returns this context, but its operators and models draw from {@code generator}, which must stay
   * open while it is used. That does not reach a callee.
   */
  public final Context withGenerator(Generator generator) {
    Objects.requireNonNull(generator, "generator");
    return new Context(base, holdings, enclosing, mode.withGenerator(generator));
  }

  /** Returns this context, but queuing work on devices on a stream from {@link Devices}. */
  public final Context withStream(int stream) {
    return new Context(base, holdings, enclosing, mode.withStream(stream));
  }

  /** Returns this context, but its calls use {@code map} in place of the options' device maps. */
  public final Context withDeviceMap(Map<String, String> map) {
    return new Context(base, holdings, enclosing, mode.withDeviceMap(map));
  }

  /** Returns this context with a scope of its own. */
  public final Scope newScope() {
    return new Scope(base, "scope", this);
  }

  /** Returns this context in a new pass, which is also a scope. */
  public final Pass beginPass() {
    try (Handles temps = new Handles()) {
      long pass = Errors.check(Abi.weft_context_begin_pass(handle(temps)));
      return new Pass(new Resource("pass", pass), this);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns this context in a new profile, which is also a scope. */
  public final Profile beginProfile(Profile.Option... options) {
    int flags = 0;
    for (Profile.Option option : options) {
      flags |= option.flag;
    }
    try (Handles temps = new Handles()) {
      long profile = Errors.check(Abi.weft_context_begin_profile(handle(temps), flags));
      return new Profile(new Resource("profile", profile), this);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Begins a range in the profile that this context, or the call that it serves, is in, if any. */
  public final Profile.Range beginRange(String name) {
    return new Profile.Range((Resource) invoke("weft::begin_range", name));
  }

  /** Gives {@code resource} to this context's scope, or to you if it has none, and returns it. */
  public final <T extends Resource> T own(T resource) {
    Holdings former = resource.holder;
    if (holdings != null) {
      holdings.add(resource);
    } else if (former != null) {
      former.remove(resource);
    }
    return resource;
  }

  /**
   * Moves {@code resource} out of this context's scope and returns it. It then belongs to the scope
   * around this one, or to you if there is none. One that the scope does not own stays as it is.
   */
  public final <T extends Resource> T keep(T resource) {
    Objects.requireNonNull(resource, "resource");
    boolean moved = holdings != null && holdings.remove(resource);
    return moved && enclosing != null ? enclosing.own(resource) : resource;
  }

  /** Runs a function, at most once, on {@code target}, and returns its result. */
  public final <R> R call(Object target, RemoteFn<R> function, Object... arguments) {
    long result = Waits.block(patience -> send(Form.CALL, target, function, arguments, patience));
    return function.decode(result, holdings);
  }

  /** Calls a function whose result may be any value. */
  public final Object call(Object target, String function, Object... arguments) {
    return call(target, RemoteFn.untyped(function), arguments);
  }

  /** Starts a call. Its failure, even to start, is in the future; a bad Java argument is thrown. */
  public final <R> CompletableFuture<R> callAsync(
      Object target, RemoteFn<R> function, Object... arguments) {
    return promise(send(Form.CALL, target, function, arguments, 0), function);
  }

  /** Starts a call whose result may be any value. */
  public final CompletableFuture<Object> callAsync(
      Object target, String function, Object... arguments) {
    return callAsync(target, RemoteFn.untyped(function), arguments);
  }

  /** Starts a call whose result stays on {@code target}, and returns a reference to it at once. */
  public final RRef remote(Object target, RemoteFn<?> function, Object... arguments) {
    long reference = Errors.check(send(Form.REMOTE, target, function, arguments, 0));
    long sent = whenSent(reference);
    RRef result = (RRef) Values.decode(reference, holdings);
    Waits.awaitRoom(sent, () -> {});
    return result;
  }

  /** Starts a call, by the function's name, whose result stays on {@code target}. */
  public final RRef remote(Object target, String function, Object... arguments) {
    return remote(target, RemoteFn.untyped(function), arguments);
  }

  /** Runs an operator, or another of the library's local functions, on this thread. */
  public final <R> R invoke(RemoteFn<R> function, Object... arguments) {
    return function.decode(Waits.settle(send(Form.LOCAL, null, function, arguments, 0)), holdings);
  }

  /** Runs a local function, such as "aten::relu", whose result may be any value. */
  public final Object invoke(String function, Object... arguments) {
    return invoke(RemoteFn.untyped(function), arguments);
  }

  /** Returns a reference to a local value, which may be a {@link ServedObject}. */
  public final RRef share(Object value) {
    return invoke(SHARE, new Object[] {value});
  }

  /** Returns a copy of the value behind {@code reference}, or on its owner the value itself. */
  public final <R> R toHere(RRef reference, Class<R> type) {
    return await(RemoteFn.of("weft::to_here", type), Objects.requireNonNull(reference));
  }

  /** Starts a {@link #toHere}. */
  public final <R> CompletableFuture<R> toHereAsync(RRef reference, Class<R> type) {
    return start(RemoteFn.of("weft::to_here", type), Objects.requireNonNull(reference));
  }

  /** Returns the value behind a reference that this worker owns. */
  public final <R> R localValue(RRef reference, Class<R> type) {
    return await(RemoteFn.of("weft::local_value", type), Objects.requireNonNull(reference));
  }

  /**
   * Returns the type of the value behind {@code reference} as a schema spells it, or an object's
   * class name. It waits for the value to exist, but does not fetch it, and asks only once.
   */
  public final String typeOf(RRef reference) {
    return await(TYPE_OF, Objects.requireNonNull(reference));
  }

  /** Starts a {@link #typeOf}. */
  public final CompletableFuture<String> typeOfAsync(RRef reference) {
    return start(TYPE_OF, Objects.requireNonNull(reference));
  }

  /**
   * Waits until each of the named members, or of the group if there are none, has given its value,
   * and returns them all by name. This worker must be among them. It counts, and fails, as a
   * collective of their {@link Team} with no tag.
   */
  public final <V> Map<String, V> allGather(Object value, Class<V> type, String... members) {
    return awaitCollective(
        Team.of(members), RemoteFn.mapOf("weft::all_gather", type), value, List.of(members));
  }

  /** Starts an {@link #allGather}. */
  public final <V> CompletableFuture<Map<String, V>> allGatherAsync(
      Object value, Class<V> type, String... members) {
    return startCollective(
        Team.of(members), RemoteFn.mapOf("weft::all_gather", type), value, List.of(members));
  }

  /** Is an {@link #allGather} of nothing. */
  public final void barrier(String... members) {
    Team.of(members).barrier(this);
  }

  /**
   * Computes the gradients of {@code loss}. In a pass, it returns once every worker has finished
   * and keeps them in the pass; otherwise it adds them to the leaves' own.
   */
  public final void backward(Tensor loss) {
    backward(List.of(loss), BackwardOptions.defaults());
  }

  /** Runs a backward from several roots, as {@code options} say. */
  public final void backward(List<Tensor> roots, BackwardOptions options) {
    await(BACKWARD, options.after(List.copyOf(roots)));
  }

  /** Starts a backward. This worker's first part of it runs on the calling thread. */
  public final CompletableFuture<Void> backwardAsync(List<Tensor> roots, BackwardOptions options) {
    return start(BACKWARD, options.after(List.copyOf(roots)));
  }

  /** Runs a backward from the scalar behind {@code root}. Outside a pass, only its owner can. */
  public final void backwardFrom(RRef root, boolean retainGraph) {
    await(BACKWARD_FROM, Objects.requireNonNull(root), retainGraph);
  }

  /** Starts a {@link #backwardFrom}. */
  public final CompletableFuture<Void> backwardFromAsync(RRef root, boolean retainGraph) {
    return start(BACKWARD_FROM, Objects.requireNonNull(root), retainGraph);
  }

  /** Returns the gradient of {@code leaf}: in a pass the pass's, and otherwise its own. */
  public final Optional<Tensor> gradient(Tensor leaf) {
    return Optional.ofNullable((Tensor) invoke("weft::gradient", Objects.requireNonNull(leaf)));
  }

  /** Puts another gradient, or with null none, in place of that. */
  public final void setGradient(Tensor leaf, Tensor gradient) {
    invoke("weft::set_gradient", Objects.requireNonNull(leaf), gradient);
  }

  /** Returns this worker's leaves that a backward of the pass has reached, in no order. */
  public final List<Tensor> leavesWithGradients() {
    return Values.asList(invoke("weft::leaves_with_gradients"), Tensor.class);
  }

  /** Returns the number that names this context's pass on every worker, if it is in one. */
  public final OptionalLong passId() {
    Long id = (Long) invoke("weft::pass_id");
    return id != null ? OptionalLong.of(id) : OptionalLong.empty();
  }

  /** Returns this worker's name and rank. */
  public final WorkerInfo info() {
    return WorkerInfo.from(invoke("weft::info"));
  }

  /** Returns the name and rank of {@code target}. */
  public final WorkerInfo infoOf(Object target) {
    return WorkerInfo.from(invoke("weft::info", plain(target)));
  }

  /** Returns the group's members, by rank. */
  public final List<WorkerInfo> members() {
    return ((List<?>) invoke("weft::members")).stream().map(WorkerInfo::from).toList();
  }

  /**
   * Waits for the first event since the worker started whose number is above {@code after}. So a
   * loop that passes each event's number back sees each once, in order. The latest 4,096 are kept.
   * Only a timeout of this context's own limits the wait. Asking opens a link to every member.
   */
  public final GroupEvent nextGroupEvent(long after) {
    return GroupEvent.from(await(NEXT_GROUP_EVENT, after));
  }

  /** Starts a {@link #nextGroupEvent}. */
  public final CompletableFuture<GroupEvent> nextGroupEventAsync(long after) {
    return Waits.promise(
        send(Form.LOCAL, null, NEXT_GROUP_EVENT, new Object[] {after}, 0),
        result -> GroupEvent.from(NEXT_GROUP_EVENT.decode(result, holdings)));
  }

  /** Returns the part of the group's store that is for the program's own keys, to be closed. */
  public final Store store() {
    return new Store(invoke(RemoteFn.of("weft::worker_store", Resource.class)));
  }

  /** Returns the transport of the link to {@code target}, which is empty until that is open. */
  public final String transportTo(Object target) {
    return (String) invoke("weft::transport_to", plain(target));
  }

  /** Returns what carries large tensors to {@code target}, likewise. */
  public final String channelTo(Object target) {
    return (String) invoke("weft::channel_to", plain(target));
  }

  /** Returns what carries tensors from and to devices, likewise. */
  public final String deviceChannelTo(Object target) {
    return (String) invoke("weft::device_channel_to", plain(target));
  }

  /** Returns the devices of its options, or else those in its maps and the members' maps to it. */
  public final List<String> devices() {
    return invoke(RemoteFn.listOf("weft::devices", String.class));
  }

  /** Returns what this worker holds now. */
  public final WorkerStats stats() {
    Map<String, Long> counts = invoke(RemoteFn.mapOf("weft::stats", Long.class));
    return new WorkerStats(
        counts.get("pending_calls"),
        counts.get("owned_rrefs"),
        counts.get("forks"),
        counts.get("passes"),
        counts.get("collectives"));
  }

  /** Returns this worker's metrics. */
  public final Metrics metrics() {
    return Metrics.from(invoke(RemoteFn.mapOf("weft::metrics", Object.class)));
  }

  /** Returns those in Prometheus's text format. */
  public final String prometheus() {
    return (String) invoke("weft::prometheus");
  }

  /** Returns its calls in flight, passes and references: the {@code limit} oldest of each kind. */
  public final List<Holding> holdings(int limit) {
    return ((List<?>) invoke("weft::holdings", limit)).stream().map(Holding::from).toList();
  }

  /** Runs a local function that waits for other workers. */
  final <R> R await(RemoteFn<R> function, Object... arguments) {
    // It may wait in native code for a rule or a hook, which needs a thread to serve it.
    boolean wasWaiting = Handlers.setWaiting(true);
    try {
      long result = Waits.block(patience -> send(Form.LOCAL, null, function, arguments, patience));
      return function.decode(result, holdings);
    } finally {
      Handlers.setWaiting(wasWaiting);
    }
  }

  final <R> CompletableFuture<R> start(RemoteFn<R> function, Object... arguments) {
    Handlers.setWaiting(true);
    return promise(send(Form.LOCAL, null, function, arguments, 0), function);
  }

  /** Runs a local function that is several collectives, so an interrupt does not end the wait. */
  final <R> R awaitToTheEnd(RemoteFn<R> function, Consumer<String> withdraw, Object... arguments) {
    boolean wasWaiting = Handlers.setWaiting(true);
    long outcome;
    try {
      outcome = send(Form.LOCAL, null, function, arguments, -1);
    } catch (RuntimeException e) {
      withdraw.accept(String.valueOf(e.getMessage()));
      throw e;
    } finally {
      Handlers.setWaiting(wasWaiting);
    }
    return function.decode(Waits.settle(outcome), holdings);
  }

  /** Runs a collective, which takes its turn whatever goes wrong. */
  final <R> R awaitCollective(Team team, RemoteFn<R> function, Object... arguments) {
    boolean wasWaiting = Handlers.setWaiting(true);
    try {
      long result = Waits.blockOnceBegun(patience -> begin(team, function, arguments, patience));
      return function.decode(result, holdings);
    } finally {
      Handlers.setWaiting(wasWaiting);
    }
  }

  final <R> CompletableFuture<R> startCollective(
      Team team, RemoteFn<R> function, Object... arguments) {
    Handlers.setWaiting(true);
    return promise(begin(team, function, arguments, 0), function);
  }

  private long begin(Team team, RemoteFn<?> function, Object[] arguments, long patience) {
    try {
      return send(Form.LOCAL, null, function, arguments, patience);
    } catch (RuntimeException e) {
      try {
        team.withdraw(new Context(base, null, null), String.valueOf(e.getMessage()));
      } catch (RuntimeException lesser) {
        e.addSuppressed(lesser);
      }
      throw e;
    }
  }

  static long nanosOf(Duration timeout) {
    if (timeout.isNegative()) {
      throw Errors.invalid("%s is not a timeout", timeout);
    }
    // Anything longer than a century is no limit, and might overflow a deadline.
    return timeout.toDays() > 36_500 ? 0 : timeout.toNanos();
  }

  static Duration durationOf(double seconds) {
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }

  private <R> CompletableFuture<R> promise(long outcome, RemoteFn<R> function) {
    long sent = Handles.kindOf(outcome) == Abi.WEFT_KIND_FUTURE ? whenSent(outcome) : 0;
    CompletableFuture<R> call = Waits.promise(outcome, result -> function.decode(result, holdings));
    Waits.awaitRoom(sent, () -> call.completeExceptionally(Errors.interrupted()));
    return call;
  }

  /** Returns a future, an error or none. */
  private long whenSent(long result) {
    try {
      return base == null ? 0 : Abi.weft_call_when_sent(base.handle(), result);
    } catch (WeftException closed) {
      return 0;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private enum Form {
    LOCAL,
    CALL,
    REMOTE
  }

  /** Returns a value, a future or an error. */
  private long send(
      Form form, Object target, RemoteFn<?> function, Object[] arguments, long patience) {
    byte[] name = function.utf8;
    int count = Keyword.firstIn(arguments);
    try (Handles temps = new Handles()) {
      long context = handle(temps);
      long[] positional = new long[count];
      for (int i = 0; i < count; i++) {
        positional[i] = Values.encode(arguments[i], temps);
      }
      long keywords = Values.encode(Keyword.among(arguments), temps);
      if (form == Form.LOCAL) {
        return Abi.weft_invoke(context, name, positional, keywords, patience);
      }
      long callee = Values.encode(plain(target), temps);
      return form == Form.CALL
          ? Abi.weft_call(context, callee, name, positional, keywords, patience)
          : Abi.weft_remote(context, callee, name, positional, keywords);
    } finally {
      Reference.reachabilityFence(this);
      Reference.reachabilityFence(target);
      Reference.reachabilityFence(arguments);
    }
  }

  private long handle(Handles temps) {
    if (holdings != null) {
      holdings.checkOpen();
    }
    return mode.applyTo(base != null ? base.handle() : 0, temps);
  }

  static Object plain(Object target) {
    Objects.requireNonNull(target, "target");
    return target instanceof WorkerInfo ? ((WorkerInfo) target).name() : target;
  }
}
