package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.junit.After;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;

/** Operators, hooks and optimizers that are written in Java. */
public final class TrainingTest {
  @Rule public final TestRule rule = Checks.noHangOrLeak();
  private Worker worker;
  private Scope scope;
  private Tensor leaf;

  /** The operator "square" has the rule "square_gradient". */
  @Before
  public void start() {
    worker = new Worker(WorkerOptions.defaults().withThreads(2).withComputeThreads(1));
    worker.register(
        "square",
        r -> {
          List<Tensor> x = List.of(r.tensor(0));
          Tensor y = Ops.mul(r.withoutGrad(), x.get(0), x.get(0));
          return Autograd.withGradient(r, "square_gradient", x, List.of(y), x).get(0);
        });
    worker.register(
        "square_gradient",
        r -> {
          Tensor twice = Ops.mul(r, r.list(1, Tensor.class).get(0), 2);
          return List.of(Ops.mul(r, r.list(0, Tensor.class).get(0), twice));
        });
    worker.register("negate", r -> Ops.neg(r, r.tensor(0)));
    worker.register(
        "optimizer::sign",
        r -> {
          Tensor step = Ops.mul(r, Ops.sign(r, r.tensor(1)), r.map(3, Double.class).get("lr"));
          r.invoke("aten::sub_", r.tensor(0), step);
          return null;
        });
    worker.start();
    scope = worker.newScope();
    leaf = scope.own(Tensor.of(new float[] {3, -4}, 2)).requireGrad();
  }

  /** Frees what the test made. */
  @After
  public void stop() {
    scope.close();
    worker.close();
  }

  // A12, O7
  @Test
  public void anOperatorAndHookAndAlgorithmOfOurOwnTrainInOnePass() {
    OptimizerSpec sign = new OptimizerSpec("sign", Map.of("lr", 1.0));
    Autograd.Hook hook = Autograd.addGradientHook(scope, leaf, "negate");
    try (hook;
        DistOptimizer optimizer = new DistOptimizer(scope, sign, List.of(scope.share(leaf)));
        Pass pass = worker.beginPass()) {
      pass.backward(Ops.sum(pass, pass.call(0, RemoteFn.of("square", Tensor.class), leaf)));
      assertEquals(10, optimizer.clipGradNorm(pass, 5), 1e-6);
      assertArrayEquals(new float[] {-3, 4}, pass.gradient(leaf).get().toFloatArray(), 1e-5f);
      optimizer.setLearningRate(0.5);
      optimizer.step(pass);
    }
    assertArrayEquals(new float[] {3.5f, -4.5f}, leaf.toFloatArray(), 0);
  }

  @Test
  public void handlersThatRunBackwardsLeaveThreadsForTheirHooks() {
    worker.register(
        "train",
        r -> {
          r.backward(Ops.sum(r, leaf));
          return null;
        });
    Autograd.Hook hook = Autograd.addGradientHook(scope, leaf, "negate");
    CompletableFuture<?>[] calls = new CompletableFuture<?>[20];
    Arrays.setAll(calls, i -> scope.callAsync(0, "train"));
    CompletableFuture.allOf(calls).join();
    hook.close();
    scope.backward(Ops.sum(scope, leaf));
    assertArrayEquals(new float[] {-19, -19}, scope.gradient(leaf).get().toFloatArray(), 0);
  }

  @Test
  public void handlersCannotWaitForTheirOwnShutdown() {
    worker.register(
        "quit",
        r -> {
          worker.shutdown();
          return null;
        });
    Checks.assertFails(Code.FAILED_PRECONDITION, "cannot call it", () -> scope.call(0, "quit"));
  }

  // X34
  @Test
  public void lentBuffersAreReleasedAfterTheirLastUse() {
    CompletableFuture<Void> released = new CompletableFuture<>();
    ByteBuffer pooled = ByteBuffer.allocateDirect(8);
    Tensor loss;
    try (Tensor lent = Tensor.wrap(pooled, () -> released.complete(null), DType.FLOAT32, 2)) {
      loss = Ops.sum(scope, Ops.mul(scope, leaf, lent));
    }
    assertFalse(released.isDone());
    scope.backward(loss);
    released.join();
  }

