package digits;

import java.util.Map;
import java.util.TreeMap;

/** Counts times by their first three digits, so that a run of any length needs little memory. */
final class StepTimes {
  private final Map<Long, Long> counts = new TreeMap<>();
  private long count;

  void add(long micros) {
    long unit = 1;
    while (micros / unit >= 1000) {
      unit *= 10;
    }
    counts.merge(micros / unit * unit, 1L, Long::sum);
    count++;
  }

  long count() {
    return count;
  }

  long median() {
    long seen = 0;
    for (Map.Entry<Long, Long> entry : counts.entrySet()) {
      seen += entry.getValue();
      if (2 * seen >= count) {
        return entry.getKey();
      }
    }
    return 0;
  }
}
