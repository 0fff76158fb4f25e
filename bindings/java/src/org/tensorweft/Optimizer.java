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

  /** What it remembers of one parameter, which is nothing until that has had a gradient. */
  public record State(long steps, List<Tensor> tensors) {}

  /** Returns a copy of the state of the parameter at that index. The context owns its tensors. */
  public State stateOf(Context context, int parameter) {
    Tuple parts = (Tuple) context.invoke("weft::optimizer_state_of", state, parameter);
    return new State(parts.get(0, long.class), Values.asList(parts.get(1), Tensor.class));
  }

  /** Replaces that state with a copy of another. */
  public void setState(int parameter, State next) {
    Context.LOCAL.invoke("weft::optimizer_set_state", state, parameter, next.steps, next.tensors);
  }

  /** Frees its state. */
  @Override
  public void close() {
    state.close();
  }
}