  @Test
  public void gradientsHaveGradients() {
    Tensor cubes = Ops.sum(scope, Ops.pow(scope, leaf, 3));
    BackwardOptions recorded = BackwardOptions.defaults().withCreateGraph(true);
    Tensor slopes = Autograd.gradients(scope, List.of(cubes), List.of(leaf), recorded).get(0);
    Tensor curvature = Autograd.gradients(scope, Ops.sum(scope, slopes), List.of(leaf)).get(0);
    assertArrayEquals(new float[] {18, -24}, curvature.toFloatArray(), 0);
  }

  @Test
  public void localStepsAreCompiledClippedAndSaved() {
    try (CompiledBackward backward = new CompiledBackward();
        Optimizer optimizer = new Optimizer(OptimizerSpec.sgd(1), List.of(leaf))) {
      backward.run(scope, Ops.sum(scope, Ops.mul(scope, leaf, leaf)));
      assertEquals(10, Autograd.clipGradNorm(List.of(leaf), 5), 1e-6);
      optimizer.setLearningRate(2);
      optimizer.step();
    }
    Autograd.freeze(leaf);
    assertFalse(leaf.requiresGrad());
    byte[] file = Safetensors.serialize(Map.of("x", leaf), Map.of());
    float[] saved = Safetensors.parse(scope, file).get("x").toFloatArray();
    assertArrayEquals(new float[] {-3, 4}, saved, 1e-5f);
  }

  @Test
  public void anOptimizerGoesOnFromTheStateOfAnother() {
    OptimizerSpec spec = new OptimizerSpec("sgd", Map.of("lr", 1.0, "momentum", 0.5));
    try (Optimizer first = new Optimizer(spec, List.of(leaf));
        Optimizer second = new Optimizer(spec, List.of(leaf))) {
      scope.backward(Ops.sum(scope, leaf));
      first.step();
      second.setState(0, first.stateOf(scope, 0));
      scope.backward(Ops.sum(scope, leaf));
      second.step();
      assertEquals(2, second.stateOf(scope, 0).steps());
    }
    assertArrayEquals(new float[] {0.5f, -6.5f}, leaf.toFloatArray(), 0);
  }

  @Test
  public void passesListTheLeavesThatTheyReached() {
    try (Pass pass = worker.beginPass()) {
      assertEquals(List.of(), pass.leavesWithGradients());
      pass.backward(Ops.sum(pass, leaf));
      assertArrayEquals(leaf.toFloatArray(), pass.leavesWithGradients().get(0).toFloatArray(), 0);
    }
  }

  @Test
  public void anInputThatTheRootDoesNotDependOnHasNoGradient() {
    Tensor unused = Ops.ones(scope, 1).requireGrad();
    assertNull(Autograd.gradients(scope, Ops.sum(scope, leaf), List.of(leaf, unused)).get(1));
  }

  @Test
  public void everyLocalBackwardTakesItsOptions() {
    assertTakesOptions(
        (roots, options) -> Autograd.gradients(scope, roots, List.of(leaf), options).get(0));
    assertTakesOptions(storedBy(scope::backward));
    try (CompiledBackward compiled = new CompiledBackward()) {
      assertTakesOptions(storedBy((roots, options) -> compiled.run(scope, roots, options)));
    }
  }

  @Test
  public void passesRefuseTheOptionsOfLocalBackwards() {
    BackwardOptions recorded = BackwardOptions.defaults().withCreateGraph(true);
    try (Pass pass = worker.beginPass()) {
      List<Tensor> roots = List.of(Ops.sum(pass, leaf));
      Checks.assertFails(
          Code.INVALID_ARGUMENT, "create_graph", () -> pass.backward(roots, recorded));
    }
  }

