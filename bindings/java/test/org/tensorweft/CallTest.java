package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;
import static org.tensorweft.Checks.eventually;
import static org.tensorweft.Checks.outcomeOf;
import static org.tensorweft.Checks.threadsNamed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.After;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** What is particular to Java in calls and handlers. The conformance programs cover the rest. */
public final class CallTest {
  private static final int THREADS = 2;
  private static final RemoteFn<Tensor> ECHO = RemoteFn.of("echo", Tensor.class);

  @Rule public final TestRule rule = Checks.noHangOrLeak();
  private final CompletableFuture<Object> gate = new CompletableFuture<>();
  private final Semaphore arrivals = new Semaphore(0);
  private Group group;
  private Worker client;
  private Worker server;
  private Scope scope;

  /** Starts "a" and "b". The function "gated" answers when the gate opens, and holds no thread. */
  @Before
  public void start() {
    group = new Group(2, WorkerOptions.defaults().withThreads(THREADS));
    client = group.get(0);
    server = group.get(1);
    server.register("echo", r -> r.get(0, Object.class));
    server.register(
        "gated",
        r -> {
          arrivals.release();
          return gate.thenApply(unused -> r.arguments());
        });
    group.each(Worker::start);
    scope = client.newScope();
  }

  /** Ends every call. */
  @After
  public void stop() {
    gate.complete(null);
    scope.close();
    group.close();
  }

  /** Interrupts a thread once it has parked in {@code wait}, which must then fail. */
  private static void assertInterruptible(Runnable wait) throws InterruptedException {
    AtomicBoolean cancelled = new AtomicBoolean();
    Thread thread =
        new Thread(
            () -> {
              assertFails(Code.CANCELLED, "interrupted", wait::run);
              cancelled.set(Thread.currentThread().isInterrupted());
            });
    thread.start();
    eventually("the thread parks", () -> thread.getState() == Thread.State.WAITING);
    thread.interrupt();
    thread.join();
    assertTrue(cancelled.get());
  }

  private static <T> CompletableFuture<T> inThread(Supplier<T> body) {
    return CompletableFuture.supplyAsync(body, Group::startThread);
  }

  @Test
  public void loadsScriptFromFile() throws IOException {
    Path file = Path.of(System.getenv("TEST_TMPDIR"), "twice.py");
    assertFails(Code.NOT_FOUND, "twice.py", () -> server.loadScript(file));
    Files.writeString(file, "def twice(n: int): return 2 * n");
    assertEquals(List.of("twice(int n) -> int"), server.loadScript(file));
    assertEquals(8L, scope.call("b", "twice", 4));
  }

  @Test
  public void textIsRealUtf8AndNarrowValuesWiden() {
    String text = "nul\0 é " + Character.toString(0x1F9F5).repeat(100);
    assertEquals(text, client.call("b", "echo", text));
    assertEquals(
        List.of(1L, 2.5, List.of(3L), List.of("s"), Map.of(4L, true)),
        echo(List.of(1, 2.5f, new int[] {3}, new String[] {"s"}, Map.of(4, true))));
    assertEquals(7, (int) client.call(server.info(), RemoteFn.of("echo", int.class), 7));
    assertFails(Code.NOT_FOUND, "é", () -> client.call("b", "é"));
  }

