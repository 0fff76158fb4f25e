package org.tensorweft;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * How a backward runs. In a {@link Pass} it takes only {@link #withRetainGraph}. Immutable: each
 * {@code with} method returns a copy.
 */
public final class BackwardOptions {
  private final List<Tensor> rootGradients;
  private final boolean retainGraph;
  private final boolean createGraph;

  private BackwardOptions(List<Tensor> rootGradients, boolean retainGraph, boolean createGraph) {
    this.rootGradients = List.copyOf(rootGradients);
    this.retainGraph = retainGraph;
    this.createGraph = createGraph;
  }

  /** Returns the options of a backward from scalars that frees their history. */
  public static BackwardOptions defaults() {
    return new BackwardOptions(List.of(), false, false);
  }

  /** Sets one for each root, of its shape and dtype. Without them the roots must be scalars. */
  public BackwardOptions withRootGradients(List<Tensor> rootGradients) {
    return new BackwardOptions(rootGradients, retainGraph, createGraph);
  }

  /** Sets whether it keeps the history for another backward. */
  public BackwardOptions withRetainGraph(boolean retainGraph) {
    return new BackwardOptions(rootGradients, retainGraph, createGraph);
  }

  /**
   * Sets whether it records itself, so that its results can be differentiated. That retains the
   * graph. A leaf and its gradient then keep each other until the gradient is cleared.
   */
  public BackwardOptions withCreateGraph(boolean createGraph) {
    return new BackwardOptions(rootGradients, retainGraph, createGraph);
  }

  /** Returns the gradients of the roots, which it only borrows. */
  public List<Tensor> rootGradients() {
    return rootGradients;
  }

  /** Returns whether it keeps the history. */
  public boolean retainGraph() {
    return retainGraph;
  }

  /** Returns whether it records itself. */
  public boolean createGraph() {
    return createGraph;
  }

  Object[] after(Object... leading) {
    List<Object> arguments = new ArrayList<>(Arrays.asList(leading));
    arguments.addAll(List.of(retainGraph, rootGradients, createGraph));
    return arguments.toArray();
  }
}