  @Test
  public void hooksRunAfterTheGradientIsStored() {
    List<String> heard = new CopyOnWriteArrayList<>();
    for (String name : List.of("stored", "last")) {
      worker.register(
          name,
          r -> {
            heard.add(name + " " + Arrays.toString(r.tensor(0).toFloatArray()));
            return null;
          });
    }
    Autograd.Hook last = Autograd.addPostHook(scope, leaf, "last");
    Autograd.Hook stored = Autograd.addPostAccumulationHook(scope, leaf, "stored");
    try (last;
        stored) {
      scope.backward(Ops.sum(scope, leaf));
    }
    scope.backward(Ops.sum(scope, leaf));
    assertEquals(List.of("stored [3.0, -4.0]", "last [3.0, -4.0]"), heard);
  }

  @Test
  public void everyBuiltInAlgorithmHasItsFactory() {
    Map.of(
            "sgd", OptimizerSpec.sgd(1),
            "adagrad", OptimizerSpec.adagrad(1),
            "adam", OptimizerSpec.adam(1),
            "adamw", OptimizerSpec.adamw(1),
            "adamax", OptimizerSpec.adamax(1),
            "adadelta", OptimizerSpec.adadelta(1),
            "rmsprop", OptimizerSpec.rmsprop(1),
            "rprop", OptimizerSpec.rprop(1))
        .forEach(
            (name, spec) -> {
              assertEquals(name, spec.algorithm());
              Tensor x = Ops.ones(scope, 1).requireGrad();
              try (Optimizer optimizer = new Optimizer(spec, List.of(x))) {
                scope.backward(Ops.sum(scope, x));
                optimizer.step();
              }
              assertTrue(name, x.item() < 1);
            });
  }

  @Test
  public void sparseGradientsStaySparseAndCrossCalls() {
    Tensor table = Ops.ones(scope, 4, 1).requireGrad();
    Tensor ids = scope.own(Tensor.of(new long[] {2, 0, 2}, 3));
    scope.backward(Ops.sum(scope, Ops.embedding(scope, table, ids, -1, false, true)));
    Tensor gradient = scope.gradient(table).orElseThrow();
    try (Group group = new Group(2, WorkerOptions.defaults());
        Scope caller = group.get(0).newScope()) {
      group.get(1).register("echo", r -> r.tensor(0));
      group.each(Worker::start);
      for (Tensor each : List.of(gradient, (Tensor) caller.call("b", "echo", gradient))) {
        assertTrue(Ops.isSparse(scope, each));
        Tensor rows = Ops.indices(scope, Ops.coalesce(scope, each));
        assertArrayEquals(new long[] {0, 2}, rows.toLongArray());
        assertArrayEquals(new float[] {1, 0, 2, 0}, Ops.toDense(scope, each).toFloatArray(), 0);
      }
    }
  }

  private BiFunction<List<Tensor>, BackwardOptions, Tensor> storedBy(
      BiConsumer<List<Tensor>, BackwardOptions> backward) {
    return (roots, options) -> {
      backward.accept(roots, options);
      Tensor gradient = scope.gradient(leaf).orElseThrow();
      scope.setGradient(leaf, null);
      return gradient;
    };
  }

  private void assertTakesOptions(BiFunction<List<Tensor>, BackwardOptions, Tensor> gradientOf) {
    Tensor weights = scope.own(Tensor.of(new float[] {1, 10}, 2));
    List<Tensor> roots = List.of(Ops.mul(scope, leaf, leaf), Ops.neg(scope, leaf));
    BackwardOptions last = BackwardOptions.defaults().withRootGradients(List.of(weights, weights));
    for (BackwardOptions options :
        List.of(last.withRetainGraph(true), last.withCreateGraph(true), last)) {
      Tensor gradient = gradientOf.apply(roots, options);
      assertArrayEquals(new float[] {5, -90}, gradient.toFloatArray(), 0);
      assertEquals(options.createGraph(), gradient.requiresGrad());
    }
    Checks.assertFails(Code.FAILED_PRECONDITION, "", () -> gradientOf.apply(roots, last));
  }
}
