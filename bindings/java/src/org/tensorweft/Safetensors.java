package org.tensorweft;

import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Weights in the safetensors format. Tensors that are read belong to the context's scope. */
public final class Safetensors {
  private Safetensors() {}

  /** Returns the tensors in a file, by name. */
  public static Map<String, Tensor> load(Context context, Path file) {
    return context.invoke(RemoteFn.mapOf("weft::load_safetensors", Tensor.class), file.toString());
  }

  /** Returns the tensors in a file's contents, by name. */
  public static Map<String, Tensor> parse(Context context, byte[] contents) {
    Object bytes = Objects.requireNonNull(contents);
    return context.invoke(RemoteFn.mapOf("weft::parse_safetensors", Tensor.class), bytes);
  }

  /** Replaces {@code file} with one that holds {@code tensors}, wholly or not at all. */
  public static void save(Path file, Map<String, Tensor> tensors, Map<String, String> metadata) {
    Context.LOCAL.invoke("weft::save_safetensors", file.toString(), tensors, metadata);
  }

  /** Returns the contents of such a file. */
  public static byte[] serialize(Map<String, Tensor> tensors, Map<String, String> metadata) {
    return (byte[]) Context.LOCAL.invoke("weft::serialize_safetensors", tensors, metadata);
  }
}
