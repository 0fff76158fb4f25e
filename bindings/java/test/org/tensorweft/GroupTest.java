package org.tensorweft;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.TestRule;

/** Java's spelling of membership, settings and recovery. */
public final class GroupTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  // M1, M5, M6, M7, M12
  @Test
  public void membersAndClientsComeAndGo() {
    try (Store store = Store.inMemory();
        Worker a = Worker.join(at(store).withName("a").withRank(7));
        Worker assigned = Worker.join(at(store));
        Worker client = Worker.join(at(store).withClient(true))) {
      assertEquals(List.of(new WorkerInfo("worker0", 0), a.info()), client.members());
      assertEquals(WorkerInfo.NO_RANK, client.info().rank());
      a.register("both", r -> List.of(r.caller(), r.get(0, WorkerInfo.class)));
      assertEquals(
          List.of(client.info(), assigned.info()),
          client.call(a.info(), RemoteFn.listOf("both", WorkerInfo.class), assigned.info()));
      assertFalse(client.channelTo("a").isEmpty());
      assertFails(Code.FAILED_PRECONDITION, "client", client::barrier);
      CompletableFuture<Map<String, Integer>> gathered = a.allGatherAsync(1, Integer.class);
      assertEquals(Map.of("a", 1, "worker0", 2), assigned.allGather(2, Integer.class));
      assertEquals(Map.of("a", 1, "worker0", 2), gathered.join());
      a.barrier("a");
      assigned.shutdown();
      assertEquals(List.of(a.info()), a.members());
      assertFails(Code.NOT_FOUND, "unknown worker", () -> a.call("worker0", "both"));
    }
  }

  // X15
  @Test
  public void joinsAndDeathsAreEvents() {
    try (Store store = Store.inMemory();
        Worker a =
            Worker.join(at(store).withName("a").withHeartbeatTimeout(Duration.ofMinutes(1)))) {
      assertEquals(60.0, a.options().asMap().get("heartbeat_timeout"));
      assertFails(
          Code.DEADLINE_EXCEEDED, "", () -> a.withTimeout(Duration.ofMillis(1)).nextGroupEvent(0));
      CompletableFuture<GroupEvent> first = a.nextGroupEventAsync(0);
      Worker.join(at(store).withName("b")).close();
      WorkerInfo b = new WorkerInfo("b", 1);
      assertEquals(new GroupEvent(1, GroupEvent.Kind.JOINED, b, ""), first.join());
      assertEquals(
          new GroupEvent(2, GroupEvent.Kind.DIED, b, "it has exited"), a.nextGroupEvent(1));
      assertEquals(List.of(a.info()), a.members());
    }
  }

  @Test
  public void theSecretReachesTheWorkerButIsNeverShown() {
    try (StoreServer store = new StoreServer("127.0.0.1", 0)) {
      WorkerOptions options =
          WorkerOptions.defaults()
              .withStoreHost("tcp://localhost:" + store.port())
              .withToken("sesame")
              .withInsecure(false)
              .withBind("lo")
              .withAdvertise("127.0.0.1");
      assertFails(Code.UNAUTHENTICATED, "WEFT_TOKEN", () -> Worker.join(options));
      try (Worker worker = Worker.join(options.withPlainStore(true))) {
        assertEquals("lo", worker.options().asMap().get("bind"));
        assertEquals(-1, (options + " " + options.asMap() + worker.options()).indexOf("sesame"));
      }
    }
  }

  // M10, T1, F2
  @Test
  public void settingsReadBack() {
    WorkerOptions options =
        WorkerOptions.defaults().withChannels("basic").withDeterministic(true).withOnLeak("error");
    try (Worker worker = Worker.join(options)) {
      assertTrue(worker.options().asMap().entrySet().containsAll(options.asMap().entrySet()));
      assertEquals(Duration.ofMinutes(1), worker.defaultTimeout());
      worker.setDefaultTimeout(Duration.ZERO);
      assertEquals(Duration.ZERO, worker.defaultTimeout());
      Fault flaky = Fault.defaults().withFailedSends(1).withLostReplies(2);
      Map<String, Fault> faults = Map.of("fork", flaky.withDelay(Duration.ofMillis(250)));
      worker.injectFaults(faults);
      Map<String, Fault> early = Map.of("call", flaky.withDelay(Duration.ofMillis(-1)));
      assertFails(Code.INVALID_ARGUMENT, "negative", () -> worker.injectFaults(early));
      assertEquals(faults, worker.faults());
    }
  }

  // A11, R10, X2, X3, X17
  @Test
  public void referencesAreAskedCancelledAndTrained() {
    try (Worker worker = Worker.join(WorkerOptions.defaults());
        Pass pass = worker.beginPass()) {
      worker.register("linger", Request::whenCancelled);
      RRef held = pass.remote(0, "linger");
      assertTrue(held.cancelCreation());
      assertFails(Code.CANCELLED, "", () -> Checks.outcomeOf(pass.typeOfAsync(held)));

      Tensor weight = Ops.ones(pass, 1).requireGrad();
      RRef loss = pass.remote(0, "aten::sum", weight);
      assertEquals("Tensor", pass.typeOf(loss));
      pass.backwardFrom(loss, true);
      pass.backwardFromAsync(loss, false).join();
      try (DistOptimizer optimizer =
          new DistOptimizer(pass, OptimizerSpec.sgd(1), List.of(pass.share(weight)))) {
        optimizer.step(pass);
        optimizer.step(pass);
        assertEquals(List.of(worker.info()), optimizer.appliedBy(pass));
      }
      assertEquals(-1, weight.item(), 0);
    }
  }

  @Test
  public void settersReachTheKeysThatTheyAreNamedAfter() throws IOException {
    Path secret = Files.writeString(folder.newFile().toPath(), "sesame");
    WorkerOptions options =
        WorkerOptions.defaults()
            .withGroup("g")
            .withTokenFile(secret)
            .withPort(7)
            .withLastPort(8)
            .withCallTimeout(Duration.ofMillis(1500))
            .withJoinTimeout(Duration.ofSeconds(2))
            .withMaxQueuedCalls(9)
            .withMaxQueuedBytes(10)
            .withMetrics(false);
    try (Worker worker = new Worker(options)) {
      Map<String, Object> resolved = worker.options().asMap();
      assertEquals("g", resolved.get("group"));
      assertEquals(secret.toString(), resolved.get("token_file"));
      assertEquals(7L, resolved.get("port"));
      assertEquals(8L, resolved.get("last_port"));
      assertEquals(1.5, resolved.get("call_timeout"));
      assertEquals(2.0, resolved.get("join_timeout"));
      assertEquals(9L, resolved.get("max_queued_calls"));
      assertEquals(10L, resolved.get("max_queued_bytes"));
      assertEquals(false, resolved.get("metrics"));
    }
    assertEquals(
        Map.of("tls_certificate", "c", "tls_key", "k", "tls_authority", "a"),
        WorkerOptions.defaults()
            .withTlsCertificate(Path.of("c"))
            .withTlsKey(Path.of("k"))
            .withTlsAuthority(Path.of("a"))
            .asMap());
  }

  @Test
  public void referencesAreConfirmedAndFetchedWithoutWaiting() {
    try (Group group = new Group(2, WorkerOptions.defaults())) {
      group.get(1).register("seven", r -> 7);
      group.each(Worker::start);
      try (RRef seven = group.get(0).remote("b", "seven")) {
        assertEquals(7, (long) group.get(0).toHereAsync(seven, Long.class).join());
        Checks.eventually("the owner confirms it", seven::isConfirmedByOwner);
      }
    }
  }

  @Test
  public void membersLeaveWhileTheRestCarryOn() {
    try (Group group = new Group(2, WorkerOptions.defaults())) {
      group.each(Worker::start);
      group.get(1).leave();
      assertEquals(GroupEvent.Kind.LEFT, firstDepartureSeenBy(group.get(0)).kind());
    }
  }

  private static GroupEvent firstDepartureSeenBy(Worker worker) {
    GroupEvent event = worker.nextGroupEvent(0);
    return event.kind() == GroupEvent.Kind.JOINED ? worker.nextGroupEvent(event.number()) : event;
  }

  private static WorkerOptions at(Store store) {
    return WorkerOptions.defaults().withStore(store);
  }
}
