package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.threadsNamed;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** Needs Java 21 or later to run. It is compiled for 17, like the rest. */
public final class VirtualThreadsTest {
  private static final int CALLERS = 2000;

  @Rule public final TestRule rule = Checks.noHangOrLeak();

  private static float[] gradientThroughGate(Worker client, int factor) {
    try (Pass pass = client.beginPass()) {
      Tensor weight = Ops.ones(pass, 1).requireGrad();
      Tensor y = (Tensor) pass.call("b", "gated", Ops.mul(pass, weight, factor));
      pass.backward(Ops.sum(pass, y));
      return pass.gradient(weight).orElseThrow().toFloatArray();
    }
  }

  // X35
  @Test
  public void blockedCallersHoldNoCarrierAndKeepTheirPasses() throws Exception {
    ExecutorService virtual =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    CompletableFuture<Object> gate = new CompletableFuture<>();
    Semaphore arrivals = new Semaphore(0);
    try (Group group = new Group(2, WorkerOptions.defaults())) {
      group
          .get(1)
          .register(
              "gated",
              request -> {
                arrivals.release();
                return gate.thenApply(unused -> request.tensor(0));
              });
      group.each(Worker::start);
      long threads = threadsNamed("");
      List<Future<float[]>> gradients =
          IntStream.range(0, CALLERS)
              .mapToObj(i -> virtual.submit(() -> gradientThroughGate(group.get(0), i)))
              .toList();
      // There is a carrier for each core, so all arrive only if a caller gives its own up.
      arrivals.acquire(CALLERS);
      assertTrue(threadsNamed("") < threads + CALLERS / 4);
      gate.complete(null);
      for (int i = 0; i < CALLERS; i++) {
        assertArrayEquals(new float[] {i}, gradients.get(i).get(), 0);
      }
      group.each(Worker::shutdown);
    } finally {
      virtual.shutdownNow();
    }
  }
}
