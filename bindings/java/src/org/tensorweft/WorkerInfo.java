package org.tensorweft;

/** A member of a group. */
public record WorkerInfo(String name, int rank) {
  static WorkerInfo from(Object value) {
    Tuple member = (Tuple) value;
    return new WorkerInfo(member.get(0, String.class), member.get(1, Integer.class));
  }
}
