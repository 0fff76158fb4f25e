package org.tensorweft;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A reference to a value that lives on its owner until the last reference on any worker has been
 * closed. It may travel in calls, even before the value exists. Use it as the target of a call to
 * run a method, or fetch the value with {@link Context#toHere}.
 */
public final class RRef extends Resource {
  private static final RemoteFn<Map<String, Object>> INFO =
      RemoteFn.mapOf("weft::rref_info", Object.class);
  private static final RemoteFn<Void> CREATED = RemoteFn.of("weft::created", Void.class);

  RRef(long handle) {
    super("reference", handle);
  }

  /** Returns the number that names the value on every worker. */
  public long id() {
    return (Long) info("id");
  }

  /** Returns the worker that holds the value. */
  public WorkerInfo owner() {
    return WorkerInfo.from(info("owner"));
  }

  /** Returns whether this worker holds the value. */
  public boolean isOwner() {
    return (Boolean) info("is_owner");
  }

  /** Returns whether the owner is known to have heard of this reference. */
  public boolean isConfirmedByOwner() {
    return (Boolean) info("confirmed_by_owner");
  }

  /** Returns a future that completes once the value exists, or fails as its making did. */
  public CompletableFuture<Void> created() {
    return Context.LOCAL.start(CREATED, this);
  }

  /**
   * Cancels the call of {@link Context#remote} that gave this reference. Returns false if that has
   * its outcome already, and for any other reference.
   */
  public boolean cancelCreation() {
    return (Boolean) Context.LOCAL.invoke("weft::cancel_creation", this);
  }

  private Object info(String key) {
    return Context.LOCAL.invoke(INFO, this).get(key);
  }
}
