package digits;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.tensorweft.DType;
import org.tensorweft.Ops;
import org.tensorweft.Safetensors;
import org.tensorweft.Scope;
import org.tensorweft.Tensor;

/** Reads a safetensors file, and checks that its layers lead from the pixels to the ten digits. */
final class Weights {
  private static final long CLASSES = 10;
  private static final long ANY = -1;

  private final Scope scope;
  private final Path file;
  private final Map<String, Tensor> unread;
  private final Map<String, Tensor> checked = new HashMap<>();

  private Weights(Scope scope, Path file) {
    this.scope = scope;
    this.file = file;
    this.unread = Safetensors.load(scope, file);
  }

  /** Returns them by name, as in "fc1.weight". */
  static Map<String, Tensor> read(Scope scope, Path file) {
    Weights weights = new Weights(scope, file);
    long width = Dataset.PIXELS;
    for (String layer : List.of("fc1", "fc2", "fc3")) {
      width = weights.take(layer + ".weight", layer.equals("fc3") ? CLASSES : ANY, width)[0];
      weights.take(layer + ".bias", width);
    }
    if (!weights.unread.isEmpty()) {
      String extra = weights.unread.keySet().iterator().next();
      throw new Failure("%s has a tensor \"%s\" that the model does not", file, extra);
    }
    return weights.checked;
  }

  /** Returns the tensor's actual shape. */
  private long[] take(String name, long... wanted) {
    Tensor tensor = unread.remove(name);
    if (tensor == null) {
      throw new Failure("%s has no tensor \"%s\"", file, name);
    }
    long[] shape = tensor.shape();
    boolean fits = tensor.dtype().isFloating() && shape.length == wanted.length;
    for (int i = 0; fits && i < shape.length; i++) {
      fits = wanted[i] == ANY || wanted[i] == shape[i];
    }
    if (!fits) {
      String described = Arrays.toString(wanted).replace(Long.toString(ANY), "N");
      throw new Failure(
          "%s: \"%s\" must be floats of shape %s, not %s", file, name, described, tensor);
    }
    Tensor floats = Ops.to(scope, tensor, DType.FLOAT32);
    for (float value : floats.toFloatArray()) {
      if (!Float.isFinite(value)) {
        throw new Failure(
            "%s: \"%s\" holds %s; weights must be finite", file, name, nonFinite(value));
      }
    }
    checked.put(name, floats);
    return shape;
  }

  static String nonFinite(double value) {
    return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  }
}
