package org.tensorweft;

/**
 * State that stays on its worker, behind an {@link RRef}.
 *
 * <p>Return one from a handler that is called with {@link Context#remote}, or pass it to {@link
 * Context#share}. Its methods are the functions registered as "Class.method", whose first argument
 * is the object. Several may run at once.
 */
public interface ServedObject {
  /** Returns the "Class" of its methods' names: by default, the simple name of its class. */
  default String className() {
    return getClass().getSimpleName();
  }

  /** Called, on another thread, once no worker refers to this. Close its tensors here. */
  default void onRelease() {}
}
