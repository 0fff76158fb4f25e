package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;
import static org.tensorweft.Checks.eventually;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.TestRule;

/** Java's spelling of stores and store collectives. */
public final class StoreTest {
  private static final Duration BRIEFLY = Duration.ofMillis(1);

  @Rule public final TestRule rule = Checks.noHangOrLeak();
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  // K1
  @Test
  public void everyKindHasEveryOperation() {
    onEachStore(
        whole -> {
          try (Store store = whole.withPrefix("p")) {
            store.set("a", new byte[0]);
            store.append("a", new byte[] {0, -1});
            assertArrayEquals(new byte[] {0, -1}, whole.get("p/a"));
            assertFalse(store.check("a", "b"));
            store.multiSet(Map.of("a", bytes("1"), "b", bytes("2")));
            store.await(List.of("a", "b"));
            assertEquals(-4, store.add("a", -5));
            assertArrayEquals(bytes("3"), store.compareSet("b", bytes("2"), bytes("3")));
            assertEquals(List.of("-4", "3"), texts(store.multiGet(List.of("a", "b"))));
            assertTrue(store.delete("a"));
            assertEquals(List.of("p/b"), whole.keys());
            assertFails(Code.DEADLINE_EXCEEDED, "p/a", () -> store.get("a", BRIEFLY));
            assertThrows(NullPointerException.class, () -> store.set("a", null));
          }
        });
  }

  // K2, K3, K4, K5, K6, K7, K9, K10, X28
  @Test
  public void runsTheCollectives() {
    onEachStore(
        store -> {
          try (StoreCollectives a = new StoreCollectives(store, 0, 2);
              StoreCollectives b = new StoreCollectives(store, 1, 2)) {
            a.arrive("never joined");
            b.removeLeftovers();
            assertEquals(List.of(), store.keys());
            a.arrive("barrier");
            b.barrier("barrier");
            b.broadcastSend("broadcast", bytes("all"));
            assertArrayEquals(bytes("all"), a.broadcastReceive("broadcast"));
            a.gatherSend("gather", bytes("0"));
            assertEquals(List.of("0", "1"), texts(b.gatherReceive("gather", bytes("1"))));
            List<byte[]> parts = List.of(bytes("x"), bytes("y"));
            assertArrayEquals(bytes("x"), a.scatterSend("scatter", parts));
            assertArrayEquals(bytes("y"), b.scatterReceive("scatter"));
            CompletableFuture<Void> other = CompletableFuture.runAsync(() -> together(a, "0", -7));
            together(b, "1", 2);
            other.join();
            assertFails(
                Code.DEADLINE_EXCEEDED,
                "missing ranks: 1",
                () -> a.withTimeout(BRIEFLY).barrier("late"));
            assertFails(Code.ALREADY_EXISTS, "\"late\"", () -> a.barrier("late"));
            assertEquals(List.of(), store.keys());
          }
        });
  }

  @Test
  public void anInterruptEndsTheWaitItself() {
    onEachStore(
        store -> {
          try (StoreCollectives alone = new StoreCollectives(store, 0, 2)) {
            FutureTask<Boolean> waiting =
                new FutureTask<>(
                    () -> {
                      assertFails(Code.CANCELLED, "interrupt", () -> alone.barrier("never"));
                      return Thread.currentThread().isInterrupted();
                    });
            Thread thread = new Thread(waiting);
            thread.start();
            eventually("the barrier has begun", () -> !store.keys().isEmpty());
            thread.interrupt();
            assertTrue(waiting.get());
            eventually("the barrier has removed its keys", () -> store.keys().isEmpty());
          } catch (InterruptedException | ExecutionException e) {
            throw new AssertionError(e);
          }
        });
  }

  // M1
  @Test
  public void workersMeetAtAnyStoreAndShareSomeOfIt() {
    onEachStore(
        store -> {
          WorkerOptions options = WorkerOptions.defaults().withStore(store);
          try (Worker a = Worker.join(options);
              Worker b = Worker.join(options);
              Store first = a.store();
              Store second = b.store()) {
            first.set("roster", bytes("mine"));
            assertEquals(List.of("roster"), second.keys());
            b.shutdown();
            assertEquals(List.of(a.info()), a.members());
          }
        });
  }

  @Test
  public void storesTakeTheirSecretFromOptions() {
    WorkerOptions options = WorkerOptions.defaults().withToken("sesame");
    try (StoreServer server = new StoreServer("127.0.0.1", 0, options);
        Store store = Store.connect("127.0.0.1", server.port(), Duration.ZERO, options)) {
      assertEquals(2, store.add("n", 2));
      assertFails(
          Code.UNAUTHENTICATED,
          "",
          () ->
              Store.connect(
                  "127.0.0.1", server.port(), Duration.ZERO, options.withToken("barley")));
    }
  }

  private void onEachStore(Consumer<Store> test) {
    try (StoreServer server = new StoreServer("127.0.0.1", 0);
        Store memory = Store.inMemory();
        Store file = Store.inFile(folder.getRoot().toPath().resolve("store"));
        Store tcp = Store.connect("127.0.0.1", server.port())) {
      List.of(memory, file, tcp).forEach(test);
    }
  }

  private static void together(StoreCollectives rank, String value, long term) {
    assertEquals(List.of("0", "1"), texts(rank.allGather("all", bytes(value))));
    assertEquals(-5, rank.allSum("sum", term));
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  private static List<String> texts(List<byte[]> values) {
    return values.stream().map(value -> new String(value, UTF_8)).toList();
  }
}
