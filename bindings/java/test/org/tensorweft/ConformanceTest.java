package org.tensorweft;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TestRule;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** The programs that every language runs. */
@RunWith(Parameterized.class)
public final class ConformanceTest {
  private static final Path PROGRAMS =
      Path.of(System.getProperty("runfiles"), "tests/conformance/programs");

  @Rule public final TestRule rule = Checks.noHangOrLeak();
  @Parameterized.Parameter public Path program;

  private final CountDownLatch released = new CountDownLatch(1);
  private final Semaphore begun = new Semaphore(0);
  private final Semaphore told = new Semaphore(0);

  /** Returns their file names. */
  @Parameterized.Parameters(name = "{0}")
  public static List<Path> programs() throws IOException {
    try (Stream<Path> files = Files.list(PROGRAMS)) {
      return files.map(Path::getFileName).sorted().toList();
    }
  }

  @Test
  public void runs() throws IOException {
    try (Group group = new Group(3, WorkerOptions.defaults())) {
      group.each(this::serve);
      group.each(Worker::start);
      try (Interpreter interpreter = new Interpreter(group)) {
        interpreter.run(Files.readAllLines(PROGRAMS.resolve(program)));
      }
      group.each(Worker::shutdown);
    }
  }

  private void serve(Worker worker) {
    worker.register("echo(Any value) -> Any", r -> r.get(0, Object.class));
    worker.register("pack", r -> new ArrayList<>(r.arguments()));
    worker.register(
        "scale(Tensor x, float by=2) -> Tensor",
        r -> Ops.mul(r, r.tensor(0), r.get(1, double.class)));
    worker.register(
        "fail(int code, str message) -> ()",
        r -> {
          throw new WeftException(Code.forNumber(r.get(0, int.class)), r.get(1, String.class));
        });
    worker.register("names() -> str[]", r -> List.of(r.info().name(), r.caller().name()));
    worker.register(
        "relay(str target, str function, Any value) -> Any",
        r -> r.call(r.get(0, String.class), r.get(1, String.class), r.get(2, Object.class)));
    worker.register(
        "fetch(RRef reference) -> Any", r -> r.toHere(r.get(0, RRef.class), Object.class));
    worker.register(
        "hold() -> ()",
        r -> {
          released.await();
          return null;
        });
    worker.register(
        "release() -> ()",
        r -> {
          released.countDown();
          return null;
        });
    worker.register(
        "linger",
        r -> {
          begun.release();
          return r.whenCancelled().thenRun(() -> giveUp(r));
        });
    worker.register("await_begun() -> ()", r -> take(begun));
    worker.register("await_told() -> ()", r -> take(told));
    worker.register("has_deadline", r -> r.timeLeft().isPresent());
    worker.register(
        "detach(str target, str function) -> Any",
        r -> r.detached().call(r.get(0, String.class), r.get(1, String.class)));
    worker.register(
        "Layer.reread(Layer self) -> Tensor[]",
        r -> {
          Tensor before = Ops.clone(r, Layer.of(r).weight);
          begun.release();
          released.await();
          return List.of(before, Ops.clone(r, Layer.of(r).weight));
        });
    worker.register(
        "make_layer(Tensor weight) -> Any",
        r -> new Layer(r.keep(Ops.clone(r.withoutGrad(), r.tensor(0))).requireGrad()));
    worker.register("Layer.forward(Layer self, Tensor x) -> Tensor", r -> Layer.of(r).forward(r));
    worker.register("Layer.calls(Layer self) -> int", r -> Layer.of(r).calls.get());
    worker.register("Layer.weight(Layer self) -> Tensor", r -> Layer.of(r).weight);
    worker.register(
        "Layer.gradient(Layer self) -> Tensor?", r -> r.gradient(Layer.of(r).weight).orElse(null));
  }

  private void giveUp(Request request) {
    if (request.isCancelled()) {
      told.release();
    }
    throw new WeftException(Code.CANCELLED, "told to stop");
  }

  private static Object take(Semaphore events) throws InterruptedException {
    events.acquire();
    return null;
  }

  private static final class Layer implements ServedObject {
    final Tensor weight;
    final AtomicInteger calls = new AtomicInteger();

    Layer(Tensor weight) {
      this.weight = weight;
    }

    static Layer of(Request request) {
      return request.get(0, Layer.class);
    }

    Tensor forward(Request request) {
      calls.incrementAndGet();
      return Ops.mul(request, request.tensor(1), weight);
    }

    @Override
    public void onRelease() {
      weight.close();
    }
  }
}
