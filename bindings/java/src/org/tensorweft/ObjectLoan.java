package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;

/** Keeps a served object alive for one native value that stands for it. */
final class ObjectLoan implements LongConsumer {
  /** An object that is shared twice has two loans, and is released after both. */
  private static final Map<ServedObject, Integer> COUNTS = new IdentityHashMap<>();

  private static final Set<CompletableFuture<Void>> RELEASING = ConcurrentHashMap.newKeySet();

  private final ServedObject object;

  private ObjectLoan(ServedObject object) {
    this.object = object;
  }

  static long lend(ServedObject object) {
    byte[] name = object.className().getBytes(UTF_8);
    synchronized (COUNTS) {
      long handle =
          Events.expect(
              new ObjectLoan(object), (queue, tag) -> Abi.weft_host_object_new(name, queue, tag));
      COUNTS.merge(object, 1, Integer::sum);
      return handle;
    }
  }

  static ServedObject find(long handle) {
    return ((ObjectLoan) Events.listenerOf(handle)).object;
  }

  @Override
  public void accept(long unused) {
    synchronized (COUNTS) {
      if (COUNTS.compute(object, (key, count) -> count > 1 ? count - 1 : null) != null) {
        return;
      }
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    RELEASING.add(done);
    Threads.CALLBACKS.execute(
        () -> {
          Threads.runAndSurvive(object::onRelease);
          RELEASING.remove(done);
          done.complete(null);
        });
  }

  /** Waits a while for the objects that have been released so far. */
  static void awaitReleases() {
    // Events come in order, so those before this marker's have started their callbacks.
    CompletableFuture<Long> passed = new CompletableFuture<>();
    byte[] name = "marker".getBytes(UTF_8);
    Handles.free(
        Events.expect(
            passed::complete, (queue, tag) -> Abi.weft_host_object_new(name, queue, tag)));
    passed.join();
    try {
      CompletableFuture<?>[] running = RELEASING.toArray(new CompletableFuture<?>[0]);
      CompletableFuture.allOf(running).get(5, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException expected) {
      // Like a handler that will not end, it is left to itself.
    }
  }
}
