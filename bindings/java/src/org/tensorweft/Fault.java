package org.tensorweft;

import java.time.Duration;
import java.util.Objects;

/**
 * What to do to each message of one kind. See {@link Worker#injectFaults}.
 *
 * @param failedSends how many attempts fail without being sent
 * @param lostReplies how many more are delivered, but lose their answers
 * @param delay how long each attempt is held back, while its timeout runs
 */
public record Fault(int failedSends, int lostReplies, Duration delay) {
  /** Refuses a null delay. */
  public Fault {
    Objects.requireNonNull(delay, "delay");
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