  // X31
  @Test
  public void badArgumentsAndResultsAreNamed() {
    assertFails(Code.INVALID_ARGUMENT, "java.lang.Object", () -> echo(new Object()));
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);
    assertFails(Code.INVALID_ARGUMENT, "64 deep", () -> echo(cycle));
    assertFails(Code.INVALID_ARGUMENT, "result of echo", () -> client.call("b", ECHO, "text"));
    Tensor x = Ops.ones(scope, 1);
    assertFails(Code.INVALID_ARGUMENT, "expected Tensor", () -> client.call("b", ECHO, List.of(x)));
    RemoteFn<Integer> narrow = RemoteFn.of("echo", Integer.class);
    assertFails(Code.INVALID_ARGUMENT, "not fit", () -> client.call("b", narrow, 1L << 40));
    assertFails(Code.INVALID_ARGUMENT, "index 0", () -> client.call("b", "echo"));
    assertFails(Code.INVALID_ARGUMENT, "", () -> client.call(x, "echo"));
    assertFails(Code.INVALID_ARGUMENT, "timeout", () -> client.withTimeout(Duration.ofDays(-1)));
    assertThrows(NullPointerException.class, () -> client.call(null, "echo"));
    assertThrows(NullPointerException.class, () -> server.register("f", null));
    assertFails(Code.ALREADY_EXISTS, "echo", () -> server.register("echo", r -> null));
    WorkerOptions odd = server.options().with("colour", 1);
    assertFails(Code.INVALID_ARGUMENT, "colour", () -> new Worker(odd));
  }

  private Object echo(Object value) {
    return client.call("b", "echo", value);
  }

  // X31
  @Test
  public void referenceOfAnotherWorkerIsRefused() {
    RRef foreign = scope.own(server.share(1));
    assertFails(Code.INVALID_ARGUMENT, "worker", () -> client.toHere(foreign, Long.class));
    assertFails(Code.INVALID_ARGUMENT, "worker", () -> echo(foreign));
  }

  // X31
  @Test
  public void whateverHandlerThrowsBecomesItsCallsError() {
    server.register(
        "checked",
        r -> {
          throw new IOException("no disk");
        });
    server.register("late", r -> CompletableFuture.failedFuture(new StackOverflowError("deep")));
    server.register("odd", r -> new Object());
    WeftException failure = assertFails(Code.UNKNOWN, "no disk", () -> client.call("b", "checked"));
    assertEquals("java.io.IOException: no disk", failure.reason());
    assertEquals(Optional.of(new WeftException.Origin("b", "checked")), failure.origin());
    assertFails(Code.UNKNOWN, "deep", () -> outcomeOf(client.callAsync("b", "late")));
    assertFails(Code.INVALID_ARGUMENT, "java.lang.Object", () -> client.call("b", "odd"));
    assertEquals(1L, echo(1));
  }

  // X32
  @Test
  public void handlersAndCallbacksRunOnJavaDaemons() {
    server.register("is_daemon", r -> Thread.currentThread().isDaemon());
    assertEquals(true, client.call("b", "is_daemon"));
    CompletableFuture<Thread> callback = new CompletableFuture<>();
    client.callAsync("b", "gated").thenRun(() -> callback.complete(Thread.currentThread()));
    gate.complete(null);
    assertEquals("weft-callback", callback.join().getName());
    assertTrue(callback.join().isDaemon());
  }

  // X35
  @Test
  public void interruptEndsEachBlockingWait() throws InterruptedException {
    assertInterruptible(() -> client.call("b", "gated"));
    RRef later = scope.remote("b", "gated", 5);
    assertInterruptible(() -> client.toHere(later, List.class));
    RRef own = scope.remote("a", "aten::relu", Ops.ones(scope, 1));
    gate.complete(null);
    assertEquals(List.of(5L), client.toHere(later, List.class));
    assertEquals(1, scope.localValue(own, Tensor.class).item(), 0);
  }

  // X17
  @Test
  public void interruptReachesTheHandler() throws InterruptedException {
    server.register(
        "linger",
        r -> {
          arrivals.release();
          return r.whenCancelled().thenRun(() -> gate.complete(r.isCancelled()));
        });
    Thread caller =
        new Thread(() -> assertFails(Code.CANCELLED, "", () -> client.call("b", "linger")));
    caller.start();
    arrivals.acquire();
    caller.interrupt();
    assertEquals(true, gate.join());
    caller.join();
  }

  // X35
  @Test
  public void interruptingOwnersWaitLeavesTheValueToOthers() throws InterruptedException {
    RRef later = scope.own(server.remote("b", "gated", 5));
    assertInterruptible(() -> server.toHere(later, List.class));
    assertInterruptible(() -> server.localValue(later, List.class));
    assertTrue(later.created().cancel(true));
    gate.complete(null);
    assertEquals(List.of(5L), server.localValue(later, List.class));
  }

  // X35
  @Test
  public void interruptStopsWorkerThatStartsOrShutsDown() throws InterruptedException {
    try (Group lonely = new Group(2, WorkerOptions.defaults())) {
      assertInterruptible(lonely.get(0)::start);
    }
    assertInterruptible(client::shutdown);
    assertFails(Code.FAILED_PRECONDITION, "", () -> echo(1));
  }

  // X35
  @Test
  public void interruptedThreadSendsNothing() {
    Thread.currentThread().interrupt();
    assertFails(Code.CANCELLED, "interrupted", () -> client.call("b", "gated"));
    assertTrue(Thread.interrupted());
    assertEquals(0, client.stats().pendingCalls());
  }

  // X35
  @Test
  public void pendingCallsHoldNoThreadsAndCancellingFreesThem() throws InterruptedException {
    long handles = Tensorweft.liveHandles();
    final long threads = threadsNamed("");
    List<CompletableFuture<Object>> calls =
        IntStream.range(0, 2000).mapToObj(i -> client.callAsync("b", "gated", i)).toList();
    arrivals.acquire(calls.size());
    assertTrue(threadsNamed("") < threads + 10);
    long pending = Tensorweft.liveHandles() - handles;
    calls.subList(0, 1000).forEach(call -> call.cancel(true));
    eventually("they are freed", () -> Tensorweft.liveHandles() - handles <= pending - 1000);
    gate.complete(null);
    for (int i = 1000; i < calls.size(); i++) {
      assertEquals(List.of((long) i), calls.get(i).join());
    }
  }

  @Test
  public void manyThreadsBlockAtOnce() throws InterruptedException {
    List<CompletableFuture<Object>> calls =
        IntStream.range(0, 200).mapToObj(i -> inThread(() -> client.call(1, "gated", i))).toList();
    arrivals.acquire(calls.size());
    gate.complete(null);
    for (int i = 0; i < calls.size(); i++) {
      assertEquals(List.of((long) i), calls.get(i).join());
    }
  }

  // C8, X16
  @Test
  public void nestedCallsGoDeeperThanTheThreadLimit() {
    group.each(
        worker ->
            worker.register(
                "bounce",
                r -> {
                  int left = r.get(0, int.class);
                  if (left == 0) {
                    return "bottom";
                  }
                  return left % 3 == 0
                      ? r.callAsync(r.caller(), "bounce", left - 1).join()
                      : r.call(r.caller(), "bounce", left - 1);
                }));
    assertEquals("bottom", client.call("b", "bounce", 1000));
    eventually("the extra threads end", () -> threadsNamed("weft-handler") <= 2 * THREADS);
  }

  @Test
  public void handlersRunInParallelUpToTheLimit() throws InterruptedException {
    AtomicInteger running = new AtomicInteger();
    server.register(
        "busy",
        r -> {
          final int atOnce = running.incrementAndGet();
          arrivals.release();
          gate.join();
          running.decrementAndGet();
          return atOnce;
        });
    final List<CompletableFuture<Object>> calls =
        IntStream.range(0, 50).mapToObj(i -> client.callAsync("b", "busy")).toList();
    arrivals.acquire(THREADS);
    // A native function is still served, and comes after all those requests.
    scope.call("b", "aten::relu", Ops.ones(scope, 1));
    assertEquals(THREADS, threadsNamed("weft-handler"));
    gate.complete(null);
    calls.forEach(call -> assertTrue((Long) call.join() <= THREADS));
  }

  // X35
  @Test
  public void passFollowsItsContextAcrossThreadsAndAsynchronousHandlers() {
    server.register(
        "triple", r -> r.callAsync("b", ECHO, r.tensor(0)).thenApplyAsync(x -> Ops.mul(r, x, 3)));
    Tensor weight = Ops.ones(scope, 2).requireGrad();
    try (Pass pass = client.beginPass();
        DistOptimizer optimizer =
            new DistOptimizer(scope, OptimizerSpec.sgd(1), List.of(scope.share(weight)))) {
      Tensor y = (Tensor) inThread(() -> pass.call("b", "triple", weight)).join();
      inThread(() -> Ops.sum(pass, y))
          .thenCompose(loss -> pass.backwardAsync(List.of(loss), BackwardOptions.defaults()))
          .thenCompose(unused -> optimizer.stepAsync(pass))
          .join();
      assertTrue(pass.passId().isPresent());
    }
    assertArrayEquals(new float[] {-2, -2}, weight.toFloatArray(), 0);
    eventually("the pass is freed", () -> server.stats().passes() == 0);
  }

  @Test
  public void resultForClosedScopeOrCancelledFutureIsFreed() throws InterruptedException {
    Tensor x = Ops.ones(scope, 1);
    CompletableFuture<Object> late;
    try (Scope brief = client.newScope()) {
      late = brief.callAsync("b", "gated", x, x);
    }
    CompletableFuture<Object> replaced = client.callAsync("b", "gated", x);
    arrivals.acquire(2);
    replaced.complete("something else");
    gate.complete(null);
    assertFails(Code.INVALID_ARGUMENT, "the scope is closed", () -> outcomeOf(late));
  }

  @Test
  public void servedObjectIsReleasedAfterItsLastReference() throws InterruptedException {
    CountDownLatch released = new CountDownLatch(1);
    ServedObject object =
        new ServedObject() {
          @Override
          public String className() {
            return "Thing";
          }

          @Override
          public void onRelease() {
            released.countDown();
          }
        };
    server.register("thing", r -> object);
    server.register("Thing.is", r -> r.get(0, ServedObject.class) == object);
    RRef local = scope.own(server.share(object));
    RRef far = scope.remote("b", "thing");
    far.created().join();
    assertSame(object, server.localValue(local, ServedObject.class));
    assertFalse(far.isOwner());
    assertFails(Code.INVALID_ARGUMENT, "Thing", () -> client.call("b", "thing"));
    local.close();
    assertEquals(true, client.call(far, "is"));
    assertEquals(1, released.getCount());
    far.close();
    released.await();
  }

  // X33, X37
  @Test
  public void closeFailsPendingCallsAndEndsRunningHandlersBeforeItReturns() throws Exception {
    AtomicBoolean ended = new AtomicBoolean();
    server.register(
        "stuck",
        r -> {
          try {
            arrivals.release();
            return gate.get();
          } finally {
            ended.set(true);
          }
        });
    final CompletableFuture<Object> call = client.callAsync("b", "stuck");
    final CompletableFuture<Object> own = server.callAsync("b", "gated");
    arrivals.acquire(2);
    server.close();
    server.close();
    assertTrue(ended.get());
    assertEquals(0, threadsNamed("weft-handler"));
    assertFails(Code.UNAVAILABLE, "\"b\"", () -> outcomeOf(call));
    assertThrows(WeftException.class, () -> outcomeOf(own));
    assertFails(Code.FAILED_PRECONDITION, "the worker is closed", () -> server.call("a", "f"));
    assertFails(Code.FAILED_PRECONDITION, "stopped", () -> server.register("f", r -> null));
  }

  // X33
  @Test
  public void workerMayBeClosedByItsOwnHandlerWhileOthersCall() {
    server.register(
        "quit",
        r -> {
          server.close();
          return null;
        });
    CompletableFuture<Object> caller =
        inThread(
            () -> {
              while (true) {
                server.call("b", "echo", 1);
                arrivals.release();
              }
            });
    arrivals.acquireUninterruptibly(100);
    assertFails(Code.UNAVAILABLE, "\"b\"", () -> client.call("b", "quit"));
    assertTrue(caller.handle((value, thrown) -> thrown.getCause()).join() instanceof WeftException);
  }

  @Test
  public void earlyOrRepeatedLifecycleCallsLeaveTheWorkerUsable() {
    assertFails(Code.FAILED_PRECONDITION, "", server::start);
    assertEquals(1L, echo(1));
    try (Worker alone = new Worker(WorkerOptions.defaults().withName("alone"))) {
      assertFails(Code.FAILED_PRECONDITION, "not been started", alone::info);
      alone.start();
      assertEquals(List.of(new WorkerInfo("alone", 0)), alone.members());
      assertEquals(60.0, alone.options().asMap().get("call_timeout"));
      alone.shutdown();
    }
  }
}
