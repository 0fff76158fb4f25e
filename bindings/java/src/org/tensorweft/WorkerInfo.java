package org.tensorweft;

/** Names a worker. It travels as a tuple, which becomes one again where this type is asked for. */
public record WorkerInfo(String name, int rank) {
  /** The rank of a client. */
  public static final int NO_RANK = -1;

  static WorkerInfo from(Object value) {
    Tuple member = (Tuple) value;
    return new WorkerInfo(member.get(0, String.class), member.get(1, Integer.class));
  }
}
