package org.tensorweft;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.tensorweft.Checks.assertFails;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.After;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;
import org.junit.rules.TestRule;

/** Exported models, here and on other workers. tests/model/export.py shows what they compute. */
public final class ModelTest {
  private static final Path ARCHIVES =
      Path.of(System.getProperty("runfiles"), "tests/model/archives");

  @Rule public final TestRule rule = Checks.noHangOrLeak();
  @Rule public final TemporaryFolder folder = new TemporaryFolder();
  private final Scope scope = new Scope();

  /** Frees what the test made. */
  @After
  public void closeScope() {
    scope.close();
  }

  @Test
  public void takesKeywordsAndNestedValuesAndItsOwnSample() throws IOException {
    byte[] contents = Files.readAllBytes(archive("nested"));
    try (Model model = Model.parse(contents, ModelOptions.defaults().withVerify(false))) {
      assertEquals(List.of("forward"), model.methods());
      Tensor x = matrix(1, 1, 2);
      Map<String, Object> parts = Map.of("a", x, "rest", List.of(x, x));
      Keyword scale = Keyword.of("scale", scope.own(Tensor.of(new float[] {2})));
      Tuple result = model.call(scope, RemoteFn.of("forward", Tuple.class), x, parts, scale);
      assertElements(totalIn(result), 6, 16);
      assertEquals(Arrays.asList("fast", null), result.get(1));

      Object[] sample = model.sampleInputs(scope, "forward").orElseThrow();
      assertElements(totalIn((Tuple) model.call(scope, "forward", sample)), 30, 50, 74, 102);
      assertFails(
          Code.INVALID_ARGUMENT,
          "x.size()[1] is 3",
          () -> model.call(scope, "forward", matrix(1, 1, 2, 3), parts, scale));
      assertFails(
          Code.INVALID_ARGUMENT,
          "the result of forward: expected Tensor",
          () -> model.forward(scope, sample));
    }
  }

  @Test
  public void trainsSharesAndSavesItsWeights() {
    Path file = folder.getRoot().toPath().resolve("weights.safetensors");
    Tensor x = matrix(2, 1, 2, 3, 6, 5, 4);
    try (Model training = Model.load(archive("normed_train"));
        Model evaluation = Model.load(archive("normed_eval"));
        Model fresh = Model.load(archive("normed_eval"), ModelOptions.defaults().withMap(false));
        Optimizer optimizer = new Optimizer(OptimizerSpec.sgd(0.5), training.trainable(scope))) {
      evaluation.shareWeightsOf(training);
      assertFalse(training.forward(scope.withoutGrad(), x).requiresGrad());
      assertEquals(1, evaluation.buffers(scope).get("norm.num_batches_tracked").item(), 0);
      scope.backward(Ops.sum(scope, evaluation.forward(scope, x)));
      optimizer.step();
      assertElements(training.parameters(scope).get("norm.bias"), -1, -1, -1, -1);

      training.saveWeights(file);
      fresh.loadWeights(file);
      assertElements(fresh.forward(scope, x), evaluation.forward(scope, x).toFloatArray());
      Map<String, Tensor> part = Map.of("norm.bias", scope.own(Tensor.of(new float[4], 4)));
      assertFails(Code.INVALID_ARGUMENT, "they lack linear.bias", () -> fresh.setWeights(part));
      fresh.setWeights(part, false);
      assertElements(fresh.weights(scope).get("norm.bias"), 0, 0, 0, 0);
    }
  }

  @Test
  public void describesWhatItCannotRunAndRefusesWrongFiles() {
    MethodSummary nested = Model.inspect(archive("nested")).get("forward");
    assertTrue(nested.inputs().contains(new MethodSummary.Item("mode", "\"fast\"", true)));
    assertEquals(24, Model.inspect(archive("normed_eval")).get("forward").parameterElements());
    assertEquals(2, Model.inspect(archive("exotic")).get("forward").lacking().size());
    assertFails(Code.UNIMPLEMENTED, "special_airy_ai", () -> Model.load(archive("exotic")));
    assertFails(
        Code.INVALID_ARGUMENT, "TorchScript", () -> Model.load(ARCHIVES.resolve("torchscript.pt")));
  }

