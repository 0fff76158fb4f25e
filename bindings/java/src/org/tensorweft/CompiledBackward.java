package org.tensorweft;

import java.util.List;

/** A backward within this process that replays its plan for a graph of a structure it has seen. */
public final class CompiledBackward implements AutoCloseable {
  private static final RemoteFn<Void> RUN = RemoteFn.of("weft::run_compiled_backward", Void.class);

  private final Resource plans = (Resource) Context.LOCAL.invoke("weft::compiled_backward");

  /** Starts with no plans. */
  public CompiledBackward() {}

  /** Adds the gradients of {@code loss} to the leaves' own. */
  public void run(Context context, Tensor loss) {
    run(context, List.of(loss), BackwardOptions.defaults());
  }

  /** Runs from several roots, as {@code options} say. */
  public void run(Context context, List<Tensor> roots, BackwardOptions options) {
    context.await(RUN, options.after(plans, List.copyOf(roots)));
  }

  /** Frees its plans. */
  @Override
  public void close() {
    plans.close();
  }
}
