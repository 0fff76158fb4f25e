package org.tensorweft;

import java.nio.ByteBuffer;

/**
 * Buffers over tensors' own elements. Each keeps its elements for as long as it is reachable, since
 * Java cannot take a buffer back. The collector does not see that memory, so, as the JDK does for
 * its direct buffers, this asks for a collection whenever much more has been mapped.
 */
final class Mappings {
  private static final long ALLOWANCE = Math.min(Runtime.getRuntime().maxMemory(), 1L << 30);

  private static long mapped;
  private static long collectAt = ALLOWANCE;

  private Mappings() {}

  static ByteBuffer map(long tensor) {
    ByteBuffer[] buffer = new ByteBuffer[1];
    long mapping = Errors.check(Abi.weft_tensor_map(tensor, 0, buffer));
    long bytes = buffer[0].capacity();
    Resource.CLEANER.register(
        buffer[0],
        () -> {
          Handles.free(mapping);
          account(-bytes);
        });
    if (account(bytes)) {
      System.gc();
    }
    return buffer[0];
  }

  /** Makes a backward that needs the old elements fail, rather than use the new. */
  static void announceWrite(long tensor) {
    Handles.free(Errors.check(Abi.weft_tensor_map(tensor, 1, new ByteBuffer[1])));
  }

  /** Returns whether a collection is due. */
  private static synchronized boolean account(long change) {
    mapped += change;
    boolean due = mapped > collectAt;
    collectAt = due ? mapped + ALLOWANCE : Math.min(collectAt, mapped + ALLOWANCE);
    return due;
  }
}
