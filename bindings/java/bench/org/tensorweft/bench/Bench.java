package org.tensorweft.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;
import org.tensorweft.DType;
import org.tensorweft.RemoteFn;
import org.tensorweft.StoreServer;
import org.tensorweft.Tensor;
import org.tensorweft.Worker;
import org.tensorweft.WorkerOptions;

/** Measures the binding between two JVMs. docs/java.md says what each figure is. */
public final class Bench {
  private static final String PEER = "peer";
  private static final RemoteFn<Tensor> NATIVE_ECHO = RemoteFn.of("aten::detach", Tensor.class);
  private static final RemoteFn<Tensor> JAVA_ECHO = RemoteFn.of("echo", Tensor.class);
  private static final int SMALL_BYTES = 64;
  private static final int LARGE_BYTES = 64 << 20;

  private Bench() {}

  /** Takes no arguments. The copy that it starts as the peer gets a transport and a port. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    if (arguments.length == 3 && arguments[0].equals(PEER)) {
      try (Worker peer = new Worker(options(1, arguments[1], Integer.parseInt(arguments[2])))) {
        peer.register(JAVA_ECHO.name(), request -> request.tensor(0));
        peer.start();
        peer.shutdown();
      }
    } else if (arguments.length > 0) {
      System.err.println("Usage: bench");
      System.exit(2);
    } else {
      for (String transport : List.of("shm", "tcp")) {
        Path weft = Path.of(System.getProperty("runfiles"), "tools/weft/weft");
        await(start(weft.toString(), "bench", "--only", "^weft." + transport + ".(small|64MiB)$"));
        measureCalls(transport);
      }
      measureCrossing();
    }
  }

  private static void measureCalls(String transport) throws IOException, InterruptedException {
    try (StoreServer store = new StoreServer("127.0.0.1", 0)) {
      Process peer = start(System.getProperty("launcher"), PEER, transport, "" + store.port());
      try (Worker worker = Worker.join(options(0, transport, store.port()))) {
        String prefix = "java." + transport + ".";
        print(prefix + "small", 1e6 * echo(worker, NATIVE_ECHO, SMALL_BYTES, 30_000), "us");
        print(prefix + "small_handler", 1e6 * echo(worker, JAVA_ECHO, SMALL_BYTES, 30_000), "us");
        double seconds = echo(worker, JAVA_ECHO, LARGE_BYTES, 11);
        print(prefix + "64MiB", 2e-9 * LARGE_BYTES / seconds, "GB/s");
        check(worker.transportTo(PEER).equals(transport), "the link uses another transport");
        worker.shutdown();
        await(peer);
      } finally {
        peer.destroy();
      }
    }
  }

  /** Returns the seconds for a call and the closing of its result, which is checked in between. */
  private static double echo(Worker worker, RemoteFn<Tensor> function, int bytes, int rounds) {
    ByteBuffer sent = directBuffer(bytes);
    ByteBuffer received = directBuffer(bytes);
    try (Tensor payload = Tensor.wrap(sent, DType.FLOAT32, bytes / Float.BYTES)) {
      return median(
          rounds,
          () -> {
            sent.putInt(0, sent.getInt(0) + 1);
            long nanos = -System.nanoTime();
            try (Tensor reply = worker.call(PEER, function, payload)) {
              nanos += System.nanoTime();
              reply.copyTo(received.clear());
              check(received.flip().equals(sent), "an echo differs from what was sent");
              nanos -= System.nanoTime();
            }
            return 1e-9 * (nanos + System.nanoTime());
          });
    }
  }

  private static void measureCrossing() {
    ByteBuffer buffer = directBuffer(LARGE_BYTES);
    DoubleSupplier round =
        () -> {
          long start = System.nanoTime();
          try (Tensor tensor = Tensor.wrap(buffer, DType.UINT8, LARGE_BYTES)) {
            ByteBuffer view = tensor.map();
            long nanos = System.nanoTime() - start;
            buffer.putLong(0, start);
            check(view.getLong(0) == start, "the tensor was copied");
            return 1e-3 * nanos;
          }
        };
    print("java.64MiB_in_and_out", median(200, round), "us");
  }

  /** Warms up with as many rounds as it measures. */
  private static double median(int rounds, DoubleSupplier round) {
    double[] times = new double[rounds];
    for (int i = 0; i < 2 * rounds; i++) {
      times[i % rounds] = round.getAsDouble();
    }
    Arrays.sort(times);
    return times[rounds / 2];
  }

  private static WorkerOptions options(int rank, String transport, int port) {
    return WorkerOptions.defaults()
        .withName(rank == 0 ? "bench" : PEER)
        .withRank(rank)
        .withWorldSize(2)
        .withStoreHost("127.0.0.1")
        .withStorePort(port)
        .withHostsStore(false)
        .withTransports(transport);
  }

  private static ByteBuffer directBuffer(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  private static Process start(String... command) throws IOException {
    return new ProcessBuilder(command).inheritIO().start();
  }

  private static void await(Process process) throws InterruptedException {
    check(process.waitFor() == 0, "a child process failed");
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }

  private static void print(String name, double value, String unit) {
    String number = String.format(Locale.ROOT, value < 1 ? "%.4f" : "%.2f", value);
    System.out.printf("%-36s %12s %s%n", name, number, unit);
  }
}
