package org.tensorweft;

/**
 * A context that owns the tensors and references that are made through it, and closes them when it
 * is closed. {@link #keep} moves one out, and {@link #own} puts one in.
 *
 * <pre>{@code
 * try (Scope scope = new Scope()) {
 *   return scope.keep(Ops.relu(scope, Ops.linear(scope, x, weight, bias)));
 * }
 * }</pre>
 */
public sealed class Scope extends Context implements AutoCloseable permits Pass, Profile {
  /** Makes a scope for local arithmetic. One that can make calls comes from {@link #newScope}. */
  public Scope() {
    this(null, "scope", null);
  }

  Scope(Resource base, String noun, Context enclosing) {
    super(base, new Holdings(noun), enclosing);
  }

  /** Closes what it owns. A tensor or a reference that arrives later fails its future. */
  @Override
  public void close() {
    holdings.close();
  }
}
