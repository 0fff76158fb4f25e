package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.tensorweft.Checks.assertFails;

import java.util.concurrent.CompletableFuture;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** Java's spelling of the tensor collectives. Worker "a" never waits, and "b" always does. */
public final class TeamTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();

  @Test
  public void everyCollectiveWorksBlockingOrNot() {
    try (Group group = new Group(2, WorkerOptions.defaults())) {
      group.each(Worker::start);
      try (Scope a = group.get(0).newScope();
          Scope b = group.get(1).newScope()) {
        Team team = Team.EVERYONE;
        Tensor x = a.own(Tensor.of(new long[] {1, 8}, 2));
        Tensor y = b.own(Tensor.of(new long[] {5, 2}, 2));
        check(team.allReduceAsync(a, x, ReduceOp.SUM), team.allReduce(b, y, ReduceOp.SUM), 6, 10);
        check(team.allGatherAsync(a, x), team.allGather(b, y), 1, 8, 5, 2);
        check(team.broadcastAsync(a, null, b.info()), team.broadcast(b, y, 1), 5, 2);

        CompletableFuture<Tensor> part = team.reduceScatterAsync(a, x, ReduceOp.MAX);
        final CompletableFuture<Tensor> firsts = team.allToAllAsync(a, x);
        assertEquals(8, team.reduceScatter(b, y, ReduceOp.MAX).item(), 0);
        assertArrayEquals(new long[] {8, 2}, team.allToAll(b, y).toLongArray());
        assertEquals(5, part.join().item(), 0);
        assertArrayEquals(new long[] {1, 5}, firsts.join().toLongArray());

        CompletableFuture<Void> arrived = team.barrierAsync(a);
        team.barrier(b);
        arrived.join();
      }
    }
  }

  @Test
  public void failuresReachEveryMember() {
    try (Group group = new Group(2, WorkerOptions.defaults())) {
      group.each(Worker::start);
      try (Scope a = group.get(0).newScope();
          Scope b = group.get(1).newScope()) {
        Team team = Team.of("b", "a").withTag("lane");
        CompletableFuture<Tensor> gathered = team.allGatherAsync(a, Ops.ones(a, 2));
        String odd = "\"b\" (rank 1) asked for tensor all-gather of float32[3]";
        assertFails(Code.INVALID_ARGUMENT, odd, () -> team.allGather(b, Ops.ones(b, 3)));
        assertFails(Code.INVALID_ARGUMENT, odd, () -> Checks.outcomeOf(gathered));

        // Each still takes its turn, or the next of "b" would meet this one of "a".
        Tensor closed = Ops.ones(b, 2);
        closed.close();
        assertFails(Code.INVALID_ARGUMENT, "closed", () -> team.allGather(b, closed));
        assertFails(Code.CANCELLED, "given up by \"b\"", () -> team.barrier(a));
        Thread.currentThread().interrupt();
        assertFails(Code.CANCELLED, "", () -> team.barrier(b));
        Thread.interrupted();
        while (a.stats().collectives() > 0 || b.stats().pendingCalls() > 0) {
          Thread.onSpinWait();
        }
        assertFails(Code.CANCELLED, "given up by \"b\"", () -> team.barrier(a));
      }
    }
  }

  private static void check(CompletableFuture<Tensor> first, Tensor second, long... expected) {
    assertArrayEquals(expected, first.join().toLongArray());
    assertArrayEquals(expected, second.toLongArray());
  }
}
