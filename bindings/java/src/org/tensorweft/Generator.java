package org.tensorweft;

/** A seeded source of random numbers, for {@link Context#withGenerator}. Threads may share one. */
public final class Generator implements AutoCloseable {
  final Resource state;

  /** Makes one whose numbers follow from {@code seed}. It is yours to close. */
  public Generator(long seed) {
    state = Context.LOCAL.invoke(RemoteFn.of("weft::generator", Resource.class), seed);
  }

  /** Goes on as {@code other} would from here. */
  public void copyStateFrom(Generator other) {
    Context.LOCAL.invoke("weft::generator_copy_state_from", state, other.state);
  }

  @Override
  public void close() {
    state.close();
  }
}
