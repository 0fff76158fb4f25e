package digits;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.tensorweft.Context;
import org.tensorweft.DistOptimizer;
import org.tensorweft.Ops;
import org.tensorweft.OptimizerSpec;
import org.tensorweft.Pass;
import org.tensorweft.RRef;
import org.tensorweft.Scope;
import org.tensorweft.Tensor;
import org.tensorweft.WorkerInfo;

/** The model as the trainer holds it: the first layer here, and a reference to the rest. */
final class SplitModel implements AutoCloseable {
  private final Layer fc1;
  private final RRef head;
  private final DistOptimizer optimizer;

  SplitModel(Scope scope, WorkerInfo server, Map<String, Tensor> weights, OptimizerSpec spec) {
    fc1 = Layer.take(weights, "fc1");
    head = scope.remote(server, Head.MAKE, weights);
    List<RRef> parameters = new ArrayList<>(scope.call(head, Head.PARAMETERS));
    parameters.addAll(fc1.share(scope));
    optimizer = new DistOptimizer(scope, spec, parameters);
  }

  /** Returns the loss before the update. */
  double step(Context context, Tensor images, Tensor labels) {
    try (Pass pass = context.beginPass()) {
      Tensor loss = Ops.crossEntropyLoss(pass, forward(pass, images), labels);
      pass.backward(loss);
      optimizer.step(pass);
      return loss.item();
    }
  }

  long countCorrect(Context context, Tensor images, Tensor labels) {
    try (Scope scope = context.withoutGrad().newScope()) {
      Tensor guesses = Ops.argmax(scope, forward(scope, images), 1L);
      return Ops.sum(scope, Ops.eq(scope, guesses, labels)).toLongArray()[0];
    }
  }

  @Override
  public void close() {
    optimizer.close();
  }

  private Tensor forward(Context context, Tensor images) {
    return context.call(head, Head.FORWARD, Ops.relu(context, fc1.apply(context, images)));
  }
}
