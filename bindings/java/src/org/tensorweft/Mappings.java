package org.tensorweft;

import java.nio.ByteBuffer;

/**
 * Buffers over tensors' own elements. Each keeps its elements for as long as it is reachable, since
 * Java cannot take a buffer back. The collector does not see that memory, so, as the JDK does for
 * its direct buffers, this asks for a collection whenever tensors have grown much between maps.
 */
final class Mappings {
  private static final long ALLOWANCE = Math.min(Runtime.getRuntime().maxMemory(), 1L << 30);

  private static long allowance = ALLOWANCE;
  private static long collectAt = ALLOWANCE;

  private Mappings() {}

  static ByteBuffer map(long tensor) {
    ByteBuffer[] buffer = new ByteBuffer[1];
    long mapping = Errors.check(Abi.weft_tensor_map(tensor, 0, buffer));
    Resource.CLEANER.register(buffer[0], () -> Handles.free(mapping));
    if (isCollectionDue()) {
      System.gc();
    }
    return buffer[0];
  }

  /** Makes a backward that needs the old elements fail, rather than use the new. */
  static void announceWrite(long tensor) {
    Handles.free(Errors.check(Abi.weft_tensor_map(tensor, 1, new ByteBuffer[1])));
  }

  /** Leaves most of a limit as room, since mappings end some time after the collection. */
  static synchronized void fitLimit(long bytes) {
    allowance = bytes == 0 ? ALLOWANCE : Math.min(ALLOWANCE, bytes / 4);
  }

  /** It watches all tensors, since a mapping of a slice keeps the whole. */
  private static synchronized boolean isCollectionDue() {
    long used = Abi.weft_memory_used();
    boolean due = used > collectAt;
    collectAt = due ? used + allowance : Math.min(collectAt, used + allowance);
    return due;
  }
}
