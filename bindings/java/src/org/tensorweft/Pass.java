package org.tensorweft;

/**
 * A scope in which tensors that need gradients stay linked to their history as they cross in calls.
 *
 * <pre>{@code
 * try (Pass pass = worker.beginPass()) {
 *   Tensor loss = Ops.mseLoss(pass, pass.call(head, FORWARD, x), y);
 *   pass.backward(loss);
 *   optimizer.step(pass);
 *   return loss.item();
 * }
 * }</pre>
 */
public final class Pass extends Scope {
  Pass(Resource base, Context enclosing) {
    super(base, "pass", enclosing);
  }

  /** Closes what it owns, and frees its history and gradients on every worker. */
  @Override
  public void close() {
    super.close();
    base.close();
  }
}
