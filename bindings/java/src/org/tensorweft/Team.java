package org.tensorweft;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * The members that take part in tensor collectives together. It holds nothing that needs closing.
 *
 * <p>Each member's nth collective meets the others' nth, counting those of every team with the same
 * members and tag. So all begin theirs in one order, and threads that cannot keep to one use a tag
 * each. The members pass tensors of one shape and dtype, and leave them unchanged until the result
 * is ready. That is a new tensor with no history, which belongs to the context's scope. Parts are
 * in rank order. Members that disagree, die, give up or do not come in time make it fail on every
 * member, with their names.
 *
 * @param members their names, which include this worker's; none for the whole group
 * @param tag keeps these collectives apart from others of the same members
 */
public record Team(List<String> members, String tag) {
  /** The whole group. */
  public static final Team EVERYONE = of();

  private static final RemoteFn<Tensor> ALL_REDUCE = function("weft::all_reduce");
  private static final RemoteFn<Tensor> REDUCE_SCATTER = function("weft::reduce_scatter");
  private static final RemoteFn<Tensor> ALL_GATHER = function("weft::all_gather_tensor");
  private static final RemoteFn<Tensor> BROADCAST = function("weft::broadcast");
  private static final RemoteFn<Tensor> ALL_TO_ALL = function("weft::all_to_all");
  private static final RemoteFn<Void> BARRIER = RemoteFn.of("weft::barrier", Void.class);

  /** Copies {@code members}. */
  public Team {
    members = List.copyOf(members);
    Objects.requireNonNull(tag, "tag");
  }

  /** Returns the team of these workers, with no tag. */
  public static Team of(String... members) {
    return new Team(List.of(members), "");
  }

  /** Returns the same members with another tag. */
  public Team withTag(String tag) {
    return new Team(members, tag);
  }

  /** Returns the members' tensors, combined element by element. All get the same bits. */
  public Tensor allReduce(Context context, Tensor tensor, ReduceOp op) {
    return context.awaitCollective(this, ALL_REDUCE, tensor, nameOf(op), members, tag);
  }

  /** Starts an {@link #allReduce}. */
  public CompletableFuture<Tensor> allReduceAsync(Context context, Tensor tensor, ReduceOp op) {
    return context.startCollective(this, ALL_REDUCE, tensor, nameOf(op), members, tag);
  }

  /** Returns this member's equal part of an {@link #allReduce}, along the first dimension. */
  public Tensor reduceScatter(Context context, Tensor tensor, ReduceOp op) {
    return context.awaitCollective(this, REDUCE_SCATTER, tensor, nameOf(op), members, tag);
  }

  /** Starts a {@link #reduceScatter}. */
  public CompletableFuture<Tensor> reduceScatterAsync(Context context, Tensor tensor, ReduceOp op) {
    return context.startCollective(this, REDUCE_SCATTER, tensor, nameOf(op), members, tag);
  }

  /** Returns the members' tensors, joined along the first dimension. Scalars make a vector. */
  public Tensor allGather(Context context, Tensor tensor) {
    return context.awaitCollective(this, ALL_GATHER, tensor, members, tag);
  }

  /** Starts an {@link #allGather}. */
  public CompletableFuture<Tensor> allGatherAsync(Context context, Tensor tensor) {
    return context.startCollective(this, ALL_GATHER, tensor, members, tag);
  }

  /** Returns the tensor of {@code root}. The others may pass null, to take whatever it has. */
  public Tensor broadcast(Context context, Tensor tensor, Object root) {
    return context.awaitCollective(this, BROADCAST, tensor, root, members, tag);
  }

  /** Starts a {@link #broadcast}. */
  public CompletableFuture<Tensor> broadcastAsync(Context context, Tensor tensor, Object root) {
    return context.startCollective(this, BROADCAST, tensor, root, members, tag);
  }

  /** Returns this member's equal part of each one's tensor, joined along the first dimension. */
  public Tensor allToAll(Context context, Tensor tensor) {
    return context.awaitCollective(this, ALL_TO_ALL, tensor, members, tag);
  }

  /** Starts an {@link #allToAll}. */
  public CompletableFuture<Tensor> allToAllAsync(Context context, Tensor tensor) {
    return context.startCollective(this, ALL_TO_ALL, tensor, members, tag);
  }

  /** Waits until every member has come. */
  public void barrier(Context context) {
    context.awaitCollective(this, BARRIER, members, tag);
  }

  /** Starts a {@link #barrier}. */
  public CompletableFuture<Void> barrierAsync(Context context) {
    return context.startCollective(this, BARRIER, members, tag);
  }

  /**
   * Takes this member's turn in place of a collective that it cannot begin, and fails that on the
   * others. Otherwise they would wait, and then meet its next one.
   */
  public void withdraw(Context context, String why) {
    context.invoke("weft::withdraw", why, members, tag);
  }

  private static RemoteFn<Tensor> function(String name) {
    return RemoteFn.of(name, Tensor.class);
  }

  private static String nameOf(ReduceOp op) {
    return String.valueOf(op).toLowerCase(Locale.ROOT);
  }
}
