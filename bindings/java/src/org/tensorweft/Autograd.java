package org.tensorweft;

import java.util.List;
import java.util.Objects;

/**
 * Gradients beyond {@link Context#backward}. A rule or a hook is the name of a function that the
 * context's worker has registered.
 */
public final class Autograd {
  private static final RemoteFn<List<Tensor>> GRADIENTS =
      RemoteFn.listOf("weft::gradients", Tensor.class);
  private static final RemoteFn<List<Tensor>> WITH_GRADIENT =
      RemoteFn.listOf("weft::with_gradient", Tensor.class);

  private Autograd() {}

  /**
   * Returns the gradient of the scalar {@code root} for each of {@code inputs}, in this process,
   * and stores none. One that the root does not depend on is null.
   */
  public static List<Tensor> gradients(Context context, Tensor root, List<Tensor> inputs) {
    return gradients(context, List.of(root), inputs, BackwardOptions.defaults());
  }

  /** Returns the gradients of several roots, as {@code options} say. */
  public static List<Tensor> gradients(
      Context context, List<Tensor> roots, List<Tensor> inputs, BackwardOptions options) {
    return context.await(GRADIENTS, options.after(List.copyOf(roots), List.copyOf(inputs)));
  }

  /**
   * Makes an operator of your own differentiable: returns {@code outputs} as results of {@code
   * inputs}. A backward calls {@code rule} with the list of the outputs' gradients and the list
   * {@code saved}, and it returns a list with a gradient, or null, for each input.
   */
  public static List<Tensor> withGradient(
      Context context, String rule, List<Tensor> inputs, List<Tensor> outputs, List<Tensor> saved) {
    return context.invoke(
        WITH_GRADIENT, rule, List.copyOf(inputs), List.copyOf(outputs), List.copyOf(saved));
  }

  /**
   * Has each backward call {@code function} with a copy of the gradient of {@code tensor}. It
   * returns a replacement, or null. The hook stays until the result is closed.
   */
  public static Hook addGradientHook(Context context, Tensor tensor, String function) {
    return addHook(context, "weft::add_gradient_hook", tensor, function);
  }

  /** Likewise calls {@code function} with {@code leaf} whenever a gradient has been stored. */
  public static Hook addPostAccumulationHook(Context context, Tensor leaf, String function) {
    return addHook(context, "weft::add_post_accumulation_hook", leaf, function);
  }

  /** Likewise calls {@code function} last, in each backward that reaches {@code leaf}. */
  public static Hook addPostHook(Context context, Tensor leaf, String function) {
    return addHook(context, "weft::add_post_hook", leaf, function);
  }

  /** Makes {@code leaf} stop needing gradients. */
  public static void freeze(Tensor leaf) {
    Context.LOCAL.invoke("weft::freeze", Objects.requireNonNull(leaf));
  }

  /**
   * Scales the parameters' own gradients so that their joint norm is at most {@code maxNorm}, and
   * returns the norm that they had.
   */
  public static double clipGradNorm(List<Tensor> parameters, double maxNorm) {
    return (Double) Context.LOCAL.invoke("weft::clip_grad_norm", List.copyOf(parameters), maxNorm);
  }

  private static Hook addHook(Context context, String adder, Tensor tensor, String function) {
    Resource added = context.invoke(RemoteFn.of(adder, Resource.class), tensor, function);
    return new Hook(Context.LOCAL.own(added));
  }

  /** A hook that has been added. No scope owns it, and forgetting it leaves it in place. */
  public static final class Hook implements AutoCloseable {
    private final Resource added;

    private Hook(Resource added) {
      this.added = added;
    }

    /** Removes the hook. */
    @Override
    public synchronized void close() {
      if (!added.isClosed()) {
        Context.LOCAL.invoke("weft::remove_hook", added);
        added.close();
      }
    }
  }
}
