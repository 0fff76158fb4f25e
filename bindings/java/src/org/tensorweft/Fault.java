package org.tensorweft;

import java.time.Duration;
import java.util.Objects;

/**
 * What to do to each message of one kind; see {@link Worker#injectFaults}. Immutable: each {@code
 * with} method returns a copy.
 */
public final class Fault {
  private final int failedSends;
  private final int lostReplies;
  private final Duration delay;

  private Fault(int failedSends, int lostReplies, Duration delay) {
    this.failedSends = failedSends;
    this.lostReplies = lostReplies;
    this.delay = Objects.requireNonNull(delay, "delay");
  }

  /** Returns the fault that does nothing. */
  public static Fault defaults() {
    return new Fault(0, 0, Duration.ZERO);
  }

  /** Sets how many attempts fail without being sent. */
  public Fault withFailedSends(int failedSends) {
    return new Fault(failedSends, lostReplies, delay);
  }

  /** Sets how many more are delivered, but lose their answers. */
  public Fault withLostReplies(int lostReplies) {
    return new Fault(failedSends, lostReplies, delay);
  }

  /** Sets how long each attempt is held back, while its timeout runs. */
  public Fault withDelay(Duration delay) {
    return new Fault(failedSends, lostReplies, delay);
  }

  /** Returns how many attempts fail without being sent. */
  public int failedSends() {
    return failedSends;
  }

  /** Returns how many more lose their answers. */
  public int lostReplies() {
    return lostReplies;
  }

  /** Returns how long each attempt is held back. */
  public Duration delay() {
    return delay;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Fault that
        && failedSends == that.failedSends
        && lostReplies == that.lostReplies
        && delay.equals(that.delay);
  }

  @Override
  public int hashCode() {
    return Objects.hash(failedSends, lostReplies, delay);
  }

  @Override
  public String toString() {
    return "Fault[failedSends=%s, lostReplies=%s, delay=%s]"
        .formatted(failedSends, lostReplies, delay);
  }

  static Fault from(Tuple parts) {
    return new Fault(
        parts.get(0, int.class),
        parts.get(1, int.class),
        Context.durationOf(parts.get(2, double.class)));
  }

  Tuple toTuple() {
    return Tuple.of(failedSends, lostReplies, delay.getSeconds() + delay.getNano() / 1e9);
  }
}
