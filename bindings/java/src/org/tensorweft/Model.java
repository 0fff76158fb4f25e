package org.tensorweft;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * What {@code torch.export.save} wrote to a .pt2 archive. Any number of threads may use it. A
 * failure leaves it as it was, except for the buffers that a call had updated by then.
 *
 * <pre>{@code
 * try (Model model = Model.load(Path.of("classifier.pt2"));
 *     Scope scope = new Scope()) {
 *   Tensor scores = model.forward(scope.withoutGrad(), images);
 * }
 * }</pre>
 *
 * <p>No scope owns a model. The tensors that it gives belong to the context's scope, and closing
 * them takes nothing from the model. {@link Context#share} makes an {@link RRef} of one.
 */
public final class Model implements AutoCloseable {
  static final RemoteFn<Tensor> FORWARD = RemoteFn.of("forward", Tensor.class);

  final Resource state;

  private Model(Object state) {
    this.state = (Resource) state;
  }

  /** Loads the model in a file. */
  public static Model load(Path file) {
    return load(file, ModelOptions.defaults());
  }

  /** Loads the model in a file, as {@code options} say. */
  public static Model load(Path file, ModelOptions options) {
    return new Model(
        Context.LOCAL.invoke(
            "weft::load_model",
            file.toString(),
            options.map(),
            options.verify(),
            options.device()));
  }

  /** Loads the model in a file's contents, which it copies. */
  public static Model parse(byte[] archive) {
    return parse(archive, ModelOptions.defaults());
  }

  /** Loads the model in a file's contents, as {@code options} say. */
  public static Model parse(byte[] archive, ModelOptions options) {
    Objects.requireNonNull(archive, "archive");
    return new Model(
        Context.LOCAL.invoke("weft::parse_model", archive, options.verify(), options.device()));
  }

  /** Describes each method in a file, even one that this build cannot run. It reads no weights. */
  public static Map<String, MethodSummary> inspect(Path file) {
    Map<String, MethodSummary> methods = new LinkedHashMap<>();
    Context.LOCAL
        .invoke(RemoteFn.mapOf("weft::inspect_model", Object.class), file.toString())
        .forEach((name, summary) -> methods.put(name, MethodSummary.from(summary)));
    return methods;
  }

  /** Returns the names of its methods: "forward", unless the archive has several programs. */
  public List<String> methods() {
    return Context.LOCAL.invoke(RemoteFn.listOf("weft::model_methods", String.class), state);
  }

  /** Returns where its weights are and its calls run, such as "cpu" or "cuda:0". */
  public String device() {
    return (String) Context.LOCAL.invoke("weft::model_device", state);
  }

  /** Calls the method "forward", which must give one tensor. */
  public Tensor forward(Context context, Object... arguments) {
    return call(context, FORWARD, arguments);
  }

  /**
   * Runs a method on this thread, as an operator runs. It takes what the Python method took, by
   * position or {@link Keyword}, and gives what that gave.
   */
  public <R> R call(Context context, RemoteFn<R> method, Object... arguments) {
    return context.invoke(
        method.through("weft::model_call"),
        state,
        method.name(),
        Keyword.before(arguments),
        Keyword.among(arguments));
  }

  /** Runs a method whose result may be any value. */
  public Object call(Context context, String method, Object... arguments) {
    return call(context, RemoteFn.untyped(method), arguments);
  }

  /** Returns a copy of the arguments that a method was exported with, if they were saved. */
  public Optional<Object[]> sampleInputs(Context context, String method) {
    Tuple sample = (Tuple) context.invoke("weft::model_sample_inputs", state, method);
    if (sample == null) {
      return Optional.empty();
    }
    List<Object> arguments = new ArrayList<>((List<?>) sample.get(0));
    Values.asMap(sample.get(1), Object.class)
        .forEach((name, value) -> arguments.add(Keyword.of(name, value)));
    return Optional.of(arguments.toArray());
  }

  /** Returns its own parameters by PyTorch's names. Tied ones are one tensor under each name. */
  public Map<String, Tensor> parameters(Context context) {
    return context.invoke(RemoteFn.mapOf("weft::model_parameters", Tensor.class), state);
  }

  /** Returns its own buffers, likewise. */
  public Map<String, Tensor> buffers(Context context) {
    return context.invoke(RemoteFn.mapOf("weft::model_buffers", Tensor.class), state);
  }

  /** Returns the parameters that need gradients, each once: what an {@link Optimizer} takes. */
  public List<Tensor> trainable(Context context) {
    return context.invoke(RemoteFn.listOf("weft::model_trainable", Tensor.class), state);
  }

  /** Returns a copy of what {@code state_dict()} would hold. */
  public Map<String, Tensor> weights(Context context) {
    return context.invoke(RemoteFn.mapOf("weft::model_weights", Tensor.class), state);
  }

  /** Calls {@link #setWeights(Map, boolean)} strictly. */
  public void setWeights(Map<String, Tensor> weights) {
    setWeights(weights, true);
  }

  /**
   * Copies values into its own tensors, between calls, so optimizers and models that share them
   * follow. If {@code strict}, every name must be known and every weight given.
   */
  public void setWeights(Map<String, Tensor> weights, boolean strict) {
    Context.LOCAL.await(RemoteFn.untyped("weft::model_set_weights"), state, weights, strict);
  }

  /** Writes its weights as a safetensors file that {@code load_state_dict} takes. */
  public void saveWeights(Path file) {
    Context.LOCAL.invoke("weft::model_save_weights", state, file.toString());
  }

  /** Calls {@link #loadWeights(Path, boolean)} strictly. */
  public void loadWeights(Path file) {
    loadWeights(file, true);
  }

  /** Sets its weights from a safetensors file. */
  public void loadWeights(Path file, boolean strict) {
    Context.LOCAL.await(
        RemoteFn.untyped("weft::model_load_weights"), state, file.toString(), strict);
  }

  /** Makes this model use the very tensors of another export of the same module. */
  public void shareWeightsOf(Model other) {
    Context.LOCAL.invoke("weft::model_share_weights_of", state, other.state);
  }

  /** Returns the parameters that it uses only as the tables of embeddings and embedding bags. */
  public List<String> embeddings() {
    return Context.LOCAL.invoke(RemoteFn.listOf("weft::model_embeddings", String.class), state);
  }

  /**
   * Moves the named parameters, or else all of {@link #embeddings}, into new tables on {@code
   * workers}. They are then no longer among its parameters or weights, and it must be called in a
   * worker or a pass.
   */
  public Map<String, ShardedTable> shardEmbeddings(
      Context context, List<String> workers, String... names) {
    return context.await(
        RemoteFn.mapOf("weft::model_shard_embeddings", ShardedTable.class), state, workers, names);
  }

  /** Is the same with tables that exist, which may have any number of rows. */
  public void useTables(Map<String, ShardedTable> tables) {
    Context.LOCAL.invoke("weft::model_use_tables", state, tables);
  }

  /**
   * Makes later calls, served ones too, use the programs and weights of {@code next}. Those under
   * way finish on the old. It must have every method of this one, taking the same kinds of values.
   */
  public void replace(Model next) {
    Context.LOCAL.invoke("weft::model_replace", state, next.state);
  }

  /** Gives it up. A worker that serves it goes on doing so. */
  @Override
  public void close() {
    state.close();
  }
}
