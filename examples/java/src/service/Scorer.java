package service;

import java.nio.file.Path;
import org.tensorweft.Model;
import org.tensorweft.Ops;
import org.tensorweft.RemoteFn;
import org.tensorweft.Scope;
import org.tensorweft.ShardedTable;
import org.tensorweft.Tensor;
import org.tensorweft.Tuple;
import org.tensorweft.Worker;

/**
 * The recommender's model, whose rows come from the shards that are being trained. Its other
 * weights are a copy, as of the last {@link #refresh}. Any number of threads may score.
 */
final class Scorer implements AutoCloseable {
  private static final RemoteFn<Tuple> SNAPSHOT = RemoteFn.of("snapshot", Tuple.class);

  private final Worker client;
  private final Model model;
  private final float[] userActivity;
  private final float[] itemActivity;

  Scorer(Worker client, Path archive) {
    this.client = client;
    model = Model.load(archive);
    try (Scope scope = client.newScope()) {
      Tuple snapshot = scope.call("trainer0", SNAPSHOT);
      model.useTables(snapshot.map(0, ShardedTable.class));
      model.setWeights(snapshot.map(1, Tensor.class));
      userActivity = snapshot.get(2, Tensor.class).toFloatArray();
      itemActivity = snapshot.get(3, Tensor.class).toFloatArray();
    }
  }

  void refresh() {
    try (Scope scope = client.newScope()) {
      model.setWeights(scope.call("trainer0", SNAPSHOT).map(1, Tensor.class));
    }
  }

  /** Returns the chance of a like. Throws IllegalArgumentException for an unknown user or item. */
  double score(int user, int item) {
    if (user < 0 || user >= userActivity.length || item < 0 || item >= itemActivity.length) {
      throw new IllegalArgumentException(
          "users are below " + userActivity.length + ", and items below " + itemActivity.length);
    }
    try (Scope scope = client.newScope()) {
      Tensor logit =
          model.forward(
              scope.withoutGrad(),
              scope.own(Tensor.of(new float[] {userActivity[user], itemActivity[item]}, 1, 2)),
              scope.own(Tensor.of(new long[] {user}, 1)),
              scope.own(Tensor.of(new long[] {item}, 1)));
      return Ops.sigmoid(scope, logit).item();
    }
  }

  @Override
  public void close() {
    model.close();
  }
}
