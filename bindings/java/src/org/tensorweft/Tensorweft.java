package org.tensorweft;

import java.util.Locale;
import java.util.OptionalInt;

/** What belongs to the process as a whole. */
public final class Tensorweft {
  /**
   * The system property that names a directory for the native libraries. If it holds the files from
   * the JAR's {@code native/} folder, they are loaded in place and nothing is written. Otherwise
   * they are unpacked there for a moment, instead of in {@code java.io.tmpdir}.
   */
  public static final String NATIVE_PATH_PROPERTY = "org.tensorweft.native.path";

  private Tensorweft() {}

  /** Returns the native library's version, such as "1.0.0". */
  public static String version() {
    return Abi.weft_version(new int[1]);
  }

  /**
   * Returns the rank that a launcher gave this process, if one started it. A program can choose its
   * role by that before it makes a worker.
   */
  public static OptionalInt launcherRank() {
    return Context.LOCAL.invoke("weft::launcher_rank") instanceof Long rank
        ? OptionalInt.of(rank.intValue())
        : OptionalInt.empty();
  }

  /** Returns the bytes that tensors take now, not counting buffers that they wrap. */
  public static long memoryUsed() {
    return Abi.weft_memory_used();
  }

  /**
   * Makes an allocation that would take {@link #memoryUsed} above {@code bytes} fail with {@link
   * Code#RESOURCE_EXHAUSTED}. 0 lifts the limit. Returns the limit that it replaces.
   */
  public static long setMemoryLimit(long bytes) {
    if (bytes < 0) {
      throw Errors.invalid("a memory limit cannot be %d bytes", bytes);
    }
    Mappings.fitLimit(bytes);
    return Abi.weft_memory_set_limit(bytes);
  }

  /**
   * Sends the native library's messages to {@code logger} instead of standard error; null restores
   * that. A daemon thread feeds it, and messages that it has not had by then go to standard error.
   * So pass null before the program exits, or its class loader is to go.
   */
  public static void setLogger(System.Logger logger) {
    Logs.sendTo(logger);
  }

  /** Returns the kernel engine of the whole process. */
  public static KernelEngine kernelEngine() {
    String name = (String) Context.LOCAL.invoke("weft::kernel_engine");
    return KernelEngine.valueOf(name.toUpperCase(Locale.ROOT));
  }

  /** Changes that. One that the build left out fails with {@link Code#UNIMPLEMENTED}. */
  public static void setKernelEngine(KernelEngine engine) {
    Context.LOCAL.invoke("weft::set_kernel_engine", engine.name().toLowerCase(Locale.ROOT));
  }

  /** Returns how many native objects the process holds, for finding leaks. */
  public static long liveHandles() {
    return Events.handlesBesidesOwn();
  }
}
