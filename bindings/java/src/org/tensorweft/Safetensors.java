package org.tensorweft;

import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Reads weights in the safetensors format. The tensors belong to the context's scope. */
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
}
