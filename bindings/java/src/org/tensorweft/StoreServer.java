package org.tensorweft;

import java.util.Objects;

/** A meeting place for groups whose workers all have {@code withHostsStore(false)}. */
public final class StoreServer implements AutoCloseable {
  private final Resource server;
  private final int port;

  /** Listens on {@code host}. Port 0 takes a free one. */
  public StoreServer(String host, int port) {
    Tuple started =
        (Tuple) Context.LOCAL.invoke("weft::start_store", Objects.requireNonNull(host), port);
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
