package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.After;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.TestRule;

/** Java's spelling of sharded tables, pipelines, data parallelism and checkpoints. */
public final class ParallelTest {
  private static final Path MODELS = Path.of(System.getProperty("runfiles"), "tests/oracle/models");
  private static final List<String> SHARDS = List.of("b", "c");

  @Rule public final TestRule rule = Checks.noHangOrLeak();
  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  private Group group;
  private Scope scope;

  /** Starts three workers that host everything, and gives the first a scope. */
  @Before
  public void start() {
    group = new Group(3, WorkerOptions.defaults());
    group.each(
        worker -> {
          worker.hostTables();
          worker.hostStages();
          worker.hostCheckpoints(folder.getRoot().toPath());
          worker.start();
        });
    scope = group.get(0).newScope();
  }

  /** Frees what the test made. */
  @After
  public void stop() {
    scope.close();
    group.close();
  }

  @Test
  public void dlrmShardedOverTwoWorkersGivesPyTorchsOutputsAndGradients() {
    try (Model model = Model.load(MODELS.resolve("dlrm.pt2"));
        Pass pass = scope.beginPass()) {
      Set<String> embeddings = Set.copyOf(model.embeddings());
      Map<String, ShardedTable> tables = model.shardEmbeddings(scope, SHARDS);
      assertEquals(embeddings, tables.keySet());
      assertEquals(2 * tables.size(), ShardedTable.shardsOf(tables.values()).size());
      Map<String, Tensor> inputs = reference("inputs");
      Tensor output = model.forward(pass, inputs.get("0"), inputs.get("1"), inputs.get("2"));
      assertClose(reference("outputs").get("0"), output);
      pass.backward(Ops.mean(pass, Ops.mul(pass, output, output)));
      Map<String, Tensor> own = model.parameters(pass);
      reference("grads")
          .forEach(
              (name, wanted) -> {
                assertEquals(embeddings.contains(name), !own.containsKey(name));
                Optional<Tensor> got =
                    own.containsKey(name)
                        ? pass.gradient(own.get(name))
                        : tables.get(name).gradient(pass);
                assertClose(wanted, (Tensor) pass.invoke("aten::to_dense", got.orElseThrow()));
              });
    }
  }

  // X7
  @Test
  public void tablesTravelAndAreRestoredOnOtherShards() {
    group
        .get(2)
        .register(
            "bag",
            r ->
                r.get(0, ShardedTable.class)
                    .lookupBags(
                        r,
                        r.tensor(1),
                        r.own(Tensor.of(new long[] {0}, 1)),
                        Keyword.of("mode", "max")));
    Path where = folder.getRoot().toPath().resolve("job");
    ShardedTable table =
        ShardedTable.from(scope, SHARDS, scope.own(Tensor.of(new float[] {1, 2, 3}, 3, 1)));
    Tensor ids = scope.own(Tensor.of(new long[] {0, 1}, 2));
    assertFalse(Checkpoints.notes(where).isPresent());
    try (DistOptimizer optimizer = new DistOptimizer(scope, OptimizerSpec.sgd(5), table.shards());
        Pass pass = scope.beginPass()) {
      pass.backward(Ops.sum(pass, (Tensor) pass.call("c", "bag", table, ids)));
      optimizer.step(pass);
      Checkpoints.save(scope, where, Map.of("t", table), List.of(optimizer), Map.of("step", "1"));
    }
    ShardedTable other = ShardedTable.create(scope, List.of("a"), 3, 1, Keyword.of("seed", 4));
    assertEquals(
        Map.of("step", "1"), Checkpoints.restore(scope, where, Map.of("t", other), List.of()));
    assertEquals(Optional.of(Map.of("step", "1")), Checkpoints.notes(where));
    assertArrayEquals(new float[] {1, -3}, other.lookupAsync(scope, ids).join().toFloatArray(), 0);
    Checkpoints.merge(where, where.resolve("merged"), "");
    assertClose(other.gather(scope), Safetensors.load(scope, where.resolve("merged")).get("t"));
    assertFails(
        Code.OUT_OF_RANGE,
        "index 3",
        () -> other.lookup(scope, scope.own(Tensor.of(new long[] {3}, 1))));
  }

