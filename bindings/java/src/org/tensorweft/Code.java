package org.tensorweft;

/** Why something failed. The codes, and their order, are those of gRPC and Abseil. */
public enum Code {
  /** A wait was interrupted or cancelled. The work itself may go on. */
  CANCELLED,
  /** A handler threw something other than a {@link WeftException}. */
  UNKNOWN,
  /** Arguments that do not fit, a wrong shape or dtype, or what is closed or cannot travel. */
  INVALID_ARGUMENT,
  /** A timeout. The function may still run. */
  DEADLINE_EXCEEDED,
  /** An unknown worker, function or file. */
  NOT_FOUND,
  /** A port, rank, worker name or function name is taken. */
  ALREADY_EXISTS,
  /** The operating system refused. */
  PERMISSION_DENIED,
  /** Memory, or the limit on it, has run out. */
  RESOURCE_EXHAUSTED,
  /** The worker is closed or not running, or the operation does not suit the state of things. */
  FAILED_PRECONDITION,
  /** The work was given up part-way. */
  ABORTED,
  /** An index or a size is too large. */
  OUT_OF_RANGE,
  /** The library cannot do this. */
  UNIMPLEMENTED,
  /** A fault in the library. */
  INTERNAL,
  /** The peer was lost. The message says whether the function did not run or may have. */
  UNAVAILABLE,
  /** A file or a message is damaged. */
  DATA_LOSS,
  /** The peer could not prove who it is. */
  UNAUTHENTICATED;

  private static final Code[] ALL = values();

  /** Returns the number that the code has in every language. */
  public int number() {
    return ordinal() + 1;
  }

  /** Returns the code with that number, or {@link #UNKNOWN} if there is none. */
  public static Code forNumber(int number) {
    return number >= 1 && number <= ALL.length ? ALL[number - 1] : UNKNOWN;
  }
}
