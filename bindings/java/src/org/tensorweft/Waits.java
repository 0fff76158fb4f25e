package org.tensorweft;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;

/** Waits for native outcomes, in ways that interruption and cancellation end. */
final class Waits {
  /** A native wait reads the reply itself, which is far quicker than parking, but is deaf. */
  private static final long PATIENCE_NANOS = 2_000_000;

  private static final int MOST_NATIVE_WAITERS = 2 * Runtime.getRuntime().availableProcessors();
  private static final AtomicInteger NATIVE_WAITERS = new AtomicInteger();

  private Waits() {}

  /** Gives {@code operation} a patience, and returns its value once it has one. */
  static long block(LongUnaryOperator operation) {
    checkInterrupt();
    return blockOnceBegun(operation);
  }

  /** The same, but an interrupted thread also begins it, and then cancels it. */
  static long blockOnceBegun(LongUnaryOperator operation) {
    long outcome;
    try {
      boolean hasRoom = NATIVE_WAITERS.incrementAndGet() <= MOST_NATIVE_WAITERS;
      outcome = operation.applyAsLong(hasRoom ? PATIENCE_NANOS : 0);
    } finally {
      NATIVE_WAITERS.decrementAndGet();
    }
    return settle(outcome);
  }

  /** Returns the value of an outcome, parking if that is a future. */
  static long settle(long outcome) {
    if (Handles.kindOf(outcome) != Abi.WEFT_KIND_FUTURE) {
      return Errors.check(outcome);
    }
    CompletableFuture<Long> done = new CompletableFuture<>();
    listen(outcome, done::complete);
    return Errors.check(park(done, () -> Handles.discardError(Abi.weft_future_cancel(outcome))));
  }

  /** Returns a future of what {@code decode}, which frees its argument, makes of an outcome. */
  static <R> CompletableFuture<R> promise(long outcome, LongFunction<R> decode) {
    CompletableFuture<R> result = new CompletableFuture<>();
    if (Handles.kindOf(outcome) != Abi.WEFT_KIND_FUTURE) {
      complete(result, outcome, decode);
      return result;
    }
    // A handler may wait for this in ways that nothing here can see.
    Handlers.setWaiting(true);
    listen(outcome, payload -> Threads.CALLBACKS.execute(() -> complete(result, payload, decode)));
    result.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            Handles.discardError(Abi.weft_future_cancel(outcome));
          }
        });
    return result;
  }

  /** Waits for what weft_call_when_sent gave. An interrupt ends that, and leaves its status set. */
  static void awaitRoom(long sent, Runnable onInterrupt) {
    try {
      settle(sent);
    } catch (WeftException e) {
      // The call itself tells of any other failure.
      if (e.code() == Code.CANCELLED) {
        onInterrupt.run();
      }
    }
  }

  /** Runs a native function that blocks on a thread of its own. {@code abort} makes it return. */
  static void blockElsewhere(String name, LongSupplier function, Runnable abort) {
    CompletableFuture<Long> done = new CompletableFuture<>();
    Threads.daemon(name, () -> done.complete(function.getAsLong())).start();
    Errors.check(park(done, abort));
  }

  private static void checkInterrupt() {
    if (Thread.currentThread().isInterrupted()) {
      throw Errors.interrupted();
    }
  }

  /** Takes over {@code future}, which stays valid until it has its outcome. */
  private static void listen(long future, LongConsumer listener) {
    try {
      Events.expect(
          payload -> {
            Handles.free(future);
            listener.accept(payload);
          },
          (queue, tag) -> Abi.weft_future_notify(future, queue, tag));
    } catch (RuntimeException | Error e) {
      Handles.free(future);
      throw e;
    }
  }

  private static long park(CompletableFuture<Long> outcome, Runnable abort) {
    boolean wasWaiting = Handlers.setWaiting(true);
    try {
      return outcome.get();
    } catch (InterruptedException e) {
      outcome.thenAccept(Handles::free);
      abort.run();
      Thread.currentThread().interrupt();
      throw Errors.interrupted();
    } catch (ExecutionException e) {
      throw new AssertionError("errors come as handles", e);
    } finally {
      Handlers.setWaiting(wasWaiting);
    }
  }

  private static <R> void complete(
      CompletableFuture<R> result, long outcome, LongFunction<R> decode) {
    try {
      R value = decode.apply(Errors.check(outcome));
      if (!result.complete(value)) {
        Values.closeAll(value);
      }
    } catch (RuntimeException | Error e) {
      result.completeExceptionally(e);
    }
  }
}
