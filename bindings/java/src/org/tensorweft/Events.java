package org.tensorweft;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongBinaryOperator;
import java.util.function.LongConsumer;

/**
 * Hears of futures that complete and of loans that end. Its thread runs only while something is
 * expected, so an idle binding does not keep its class loader alive.
 */
final class Events {
  // The fields of what weft_queue_next gives.
  static final int KIND = 0;
  static final int TAG = 1;
  static final int REQUEST = 2;
  static final int PAYLOAD = 3;
  static final int FIELDS = 4;

  private static final long LINGER_MILLIS = 200;
  private static final Object LOCK = new Object();
  private static final Map<Long, LongConsumer> LISTENERS = new HashMap<>();
  private static long queue;
  private static long lastTag;

  private Events() {}

  /**
   * Calls {@code subscribe} with a queue and a tag, and returns or throws its outcome. If that
   * succeeds, {@code listener} later gets the event's payload. It must not wait.
   */
  static long expect(LongConsumer listener, LongBinaryOperator subscribe) {
    synchronized (LOCK) {
      if (queue == 0) {
        open();
      }
      LOCK.notifyAll();
      long outcome = Errors.check(subscribe.applyAsLong(queue, ++lastTag));
      LISTENERS.put(lastTag, listener);
      return outcome;
    }
  }

  /** Returns the listener that a host object was made with. */
  static LongConsumer listenerOf(long object) {
    synchronized (LOCK) {
      long[] tag = new long[1];
      Errors.check(Abi.weft_host_object_get(object, queue, tag));
      return LISTENERS.get(tag[0]);
    }
  }

  static long handlesBesidesOwn() {
    synchronized (LOCK) {
      return Abi.weft_live_handles() - (queue != 0 ? 1 : 0);
    }
  }

  private static void open() {
    long opened = Errors.check(Abi.weft_queue_new(0));
    try {
      Threads.daemon("weft-events", () -> deliver(opened)).start();
      queue = opened;
    } finally {
      if (queue == 0) {
        Handles.free(opened);
      }
    }
  }

  private static void deliver(long from) {
    long[] event = new long[FIELDS];
    while (awaitListener()) {
      Errors.check(Abi.weft_queue_next(from, event));
      LongConsumer listener;
      synchronized (LOCK) {
        listener = LISTENERS.remove(event[TAG]);
      }
      Threads.runAndSurvive(() -> listener.accept(event[PAYLOAD]));
    }
  }

  /** Returns false, having freed the queue, if nobody comes. */
  private static boolean awaitListener() {
    synchronized (LOCK) {
      if (LISTENERS.isEmpty()) {
        try {
          LOCK.wait(LINGER_MILLIS);
        } catch (InterruptedException expected) {
          // It only cuts the lingering short.
        }
      }
      if (LISTENERS.isEmpty()) {
        Handles.free(queue);
        queue = 0;
      }
      return queue != 0;
    }
  }
}
