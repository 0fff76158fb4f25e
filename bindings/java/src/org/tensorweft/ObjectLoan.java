package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.LongConsumer;

/** Keeps a served object alive for one native value that stands for it. */
final class ObjectLoan implements LongConsumer {
  /** An object that is shared twice has two loans, and is released after both. */
  private static final Map<ServedObject, Integer> COUNTS = new IdentityHashMap<>();

  private final ServedObject object;

  private ObjectLoan(ServedObject object) {
    this.object = object;
  }

  static long lend(ServedObject object) {
    byte[] name = object.className().getBytes(UTF_8);
    synchronized (COUNTS) {
      long handle =
          Events.expect(
              new ObjectLoan(object), (queue, tag) -> Abi.weft_object_new(name, queue, tag));
      COUNTS.merge(object, 1, Integer::sum);
      return handle;
    }
  }

  static ServedObject find(long handle) {
    return ((ObjectLoan) Events.listenerOf(handle)).object;
  }

  @Override
  public void accept(long unused) {
    synchronized (COUNTS) {
      if (COUNTS.compute(object, (key, count) -> count > 1 ? count - 1 : null) != null) {
        return;
      }
    }
    Threads.CALLBACKS.execute(object::onRelease);
  }
}
