package digits;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.tensorweft.Context;
import org.tensorweft.Ops;
import org.tensorweft.RRef;
import org.tensorweft.RemoteFn;
import org.tensorweft.Scope;
import org.tensorweft.ServedObject;
import org.tensorweft.Tensor;
import org.tensorweft.Worker;

/** The last two layers, which live on the server. */
final class Head implements ServedObject {
  static final String MAKE = "make_head";
  static final RemoteFn<Tensor> FORWARD = RemoteFn.of("forward", Tensor.class);
  static final RemoteFn<List<RRef>> PARAMETERS = RemoteFn.listOf("parameters", RRef.class);

  private final Scope scope = new Scope();
  private final Layer fc2;
  private final Layer fc3;

  private Head(Map<String, Tensor> weights) {
    // Otherwise they would be closed with the request that brought them.
    weights.values().forEach(scope::own);
    fc2 = Layer.take(weights, "fc2");
    fc3 = Layer.take(weights, "fc3");
  }

  /** Lets others make a head on {@code worker}, and call its methods. */
  static void serve(Worker worker) {
    worker.register(MAKE, r -> new Head(r.map(0, Tensor.class)));
    worker.register("Head.forward", r -> r.get(0, Head.class).forward(r, r.tensor(1)));
    worker.register("Head.parameters", r -> r.get(0, Head.class).parameters(r));
  }

  @Override
  public void onRelease() {
    scope.close();
  }

  private Tensor forward(Context context, Tensor x) {
    return fc3.apply(context, Ops.relu(context, fc2.apply(context, x)));
  }

  private List<RRef> parameters(Context context) {
    List<RRef> parameters = new ArrayList<>(fc2.share(context));
    parameters.addAll(fc3.share(context));
    return parameters;
  }
}
