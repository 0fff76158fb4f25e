import java.util.List;
import java.util.Locale;
import org.tensorweft.DistOptimizer;
import org.tensorweft.Ops;
import org.tensorweft.OptimizerSpec;
import org.tensorweft.Pass;
import org.tensorweft.Scope;
import org.tensorweft.Tensor;
import org.tensorweft.Worker;
import org.tensorweft.WorkerOptions;

/** Rank 0 fits w in (2 * w - 6)^2, where rank 1 does the doubling. */
final class Train {
  public static void main(String[] args) {
    try (Worker worker = new Worker(WorkerOptions.defaults())) {
      worker.register("twice(Tensor x) -> Tensor", call -> Ops.mul(call, call.tensor(0), 2));
      worker.start();
      if (worker.info().rank() == 0) {
        train(worker);
      }
      worker.shutdown();
    }
  }

  private static void train(Worker worker) {
    try (Scope model = worker.newScope();
        Tensor w = Tensor.of(new float[] {0}, 1).requireGrad();
        DistOptimizer optimizer =
            new DistOptimizer(model, OptimizerSpec.sgd(0.1), List.of(model.share(w)))) {
      for (int step = 0; step < 20; step++) {
        try (Pass pass = worker.beginPass()) {
          Tensor error = Ops.sub(pass, (Tensor) pass.call(1, "twice", w), 6);
          pass.backward(Ops.mul(pass, error, error));
          optimizer.step(pass);
        }
      }
      System.out.printf(Locale.ROOT, "w = %.3f%n", w.item());
    }
  }
}
