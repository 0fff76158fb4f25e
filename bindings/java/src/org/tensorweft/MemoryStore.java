package org.tensorweft;

/**
 * Where the workers of this process can meet without a port. See {@link WorkerOptions#withStore}.
 * The workers that have it keep it once it is closed.
 */
public final class MemoryStore extends Resource {
  /** Makes an empty store. */
  public MemoryStore() {
    super("store", create());
  }

  private static long create() {
    byte[] function = RemoteFn.untyped("weft::memory_store").utf8;
    return Errors.check(Abi.weft_invoke(0, function, new long[0], 0, 0));
  }
}
