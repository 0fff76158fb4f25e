package digits;

import java.util.List;
import java.util.Map;
import org.tensorweft.Context;
import org.tensorweft.Ops;
import org.tensorweft.RRef;
import org.tensorweft.Tensor;

/** A fully connected layer. */
record Layer(Tensor weight, Tensor bias) {
  /** Takes the weight and bias of the layer {@code name} out of {@code weights}, as parameters. */
  static Layer take(Map<String, Tensor> weights, String name) {
    return new Layer(
        weights.remove(name + ".weight").requireGrad(),
        weights.remove(name + ".bias").requireGrad());
  }

  Tensor apply(Context context, Tensor x) {
    return Ops.linear(context, x, weight, bias);
  }

  List<RRef> share(Context context) {
    return List.of(context.share(weight), context.share(bias));
  }
}
