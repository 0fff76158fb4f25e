package org.tensorweft;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.TimeUnit;

/** The binding's threads. They are daemons, and take nothing from the thread that starts them. */
final class Threads {
  private static final int MOST_CALLBACK_THREADS = 0x7fff;

  /** Runs users' callbacks. It grows while they wait for futures, and idle threads soon end. */
  static final Executor CALLBACKS =
      new ForkJoinPool(
          Math.max(4, Runtime.getRuntime().availableProcessors()),
          Threads::callbackThread,
          /* handler= */ null,
          /* asyncMode= */ true,
          /* corePoolSize= */ 0,
          MOST_CALLBACK_THREADS,
          /* minimumRunnable= */ 1,
          /* saturate= */ null,
          /* keepAliveTime= */ 500,
          TimeUnit.MILLISECONDS);

  private Threads() {}

  static Thread daemon(String name, Runnable body) {
    return configure(new Thread(null, body, name, 0, /* inheritThreadLocals= */ false));
  }

  static <T extends Thread> T configure(T thread) {
    thread.setDaemon(true);
    thread.setContextClassLoader(Threads.class.getClassLoader());
    return thread;
  }

  /** For a thread that others depend on: reports a failure as uncaught, but goes on. */
  static void runAndSurvive(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
    }
  }

  private static ForkJoinWorkerThread callbackThread(ForkJoinPool pool) {
    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
    thread.setName("weft-callback");
    return configure(thread);
  }
}
