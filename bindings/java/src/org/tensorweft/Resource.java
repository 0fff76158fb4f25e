package org.tensorweft;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Something native that must be closed, by you or by the {@link Scope} that owns it.
 *
 * <p>Closing twice is harmless. Closing while another thread uses it is safe too: that use either
 * completes or throws. One that is forgotten is freed after garbage collection, with a warning in
 * the system log; do not rely on that, because the collector cannot see native memory.
 */
public class Resource implements AutoCloseable {
  static final Cleaner CLEANER = Cleaner.create();

  private final Release release;
  private final Cleaner.Cleanable cleanable;

  // Its place among a scope's resources, which that scope's lock guards.
  volatile Holdings holder;
  Resource older;
  Resource newer;

  Resource(String noun, long handle) {
    release = new Release(noun, handle);
    cleanable = CLEANER.register(this, release);
  }

  /** Returns whether this has been closed. */
  public final boolean isClosed() {
    return release.closed;
  }

  /** Gives this up. What it names goes with its last use. */
  @Override
  public void close() {
    release.closed = true;
    cleanable.clean();
    Holdings owner = holder;
    if (owner != null) {
      owner.remove(this);
    }
    Reference.reachabilityFence(this);
  }

  /** The caller keeps this object reachable until it has used the handle. */
  final long handle() {
    if (release.closed) {
      throw Errors.closed(release.noun);
    }
    return release.handle;
  }

  private static final class Release implements Runnable {
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    final String noun;
    final long handle;
    volatile boolean closed;

    Release(String noun, long handle) {
      this.noun = noun;
      this.handle = handle;
    }

    @Override
    public void run() {
      int kind = Handles.kindOf(handle);
      if (!closed && (kind == Abi.WEFT_KIND_WORKER || kind == Abi.WEFT_KIND_OBJECT)) {
        // A worker or a store waits for its threads, which the one cleaner must not.
        Threads.CALLBACKS.execute(() -> Handles.free(handle));
      } else {
        Handles.free(handle);
      }
      if (!closed && REPORTED.add(noun)) {
        System.getLogger(Resource.class.getPackageName())
            .log(
                System.Logger.Level.WARNING,
                "freed one {0} that was never closed; others will not be reported",
                noun);
      }
    }
  }
}
