package org.tensorweft;

import java.util.Arrays;

/** The handles that one native call needs for a moment, to be freed together. Not thread-safe. */
final class Handles implements AutoCloseable {
  private long[] held = new long[2];
  private int count;

  static int kindOf(long handle) {
    return (int) (handle >>> Abi.WEFT_KIND_SHIFT);
  }

  /** Never throws, since it is for cleaning up. */
  static void free(long handle) {
    discardError(handle != 0 ? Abi.weft_free(handle) : 0);
  }

  /** For a call whose failure leaves nothing to do. */
  static void discardError(long error) {
    if (error != 0) {
      Abi.weft_free(error);
    }
  }

  /** Holds and returns the outcome of a native function, or throws it if it is an error. */
  long hold(long outcome) {
    Errors.check(outcome);
    if (count == held.length) {
      held = Arrays.copyOf(held, 2 * count);
    }
    held[count++] = outcome;
    return outcome;
  }

  @Override
  public void close() {
    if (count == 1) {
      free(held[0]);
    } else if (count > 1) {
      discardError(Abi.weft_free_all(held));
    }
  }
}
