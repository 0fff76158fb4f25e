package org.tensorweft;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Updates parameters wherever they live, through one optimizer on each of their owners. */
public final class DistOptimizer implements AutoCloseable {
  private static final RemoteFn<Resource> CREATE =
      RemoteFn.of("weft::dist_optimizer", Resource.class);
  private static final RemoteFn<Void> STEP = RemoteFn.of("weft::dist_step", Void.class);

  private final Resource state;

  /** Waits until every owner has made its optimizer. No scope owns the result. */
  public DistOptimizer(Context context, OptimizerSpec spec, List<RRef> parameters) {
    state =
        Context.LOCAL.own(
            context.await(CREATE, spec.algorithm(), spec.options(), List.copyOf(parameters)));
  }

  /** Applies the gradients of the pass that {@code pass} is in, and waits for every owner. */
  public void step(Context pass) {
    pass.await(STEP, state);
  }

  /** Starts a {@link #step}. */
  public CompletableFuture<Void> stepAsync(Context pass) {
    return pass.start(STEP, state);
  }

  /** Frees its state on every owner. */
  @Override
  public void close() {
    state.close();
  }
}
