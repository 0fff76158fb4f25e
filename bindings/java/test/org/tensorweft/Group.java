package org.tensorweft;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Workers named "a", "b" and so on, in this process. */
final class Group implements AutoCloseable {
  private final StoreServer store = new StoreServer("127.0.0.1", 0);
  private final List<Worker> workers = new ArrayList<>();

  /** Makes the workers, without starting them. */
  Group(int size, WorkerOptions options) {
    for (int rank = 0; rank < size; rank++) {
      workers.add(
          new Worker(
              options
                  .withName(Character.toString('a' + rank))
                  .withRank(rank)
                  .withWorldSize(size)
                  .withStoreHost("127.0.0.1")
                  .withStorePort(store.port())
                  .withHostsStore(false)));
    }
  }

  Worker get(int rank) {
    return workers.get(rank);
  }

  /** Runs {@code action} on all the workers at once. */
  void each(Consumer<Worker> action) {
    CompletableFuture.allOf(
            workers.stream()
                .map(w -> CompletableFuture.runAsync(() -> action.accept(w), Group::startThread))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  @Override
  public void close() {
    workers.forEach(Worker::close);
    store.close();
  }

  static void startThread(Runnable body) {
    Thread thread = new Thread(body);
    thread.setDaemon(true);
    thread.start();
  }
}
