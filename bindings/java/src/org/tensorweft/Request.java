package org.tensorweft;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * A call that is being served. Use it as the context of operators and of further calls: it is in
 * the caller's pass. Its scope owns the arguments too, and closes once the call has been answered,
 * so {@link #keep} whatever should last longer. Calls made through it share its deadline and are
 * cancelled with it, unless they are {@link #detached}.
 */
public final class Request extends Context {
  /** Holding the arguments natively keeps a served object from being released under its method. */
  private final Resource payload;

  private Object[] arguments;

  Request(long request, long payload) {
    super(new Resource("request", request), new Holdings("request"), null);
    this.payload = new Resource("request", payload);
  }

  /** Returns the arguments, in the schema's order and with its defaults filled in. */
  public Tuple arguments() {
    return new Tuple(arguments);
  }

  /** Returns an argument as a {@code type}. If it is no such thing, that fails the call. */
  public <T> T get(int index, Class<T> type) {
    return Values.as(argument(index), type);
  }

  /** Returns an argument that is a tensor. */
  public Tensor tensor(int index) {
    Tensor tensor = get(index, Tensor.class);
    if (tensor == null) {
      throw Errors.invalid("expected Tensor but got null");
    }
    return tensor;
  }

  /** Returns an argument that is a list or a tuple of {@code element}s. */
  public <E> List<E> list(int index, Class<E> element) {
    return Values.asList(argument(index), element);
  }

  /** Returns an argument that is a dict from strings to {@code element}s. */
  public <V> Map<String, V> map(int index, Class<V> element) {
    return Values.asMap(argument(index), element);
  }

  /** Returns the worker that made the call. */
  public WorkerInfo caller() {
    return WorkerInfo.from(invoke("weft::caller"));
  }

  /**
   * Returns whether the answer is no longer wanted: the call was cancelled, its deadline has
   * passed, or the worker has stopped.
   */
  public boolean isCancelled() {
    return (Boolean) invoke("weft::cancelled");
  }

  /** Returns a future that completes when that becomes true, and fails if the answer is first. */
  public CompletableFuture<Void> whenCancelled() {
    return start(RemoteFn.of("weft::when_cancelled", Void.class));
  }

  /** Returns the time until the caller's deadline, if it has one. */
  public Optional<Duration> timeLeft() {
    return Optional.ofNullable((Double) invoke("weft::time_left")).map(Context::durationOf);
  }

  /** Answers, now or later, whatever {@code handler} does. */
  void serve(Handler handler) {
    Object result;
    try {
      arguments = Values.itemsOf(payload.handle(), holdings);
      result = handler.handle(this);
      if (result instanceof CompletionStage) {
        ((CompletionStage<?>) result).whenComplete(this::answer);
        return;
      }
    } catch (Throwable failure) {
      answer(null, failure);
      return;
    }
    answer(result, null);
  }

  /** Frees everything, which fails a call that has no answer. */
  void finish() {
    holdings.close();
    base.close();
    payload.close();
  }

  private Object argument(int index) {
    if (index < 0 || index >= arguments.length) {
      throw Errors.invalid("there is no index %d among %d arguments", index, arguments.length);
    }
    return arguments[index];
  }

  private void answer(Object result, Throwable failure) {
    try {
      Throwable problem = failure != null ? failure : tryReply(result);
      if (problem != null) {
        // The caller gets only the message.
        System.getLogger(Request.class.getPackageName())
            .log(System.Logger.Level.DEBUG, "a handler failed", problem);
        long error = Errors.toNative(problem);
        Handles.discardError(Abi.weft_request_reply(base.handle(), error));
        Handles.free(error);
      }
    } finally {
      finish();
    }
  }

  /** Returns why {@code result} cannot be the answer, or null. */
  private Throwable tryReply(Object result) {
    try (Handles temps = new Handles()) {
      Errors.check(Abi.weft_request_reply(base.handle(), Values.encode(result, temps)));
      return null;
    } catch (RuntimeException | Error e) {
      return e;
    } finally {
      Reference.reachabilityFence(result);
    }
  }
}
