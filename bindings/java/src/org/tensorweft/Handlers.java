package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * A worker's handlers, and the threads that run them.
 *
 * <p>Each thread takes a request from the native queue and serves it itself. Two are kept free
 * while the others are busy, since one of those may be doing native work, up to a limit that leaves
 * out those waiting for calls of their own. So nested calls cannot use the threads up, and a flood
 * of requests cannot multiply them.
 */
final class Handlers {
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Resource worker;
  private final int limit;
  /** By tag. */
  private final List<Handler> handlers = new ArrayList<>();

  private final Set<ServingThread> threads = new HashSet<>();
  private Resource queue;
  private int idle;
  private int waiting;
  private boolean started;
  private boolean stopped;

  Handlers(Resource worker, int limit) {
    this.worker = worker;
    this.limit = Math.max(limit, 2);
  }

  synchronized void add(String schema, Handler handler) {
    if (stopped) {
      throw new WeftException(Code.FAILED_PRECONDITION, "the worker has stopped");
    }
    if (queue == null) {
      queue = new Resource("queue", Errors.check(Abi.weft_queue_new(worker.handle())));
    }
    byte[] text = schema.getBytes(UTF_8);
    Errors.check(Abi.weft_worker_register(worker.handle(), text, queue.handle(), handlers.size()));
    handlers.add(handler);
    keepTwoFree();
  }

  /** Only a thread that comes to the queue after the worker's start reads the network itself. */
  synchronized void start() {
    started = true;
    keepTwoFree();
  }

  /** Interrupts the handlers that are running, and gives them a while to return. */
  void stop() {
    List<ServingThread> others;
    synchronized (this) {
      if (stopped) {
        return;
      }
      stopped = true;
      handlers.clear();
      others = threads.stream().filter(thread -> thread != Thread.currentThread()).toList();
    }
    if (queue != null) {
      queue.close();
    }
    others.forEach(Thread::interrupt);
    long deadline = System.nanoTime() + GRACE_NANOS;
    try {
      for (Thread thread : others) {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Says whether the calling thread, if it runs a handler, waits for a call. That lasts until the
   * handler returns at most. Returns what was said before.
   */
  static boolean setWaiting(boolean waits) {
    Thread current = Thread.currentThread();
    return current instanceof ServingThread && ((ServingThread) current).setWaiting(waits);
  }

  synchronized boolean includesThisThread() {
    return threads.contains(Thread.currentThread());
  }

  private void keepTwoFree() {
    while (idle < 2 && threads.size() - waiting < limit && started && !stopped && queue != null) {
      ServingThread thread = Threads.configure(new ServingThread(queue.handle()));
      try {
        thread.start();
      } catch (OutOfMemoryError noMoreThreads) {
        if (threads.isEmpty()) {
          throw noMoreThreads;
        }
        return;
      }
      threads.add(thread);
      idle++;
    }
  }

  /** Returns null once the worker has stopped. */
  private synchronized Handler begin(long tag) {
    idle--;
    keepTwoFree();
    return stopped ? null : handlers.get((int) tag);
  }

  /** Returns whether the thread is still needed. */
  private synchronized boolean end(ServingThread thread) {
    if (thread.waits) {
      thread.waits = false;
      waiting--;
    }
    if (stopped || threads.size() - waiting > limit) {
      threads.remove(thread);
      return false;
    }
    idle++;
    return true;
  }

  private final class ServingThread extends Thread {
    private final long source;
    private boolean waits;

    ServingThread(long source) {
      super(null, null, "weft-handler", 0, /* inheritThreadLocals= */ false);
      this.source = source;
    }

    boolean setWaiting(boolean now) {
      boolean before = waits;
      if (now != before) {
        synchronized (Handlers.this) {
          waits = now;
          waiting += now ? 1 : -1;
          keepTwoFree();
        }
      }
      return before;
    }

    @Override
    public void run() {
      long[] event = new long[Events.FIELDS];
      Runnable serveEvent = () -> serve(event);
      do {
        // An interrupt that one handler leaves behind is not meant for the next.
        Thread.interrupted();
        long error = Abi.weft_queue_next(source, event);
        Handles.discardError(error);
        if (error != 0 || event[Events.KIND] != Abi.WEFT_EVENT_REQUEST) {
          return;
        }
        Threads.runAndSurvive(serveEvent);
      } while (end(this));
    }

    private void serve(long[] event) {
      Handler handler = begin(event[Events.TAG]);
      Request request = new Request(event[Events.REQUEST], event[Events.PAYLOAD]);
      if (handler == null) {
        request.finish();
        return;
      }
      setContextClassLoader(handler.getClass().getClassLoader());
      request.serve(handler);
    }
  }
}
