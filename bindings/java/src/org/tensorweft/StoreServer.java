package org.tensorweft;

import java.util.Objects;

/** A meeting place for groups whose workers all have {@code withHostsStore(false)}. */
public final class StoreServer implements AutoCloseable {
  private final Resource server;
  private final int port;

  /** Listens on {@code host}, with any secret and TLS that the environment gives. */
  public StoreServer(String host, int port) {
    this(host, port, WorkerOptions.defaults());
  }

  /**
   * Listens on {@code host}. Port 0 takes a free one. It takes its secret and TLS from {@code
   * options}, as a worker does.
   */
  public StoreServer(String host, int port, WorkerOptions options) {
    Objects.requireNonNull(host, "host");
    Tuple started =
        (Tuple) Context.LOCAL.invoke("weft::start_store", host, port, options.includingToken());
    this.server = started.get(0, Resource.class);
    this.port = started.get(1, int.class);
  }

  /** Returns the port that it listens on. */
  public int port() {
    return port;
  }

  /** Stops serving. */
  @Override
  public void close() {
    server.close();
  }
}
