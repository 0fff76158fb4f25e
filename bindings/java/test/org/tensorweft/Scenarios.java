package org.tensorweft;

import static org.tensorweft.Checks.afterCollection;

import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import java.util.logging.Logger;

/** The programs that {@link ProcessTest} runs, each in a JVM of its own. */
final class Scenarios {
  private Scenarios() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "version" -> System.out.println(Tensorweft.version());
      case "return" -> startBusyGroup();
      case "exit" -> exitFromHandler();
      case "hook" -> shutDownInHook();
      case "forget" -> forget();
      case "loaders" -> useTwoLoaders();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  /** Leaves a handler running, a call pending, a buffer lent and calls streaming. */
  private static Group startBusyGroup() {
    Group group = new Group(2, WorkerOptions.defaults());
    final Semaphore progress = new Semaphore(0);
    group.get(1).register("stuck", r -> new CompletableFuture<>().join());
    group.get(1).register("echo", r -> r.tensor(0));
    group.each(Worker::start);
    group.get(0).callAsync("b", "stuck");
    Tensor lent = Tensor.wrap(ByteBuffer.allocateDirect(1 << 20), DType.FLOAT32, 512, 512);
    Group.startThread(
        () -> {
          while (true) {
            try (Scope scope = group.get(0).newScope()) {
              scope.call("b", "aten::mm", lent, scope.call("b", "echo", lent));
              progress.release();
            }
          }
        });
    progress.acquireUninterruptibly(3);
    return group;
  }

  private static void exitFromHandler() {
    Group group = startBusyGroup();
    Handler exit =
        r -> {
          System.exit(7);
          return null;
        };
    group.get(1).register("exit", exit);
    group.get(0).call("b", "exit");
  }

  private static void shutDownInHook() {
    Group group = new Group(2, WorkerOptions.defaults());
    group.get(1).register("greet", r -> "served in the hook");
    group.each(Worker::start);
    Runnable hook =
        () -> {
          System.out.println(group.get(0).callAsync("b", "greet").join());
          group.each(Worker::shutdown);
          group.close();
          System.out.println("shut down");
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook));
  }

  private static void forget() {
    Semaphore reports = new Semaphore(0);
    Logger log = Logger.getLogger("org.tensorweft");
    log.setFilter(
        entry -> {
          reports.release();
          return false;
        });
    Worker worker = Worker.join(WorkerOptions.defaults());
    for (int i = 0; i < 100; i++) {
      worker.beginPass().share(Ops.zeros(worker, 1 << 16));
    }
    worker = null;
    try (Worker server = Worker.join(WorkerOptions.defaults())) {
      Semaphore arrivals = new Semaphore(0);
      server.register(
          "never",
          r -> {
            arrivals.release();
            return new CompletableFuture<>();
          });
      server.callAsync(0, "never", 1);
      arrivals.acquireUninterruptibly();
    }
    afterCollection(
        "all is freed", () -> Tensorweft.liveHandles() == 0 && Tensorweft.memoryUsed() == 0);
    // One for each of the worker, the passes, the references, the tensors and the request.
    reports.acquireUninterruptibly(5);
    System.out.println("further reports in " + log.getName() + ": " + reports.availablePermits());
  }

  private static void useTwoLoaders() throws Exception {
    List<WeakReference<ClassLoader>> loaders = exchangeBetweenPlugins();
    afterCollection("the loaders go", () -> loaders.stream().allMatch(each -> each.get() == null));
    exchangeBetweenPlugins();
  }

  @SuppressWarnings("unchecked")
  private static List<WeakReference<ClassLoader>> exchangeBetweenPlugins() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
    Object tensor = null;
    for (int i = 0; i < 2; i++) {
      ClassLoader parent = ClassLoader.getPlatformClassLoader();
      ClassLoader loader = new URLClassLoader(path.toArray(URL[]::new), parent);
      loaders.add(new WeakReference<>(loader));
      Object plugin = loader.loadClass(Plugin.class.getName()).getConstructor().newInstance();
      Object foreign = tensor;
      tensor = ((UnaryOperator<Object>) plugin).apply(foreign);
      if (foreign != null) {
        ((AutoCloseable) foreign).close();
      }
    }
    ((AutoCloseable) tensor).close();
    return loaders;
  }

  /** Uses every kind of thread, tries a tensor from another loader, and returns one of its own. */
  public static final class Plugin implements UnaryOperator<Object> {
    @Override
    public Object apply(Object foreign) {
      try (Worker worker = Worker.join(WorkerOptions.defaults())) {
        ClassLoader own = Plugin.class.getClassLoader();
        CompletableFuture<Void> gate = new CompletableFuture<>();
        worker.register(
            "sees_own_loader",
            r -> {
              boolean sees = Thread.currentThread().getContextClassLoader() == own;
              return gate.thenApply(unused -> sees);
            });
        CompletableFuture<Object> answer = worker.callAsync(0, "sees_own_loader");
        gate.complete(null);
        System.out.println("own loader: " + answer.join());
        if (foreign != null) {
          Checks.assertFails(
              Code.INVALID_ARGUMENT, "another class loader", () -> worker.share(foreign));
        }
        return Tensor.wrap(ByteBuffer.allocateDirect(4), DType.INT32);
      }
    }
  }
}
