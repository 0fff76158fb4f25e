package digits;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.tensorweft.Ops;
import org.tensorweft.Scope;
import org.tensorweft.Tensor;
import org.tensorweft.WorkerInfo;

/** Trains with the first layer on this worker and the rest on the server, and says how it goes. */
final class Trainer {
  private static final long BATCH_SIZE = 64;
  private static final long TRAINING_PERCENT = 82;

  private final Scope scope;
  private final Flags flags;
  private final Tensor images;
  private final Tensor labels;
  private final long rows;
  /** The rows before this are for training, in whole batches if there are enough. */
  private final long split;

  private final StepTimes times = new StepTimes();

  Trainer(Scope scope, Flags flags) {
    this.scope = scope;
    this.flags = flags;
    Dataset dataset = Dataset.read(flags.data);
    rows = dataset.labels().length;
    if (rows < 2) {
      throw new Failure("%s needs an image to train on and one to test on", flags.data);
    }
    images = scope.own(Tensor.of(dataset.pixels(), rows, Dataset.PIXELS));
    labels = scope.own(Tensor.of(dataset.labels(), rows));
    long share = rows * TRAINING_PERCENT / 100;
    split = share > BATCH_SIZE ? share - share % BATCH_SIZE : share;
  }

  void run(WorkerInfo server) {
    try (SplitModel model =
            new SplitModel(scope, server, Weights.read(scope, flags.init), flags.optimizer());
        Writer losses = openLosses()) {
      print(
          "training on %d images with %s: fc1 on %s, fc2 and fc3 on %s",
          split, flags.optimizer().algorithm(), scope.info().name(), server.name());
      for (int done = 0; done < flags.epochs; done++) {
        print("epoch %d/%d: loss %.4f", done + 1, flags.epochs, trainEpoch(model, losses));
      }
      long tested = rows - split;
      long correct =
          model.countCorrect(
              scope, Ops.slice(scope, images, 0, split), Ops.slice(scope, labels, 0, split));
      print("test accuracy: %.1f%% (%d of %d)", 100.0 * correct / tested, correct, tested);
      print("transport: %s", scope.transportTo(server));
      print("step time: %d us (median of %d)", times.median(), times.count());
    } catch (IOException e) {
      throw new Failure("cannot write %s: %s", flags.losses, Failure.causeOf(e));
    }
  }

  /** Returns the mean loss. */
  private double trainEpoch(SplitModel model, Writer losses) throws IOException {
    double total = 0;
    for (long first = 0; first < split; first += BATCH_SIZE) {
      long end = Math.min(first + BATCH_SIZE, split);
      try (Scope batch = scope.newScope()) {
        Tensor x = Ops.slice(batch, images, 0, first, end);
        Tensor y = Ops.slice(batch, labels, 0, first, end);
        long start = System.nanoTime();
        double loss = model.step(batch, x, y);
        times.add((System.nanoTime() - start) / 1000);
        if (flags.losses != null) {
          losses.write(String.format(Locale.ROOT, "%.9g\n", loss));
        }
        if (!Double.isFinite(loss)) {
          throw new Failure(
              "the loss is %s at step %d; try a lower --lr",
              Weights.nonFinite(loss), times.count());
        }
        total += loss * (end - first);
      }
    }
    losses.flush();
    return total / split;
  }

  private Writer openLosses() throws IOException {
    if (flags.losses == null) {
      return Writer.nullWriter();
    }
    for (Path input : List.of(flags.data, flags.init)) {
      if (Files.exists(flags.losses) && Files.isSameFile(flags.losses, input)) {
        throw new Failure("--losses would overwrite the input %s", input);
      }
    }
    return Files.newBufferedWriter(flags.losses);
  }

  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
    if (System.out.checkError()) {
      throw new Failure("the standard output is closed");
    }
  }
}
