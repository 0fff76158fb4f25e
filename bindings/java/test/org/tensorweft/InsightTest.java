package org.tensorweft;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;
import static org.tensorweft.Checks.eventually;
import static org.tensorweft.Checks.outcomeOf;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** Java's spelling of overload, metrics, profiles and logs. */
public final class InsightTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();

  private final CompletableFuture<Object> gate = new CompletableFuture<>();

  private Worker alone(WorkerOptions options) {
    Worker worker = new Worker(options.withMaxQueuedCalls(1).withMaxQueuedBytes(1 << 20));
    worker.register("hold", r -> gate.thenApply(value -> value));
    worker.start();
    return worker;
  }

  // X20, X35
  @Test
  public void anAsynchronousCallWaitsForRoomUntilItIsInterrupted() throws Exception {
    try (Worker worker = alone(WorkerOptions.defaults())) {
      final CompletableFuture<Object> first = worker.callAsync(0, "hold");
      CompletableFuture<CompletableFuture<Object>> second = new CompletableFuture<>();
      Thread sender = new Thread(() -> second.complete(worker.callAsync(0, "hold")));
      sender.start();
      eventually("it waits", () -> sender.getState() == Thread.State.WAITING);
      assertEquals(1L, (long) worker.metrics().gauges().get("held_calls"));
      assertFalse(second.isDone());
      sender.interrupt();
      assertFails(Code.CANCELLED, "interrupted", () -> outcomeOf(second.join()));
      assertEquals(0L, (long) worker.metrics().gauges().get("held_calls"));
      gate.complete(7);
      assertEquals(7L, first.join());
      for (int i = 0; i < 100; i++) {
        worker.remote(0, "hold").close();
        assertTrue(worker.metrics().gauges().get("client_calls") <= 1);
      }
    }
  }

  // X14, X20, P2, X29
  @Test
  public void refusedCallsDidNotRunAndShowInTheMetrics() {
    try (Worker worker = alone(WorkerOptions.defaults().withOnOverload("refuse"))) {
      final CompletableFuture<Object> first = worker.callAsync(0, "hold");
      assertTrue(
          assertFails(Code.RESOURCE_EXHAUSTED, "overloaded", () -> worker.call(0, "hold"))
              .didNotRun());
      Holding oldest = worker.holdings(1).get(0);
      assertEquals(new Holding("call", "hold", "worker0", "sent", oldest.age()), oldest);
      gate.complete(7);
      first.join();
      assertFalse(
          assertFails(Code.NOT_FOUND, "absent", () -> worker.call(0, "absent")).didNotRun());
      Metrics metrics = worker.metrics();
      Metrics.CallCounts counts = metrics.called().get("hold");
      assertEquals(
          List.of(2L, 1L, 1L), List.of(counts.calls(), counts.errors(), metrics.overloaded()));
      assertEquals(2, counts.buckets().stream().mapToLong(Long::longValue).sum());
      assertEquals(worker.info(), metrics.worker());
      assertTrue(worker.prometheus().contains("weft_overloaded_total{worker=\"worker0\"} 1"));
    }
  }

  // P6, P7
  @Test
  public void profilesHaveTheHandlersOperatorsAndRanges() {
    try (Worker worker = new Worker(WorkerOptions.defaults())) {
      worker.register(
          "rectify",
          r -> {
            r.beginRange("inside").close();
            return Ops.relu(r, r.tensor(0));
          });
      worker.start();
      worker.beginRange("outside").close();
      try (Profile profile = worker.beginProfile(Profile.Option.SHAPES);
          Pass pass = profile.beginPass()) {
        pass.withTimeout(Duration.ofMinutes(1))
            .call(0, "rectify", pass.invoke("aten::ones", List.of(2, 3)));
        String trace = profile.finish();
        for (String part : List.of("aten::ones", "aten::relu", "[[2,3]]", "inside", "\"sync\"")) {
          assertTrue(trace, trace.contains(part));
        }
        assertFalse(trace.contains("outside"));
      }
    }
  }

  // X29
  @Test
  public void logsGoToTheProgramsLoggerAndMembersMayLeave() {
    CompletableFuture<LogRecord> heard = new CompletableFuture<>();
    Logger backend = Logger.getLogger("insight");
    backend.setFilter(record -> !heard.complete(record));
    Tensorweft.setLogger(System.getLogger(backend.getName()));
    try (Store store = Store.inMemory();
        Worker a = Worker.join(WorkerOptions.defaults().withStore(store));
        Worker b = Worker.join(WorkerOptions.defaults().withStore(store));
        RRef kept = a.remote(1, "aten::ones", List.of(1))) {
      a.typeOf(kept);
      b.leave(Duration.ZERO);
      assertEquals(Level.WARNING, heard.join().getLevel());
      assertTrue(heard.join().getMessage().contains("shut down with 1 of its values"));
    } finally {
      Tensorweft.setLogger(null);
      backend.setFilter(null);
    }
    assertEquals(0, Checks.threadsNamed("weft-logs"));
  }

  @Test
  public void tlsFilesAreChecked() {
    Path absent = Path.of("absent.pem");
    assertFails(
        Code.INVALID_ARGUMENT,
        "absent.pem as the TLS certificate",
        () ->
            new Worker(
                WorkerOptions.defaults()
                    .withTlsCertificate(absent)
                    .withTlsKey(absent)
                    .withTlsAuthority(absent)));
  }
}