  @Test
  public void tablesDescribeThemselvesAndPoolWithoutWaiting() {
    ShardedTable table =
        ShardedTable.from(scope, SHARDS, scope.own(Tensor.of(new double[] {1, 2, 4}, 3, 1)));
    assertEquals(
        List.of(3L, 1L, DType.FLOAT64), List.of(table.rows(), table.columns(), table.dtype()));
    Tensor ids = scope.own(Tensor.of(new long[] {0, 2, 1}, 3));
    Tensor offsets = scope.own(Tensor.of(new long[] {0, 2}, 2));
    Tensor bags = table.lookupBagsAsync(scope, ids, offsets, Keyword.of("mode", "mean")).join();
    assertArrayEquals(new double[] {2.5, 2}, bags.toDoubleArray(), 0);
  }

  @Test
  public void pipelinesRunJavaHandlers() {
    Tensor weight = scope.own(Tensor.of(new float[] {3}, 1)).requireGrad();
    group.get(0).register("scale", r -> Ops.mul(r, r.tensor(0), weight));
    Pipeline pipeline =
        new Pipeline(
            List.of(new Pipeline.Stage("b", "aten::relu"), new Pipeline.Stage("a", "scale")), 2);
    Tensor x = scope.own(Tensor.of(new float[] {1, -1, 5}, 3));
    assertArrayEquals(new float[] {3, 0, 15}, pipeline.forward(scope, x).toFloatArray(), 0);
    try (Pass pass = scope.beginPass()) {
      assertEquals(
          6,
          pipeline.train(pass, List.of(x), new Pipeline.Stage("c", "aten::mean"), List.of()),
          1e-6);
      assertEquals(2, pass.gradient(weight).orElseThrow().item(), 1e-6);
      pass.setGradient(weight, null);
      assertTrue(pass.gradient(weight).isEmpty());
    }
  }

  @Test
  public void replicasStayAlike() {
    group.each(
        worker -> {
          int rank = worker.info().rank();
          try (Scope own = worker.newScope()) {
            Tensor weight = own.own(Tensor.of(new float[] {rank + 1}, 1)).requireGrad();
            try (DataParallel replicas =
                    new DataParallel(own, List.of(weight), Keyword.of("bucket_bytes", 1));
                DistOptimizer optimizer =
                    new DistOptimizer(own, OptimizerSpec.sgd(1), List.of(own.share(weight)));
                Pass pass = own.beginPass()) {
              assertEquals(rank == 0, replicas.isFirst());
              final Tensor loss = Ops.sum(pass, Ops.mul(pass, weight, 3 * rank));
              Tensor first = Ops.sum(pass, weight);
              if (rank == 1) {
                first.close();
              }
              try (Pass failing = own.beginPass()) {
                assertFails(
                    rank == 1 ? Code.INVALID_ARGUMENT : Code.CANCELLED,
                    "closed",
                    () -> replicas.backward(failing, first));
              }
              Thread.currentThread().interrupt();
              replicas.backward(pass, loss);
              assertTrue(Thread.interrupted());
              assertEquals(3, replicas.clipGradNorm(pass, optimizer, 10), 0);
              replicas.step(pass, optimizer);
              assertEquals(-2, weight.item(), 0);
            }
          }
        });
  }

  private Map<String, Tensor> reference(String part) {
    return Safetensors.load(scope, MODELS.resolve("dlrm." + part + ".safetensors"));
  }

  private static void assertClose(Tensor wanted, Tensor got) {
    assertArrayEquals(wanted.shape(), got.shape());
    assertArrayEquals(wanted.toFloatArray(), got.toFloatArray(), 1e-6f);
  }
}
