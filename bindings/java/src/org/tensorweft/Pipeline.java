package org.tensorweft;

import java.util.List;
import java.util.Objects;

/**
 * Runs a batch through stages on workers that {@linkplain Worker#hostStages host them}, as
 * micro-batches of which several are under way at once. Each stage fetches its input from the one
 * before. It holds nothing that needs closing.
 */
public final class Pipeline {
  private static final RemoteFn<Tensor> FORWARD =
      RemoteFn.of("weft::pipeline_forward", Tensor.class);
  private static final RemoteFn<Double> TRAIN = RemoteFn.of("weft::pipeline_train", Double.class);

  private final List<Stage> stages;
  private final int microBatches;

  /**
   * What takes the result of the stage before it, with a tuple as several arguments.
   *
   * @param where a worker's name, or an {@link RRef} or a {@link RemoteModel}
   * @param function of that worker, or a method of that value
   */
  public record Stage(Object where, String function) {
    /** Refuses nulls. */
    public Stage {
      where = Context.plain(where);
      Objects.requireNonNull(function, "function");
    }

    /** Returns the stage that is the method "forward" of a model. */
    public static Stage of(RemoteModel model) {
      return new Stage(model, "forward");
    }

    Tuple pair() {
      return Tuple.of(where, function);
    }
  }

  /**
   * Describes a pipeline.
   *
   * @param stages in order
   * @param microBatches how many parts a batch is cut into, along its tensors' first dimension
   */
  public Pipeline(List<Stage> stages, int microBatches) {
    this.stages = List.copyOf(stages);
    this.microBatches = microBatches;
  }

  /** Returns the stages in order. */
  public List<Stage> stages() {
    return stages;
  }

  /** Returns how many parts a batch is cut into. */
  public int microBatches() {
    return microBatches;
  }

  /** Returns what the last stage gives, which must be one tensor, joined again. */
  public Tensor forward(Context context, Tensor... inputs) {
    return context.await(FORWARD, pairs(), microBatches, inputs);
  }

  /**
   * Adds the gradients of the whole batch to {@code pass}, and returns its loss. {@code loss} takes
   * what the last stage gave and then the targets, and gives their mean over the micro-batch. No
   * more micro-batches are under way than there are stages. After a failure or an interrupt the
   * pass must not be stepped.
   */
  public double train(Context pass, List<Tensor> inputs, Stage loss, List<Tensor> targets) {
    return pass.await(TRAIN, pairs(), microBatches, inputs, loss.pair(), targets);
  }

  private List<Tuple> pairs() {
    return stages.stream().map(Stage::pair).toList();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Pipeline that
        && Objects.equals(stages, that.stages)
        && microBatches == that.microBatches;
  }

  @Override
  public int hashCode() {
    return Objects.hash(stages, microBatches);
  }

  @Override
  public String toString() {
    return "Pipeline[stages=%s, microBatches=%s]".formatted(stages, microBatches);
  }
}