  @Test
  public void itsTensorsOutliveItAndThenAllIsFreed() {
    final long before = Tensorweft.memoryUsed();
    Model model = Model.load(archive("control"));
    Tensor weight = model.parameters(scope).get("weight");
    model.close();
    assertElements(weight, 2, 3);
    assertFails(Code.INVALID_ARGUMENT, "is closed", model::methods);
    weight.close();
    Checks.eventually("its memory is freed", () -> Tensorweft.memoryUsed() <= before);
  }

  // O8
  @Test
  public void isServedAndTrainedOnAnotherWorker() {
    Tensor x = matrix(2, 1, 2, 3, 6, 5, 4);
    try (Group group = new Group(2, WorkerOptions.defaults());
        Model local = Model.load(archive("normed_eval"));
        Model next = Model.load(archive("normed_eval"))) {
      Worker server = group.get(1);
      server.hostModels();
      assertEquals(List.of("net.forward(Tensor x) -> Tensor"), server.serveModel("net", local));
      server.register("use", r -> r.get(0, RemoteModel.class).forward(r, r.tensor(1)));
      group.each(Worker::start);
      try (Scope here = group.get(0).newScope()) {
        RemoteModel remote = RemoteModel.load(here, "b", archive("normed_eval"));
        try (DistOptimizer optimizer =
                new DistOptimizer(here, OptimizerSpec.sgd(0.5), remote.trainable(here));
            Pass pass = here.beginPass()) {
          pass.backward(Ops.sum(pass, remote.forwardAsync(pass, Keyword.of("x", x)).join()));
          optimizer.step(pass);
        }
        RRef bias = remote.parameters(here).get("norm.bias");
        assertElements(here.toHere(bias, Tensor.class), -1, -1, -1, -1);

        next.setWeights(remote.weights(here));
        local.replace(next);
        float[] trained = ((Tensor) here.call("b", "use", remote, x)).toFloatArray();
        assertElements((Tensor) here.call("b", "net.forward", x), trained);
        assertFails(
            Code.INVALID_ARGUMENT, "x.size()[1] is 1", () -> remote.forward(here, matrix(2, 1, 2)));
      }
      group.each(Worker::shutdown);
    }
  }

  @Test
  public void remoteOnesShareSetAndReplaceWeights() {
    try (Worker worker = Worker.join(WorkerOptions.defaults());
        Scope here = worker.newScope();
        Model counter = Model.load(archive("counter"))) {
      worker.hostModels();
      RemoteModel first = new RemoteModel(here.share(counter));
      RemoteModel second = RemoteModel.load(here, worker.info(), archive("counter"));
      second.shareWeightsOf(here, first);
      second.setWeights(here, Map.of("calls", here.own(Tensor.of(new long[] {7}))), true);
      assertEquals(7, counter.buffers(here).get("calls").item(), 0);
      first.replace(here, RemoteModel.load(here, 0, archive("counter")));
      assertEquals(0, counter.buffers(here).get("calls").item(), 0);
      assertEquals(Set.of("calls"), first.weights(here).keySet());
      assertFails(
          Code.INVALID_ARGUMENT,
          "tpu",
          () -> RemoteModel.load(here, 0, archive("counter"), "tpu").trainable(here));
    }
  }

  private static Path archive(String name) {
    return ARCHIVES.resolve(name + ".pt2");
  }

  private Tensor matrix(int rows, float... elements) {
    return scope.own(Tensor.of(elements, rows, elements.length / rows));
  }

  private static Tensor totalIn(Tuple result) {
    return (Tensor) ((Map<?, ?>) result.get(0)).get("total");
  }

  private static void assertElements(Tensor actual, float... expected) {
    assertArrayEquals(expected, actual.toFloatArray(), 1e-5f);
  }
}
