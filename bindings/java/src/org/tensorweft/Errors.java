package org.tensorweft;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Turns native errors into exceptions, and back. */
final class Errors {
  private static final WeftException.Origin NOWHERE = new WeftException.Origin("", "");

  private Errors() {}

  /** Returns the outcome of a native function, unless that is an error, which it throws. */
  static long check(long outcome) {
    if (Handles.kindOf(outcome) == Abi.WEFT_KIND_ERROR) {
      throw take(outcome);
    }
    return outcome;
  }

  static WeftException invalid(String format, Object... values) {
    return new WeftException(Code.INVALID_ARGUMENT, String.format(Locale.ROOT, format, values));
  }

  static WeftException closed(String what) {
    Code code = what.equals(Worker.NOUN) ? Code.FAILED_PRECONDITION : Code.INVALID_ARGUMENT;
    return new WeftException(code, "the " + what + " is closed");
  }

  /** The caller leaves the thread's interrupt status set. */
  static WeftException interrupted() {
    return new WeftException(Code.CANCELLED, "the thread was interrupted");
  }

  /** Makes the native error that answers a request whose handler threw. */
  static long toNative(Throwable thrown) {
    WeftException failure = describe(thrown);
    WeftException.Origin origin = failure.origin().orElse(NOWHERE);
    return Abi.weft_error_new(
        failure.code().number(),
        failure.reason().getBytes(UTF_8),
        origin.worker().getBytes(UTF_8),
        origin.function().getBytes(UTF_8));
  }

  private static WeftException describe(Throwable thrown) {
    while ((thrown instanceof CompletionException || thrown instanceof ExecutionException)
        && thrown.getCause() != null) {
      thrown = thrown.getCause();
    }
    if (thrown instanceof WeftException) {
      return (WeftException) thrown;
    }
    Code code = Code.UNKNOWN;
    if (thrown instanceof CancellationException || thrown instanceof InterruptedException) {
      code = Code.CANCELLED;
    } else if (thrown instanceof OutOfMemoryError) {
      code = Code.RESOURCE_EXHAUSTED;
    }
    return new WeftException(code, thrown.toString());
  }

  private static WeftException take(long error) {
    try {
      String worker = text(error, Abi.WEFT_ERROR_WORKER);
      String function = text(error, Abi.WEFT_ERROR_FUNCTION);
      return new WeftException(
          Code.forNumber(Abi.weft_error_code(error)),
          text(error, Abi.WEFT_ERROR_DESCRIPTION),
          text(error, Abi.WEFT_ERROR_MESSAGE),
          worker.isEmpty() ? null : new WeftException.Origin(worker, function),
          Abi.weft_error_is_injected(error) != 0,
          Abi.weft_error_did_not_run(error) != 0);
    } finally {
      Handles.free(error);
    }
  }

  private static String text(long error, int part) {
    byte[] bytes = new byte[Math.toIntExact(Abi.weft_error_text(error, part, new byte[0]))];
    Abi.weft_error_text(error, part, bytes);
    return new String(bytes, UTF_8);
  }
}
