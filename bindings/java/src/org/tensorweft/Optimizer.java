package org.tensorweft;

import java.util.List;

/** Updates parameters of this process from the gradients of backwards outside any pass. */
public final class Optimizer implements AutoCloseable {
  private static final RemoteFn<Resource> CREATE = RemoteFn.of("weft::optimizer", Resource.class);
  private static final RemoteFn<Void> STEP = RemoteFn.of("weft::step", Void.class);

  private final Resource state;

  /** Takes distinct floating-point tensors that have no history. */
  public Optimizer(OptimizerSpec spec, List<Tensor> parameters) {
    this(Context.LOCAL, spec, parameters);
  }

  /** Also finds an algorithm that the context's worker has registered. */
  public Optimizer(Context context, OptimizerSpec spec, List<Tensor> parameters) {
    state =
        Context.LOCAL.own(
            context.invoke(CREATE, spec.algorithm(), spec.options(), List.copyOf(parameters)));
  }

  /** Changes the learning rate of later steps. */
  public void setLearningRate(double lr) {
    Context.LOCAL.invoke("weft::set_learning_rate", state, lr);
  }

  /** Applies the parameters' own gradients, in place, and clears them. */
  public void step() {
    Context.LOCAL.await(STEP, state);
  }

  /** Frees its state. */
  @Override
  public void close() {
    state.close();
  }
}
