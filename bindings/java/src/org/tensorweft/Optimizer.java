package org.tensorweft;

import java.util.List;

/** Updates parameters of this process from the gradients of backwards outside any pass. */
public final class Optimizer implements AutoCloseable {
  private static final RemoteFn<Resource> CREATE = RemoteFn.of("weft::optimizer", Resource.class);
  private static final RemoteFn<Void> STEP = RemoteFn.of("weft::step", Void.class);

  private final Resource state;

  /** Takes distinct float32 or float64 tensors that have no history. */
  public Optimizer(OptimizerSpec spec, List<Tensor> parameters) {
    state = Context.LOCAL.invoke(CREATE, spec.algorithm(), spec.options(), List.copyOf(parameters));
  }

  /** Applies the parameters' own gradients, in place, and clears them. */
  public void step() {
    Context.LOCAL.invoke(STEP, state);
  }

  /** Frees its state. */
  @Override
  public void close() {
    state.close();
  }
}
