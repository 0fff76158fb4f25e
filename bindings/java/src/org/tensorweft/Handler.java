package org.tensorweft;

/** Serves the calls of one function. See {@link Worker#register}. */
@FunctionalInterface
public interface Handler {
  /**
   * Returns the result: a value, or a {@link java.util.concurrent.CompletionStage} of one, which
   * holds no thread while it is pending. The result is only borrowed, so a tensor that was not made
   * through {@code request} must be given to {@link Request#own} or closed by you.
   *
   * @throws Exception to fail the call: a {@link WeftException} as it is, and most others with
   *     {@link Code#UNKNOWN}
   */
  Object handle(Request request) throws Exception;
}
