package org.tensorweft;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.eventually;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.junit.Test;

/** Long runs, in a JVM whose heap is fixed and touched, so that any growth is native. */
public final class SoakTest {
  private static final RemoteFn<Tensor> FORWARD = RemoteFn.of("forward", Tensor.class);

  private static long residentKibibytes() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("VmRSS:")) {
        return Long.parseLong(line.replaceAll("\\D", ""));
      }
    }
    throw new IOException("no VmRSS");
  }

  private static long heapInUse() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static void assertNoGrowth(int baseline, int rounds, IntConsumer round)
      throws IOException {
    for (int i = 0; i < baseline; i++) {
      round.accept(i);
    }
    final long heap = heapInUse();
    final long handles = Tensorweft.liveHandles();
    long before = residentKibibytes();
    for (int i = baseline; i < rounds; i++) {
      round.accept(i);
    }
    long after = residentKibibytes();
    System.out.printf("RSS: %d KiB at %d, %d KiB at %d%n", before, baseline, after, rounds);
    assertTrue(before + " KiB grew to " + after, after <= 1.1 * before);
    // Before the collection below, which would hide them.
    eventually("no handle is added", () -> Tensorweft.liveHandles() <= handles);
    assertTrue("the heap grew", heapInUse() < heap + (1 << 20));
  }

  private static void assertAllFreed() {
    eventually("all is freed", () -> Tensorweft.liveHandles() + Tensorweft.memoryUsed() == 0);
  }

  @Test
  public void trainingDoesNotGrow() throws IOException {
    try (Group group = new Group(2, WorkerOptions.defaults());
        Scope scope = new Scope()) {
      final Worker trainer = group.get(0);
      final Tensor near = Ops.mul(scope, Ops.ones(scope, 16, 16), 0.1).requireGrad();
      Tensor far = Ops.mul(scope, Ops.ones(scope, 1, 16), 0.1).requireGrad();
      group.get(1).register("forward", r -> Ops.linear(r, r.tensor(0), far));
      group.get(1).register("weight", r -> far);
      group.each(Worker::start);
      List<RRef> weights =
          List.of(scope.own(trainer.share(near)), scope.own(trainer.remote("b", "weight")));
      double[] loss = new double[1];
      try (DistOptimizer optimizer = new DistOptimizer(trainer, OptimizerSpec.sgd(1e-3), weights)) {
        assertNoGrowth(
            1000,
            100_000,
            step -> {
              try (Pass pass = trainer.beginPass()) {
                Tensor y = pass.call("b", FORWARD, Ops.linear(pass, Ops.ones(pass, 8, 16), near));
                Tensor error = Ops.sub(pass, y, pass.own(Tensor.of(new float[] {1})));
                Tensor squares = Ops.mean(pass, Ops.mul(pass, error, error));
                pass.backward(squares);
                optimizer.step(pass);
                loss[0] = squares.item();
              }
            });
      }
      assertEquals(0, loss[0], 1e-6);
    }
    assertAllFreed();
  }

  // X32
  @Test
  public void millionHandlerCallsLeakNothing() throws IOException {
    try (Group group = new Group(2, WorkerOptions.defaults());
        Tensor x = Tensor.of(new float[] {1, 2}, 2)) {
      group.get(1).register("now", Request::arguments);
      group.get(1).register("later", r -> CompletableFuture.completedFuture(r.arguments()));
      group.get(1).register("fail", r -> r.tensor(9));
      group.each(Worker::start);
      assertNoGrowth(
          10_000,
          1_000_000,
          i -> {
            try (Scope scope = group.get(0).newScope()) {
              if (i % 100 == 0) {
                Checks.assertFails(Code.INVALID_ARGUMENT, "9", () -> scope.call(1, "fail", x));
                return;
              }
              Object reply =
                  i % 10 == 0
                      ? scope.callAsync("b", "later", i, x).join()
                      : scope.call("b", "now", i, x);
              assertEquals((long) i, ((Tuple) reply).get(0));
            }
          });
    }
    assertAllFreed();
  }
}
