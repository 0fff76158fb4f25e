package polyglot;

import java.util.List;
import org.tensorweft.Ops;
import org.tensorweft.Request;
import org.tensorweft.ServedObject;
import org.tensorweft.Tensor;
import org.tensorweft.Worker;
import org.tensorweft.WorkerOptions;

/** The Java worker, which holds linear layers for the trainer. */
final class LayerWorker {
  private record Layer(Tensor weight, Tensor bias) implements ServedObject {
    @Override
    public void onRelease() {
      weight.close();
      bias.close();
    }
  }

  private LayerWorker() {}

  private static Object makeLayer(Request request) {
    return new Layer(
        request.keep(request.tensor(0)).requireGrad(),
        request.keep(request.tensor(1)).requireGrad());
  }

  private static Object forward(Request request) {
    Layer layer = request.get(0, Layer.class);
    return Ops.linear(request, request.tensor(1), layer.weight(), layer.bias());
  }

  private static Object parameters(Request request) {
    Layer layer = request.get(0, Layer.class);
    return List.of(request.share(layer.weight()), request.share(layer.bias()));
  }

  public static void main(String[] arguments) {
    try (Worker worker = new Worker(WorkerOptions.defaults().withName("java"))) {
      worker.register("make_layer", LayerWorker::makeLayer);
      worker.register("Layer.forward", LayerWorker::forward);
      worker.register("Layer.parameters", LayerWorker::parameters);
      worker.start();
      worker.shutdown();
    }
  }
}
