package org.tensorweft;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.function.ThrowingRunnable;
import org.junit.rules.ExternalResource;
import org.junit.rules.RuleChain;
import org.junit.rules.TestRule;
import org.junit.rules.Timeout;

/** Assertions that the tests share. */
final class Checks {
  private Checks() {}

  /** Fails a test that hangs, or leaves a handle behind. */
  static TestRule noHangOrLeak() {
    ExternalResource handles =
        new ExternalResource() {
          private long before;

          @Override
          protected void before() {
            before = Tensorweft.liveHandles();
          }

          @Override
          protected void after() {
            eventually("every handle is freed", () -> Tensorweft.liveHandles() <= before);
          }
        };
    return RuleChain.outerRule(handles).around(Timeout.seconds(60));
  }

  static WeftException assertFails(Code code, String text, ThrowingRunnable action) {
    WeftException failure = assertThrows(WeftException.class, action);
    assertEquals(failure.getMessage(), code, failure.code());
    assertTrue(failure.getMessage(), failure.getMessage().contains(text));
    return failure;
  }

  /** Joins a future, throwing what it failed with. */
  static Object outcomeOf(CompletableFuture<?> future) throws Throwable {
    Throwable failure = future.handle((value, thrown) -> thrown).join();
    if (failure != null) {
      throw failure;
    }
    return future.join();
  }

  static void eventually(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
    while (!condition.getAsBoolean()) {
      assertTrue("gave up waiting until " + what, System.nanoTime() < deadline);
      LockSupport.parkNanos(2_000_000);
    }
  }

  static void afterCollection(String what, BooleanSupplier condition) {
    eventually(
        what,
        () -> {
          System.gc();
          return condition.getAsBoolean();
        });
  }

  static long threadsNamed(String prefix) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith(prefix))
        .count();
  }
}
