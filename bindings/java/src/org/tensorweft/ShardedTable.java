package org.tensorweft;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A table of embeddings whose rows are spread over workers that {@linkplain Worker#hostTables host
 * tables}. It can travel in a call, and the rows last as long as any worker refers to them. Like
 * any references, its own belong to the scope that made or received it.
 *
 * <pre>{@code
 * ShardedTable items = ShardedTable.create(worker, List.of("shard0", "shard1"), 10_000_000, 64);
 * Tensor vectors = items.lookup(pass, ids);
 * }</pre>
 */
public final class ShardedTable implements AutoCloseable {
  private static final RemoteFn<ShardedTable> CREATE =
      RemoteFn.of("weft::table_create", ShardedTable.class);
  private static final RemoteFn<ShardedTable> FROM =
      RemoteFn.of("weft::table_from", ShardedTable.class);
  private static final RemoteFn<Tensor> LOOKUP = RemoteFn.of("weft::table_lookup", Tensor.class);
  private static final RemoteFn<Tensor> LOOKUP_BAGS =
      RemoteFn.of("weft::table_lookup_bags", Tensor.class);

  private final long rows;
  private final long columns;
  private final DType dtype;
  private final List<RRef> shards;

  ShardedTable(Tuple parts) {
    rows = parts.get(0, long.class);
    columns = parts.get(1, long.class);
    dtype = DType.forNumber(parts.get(2, int.class));
    shards = List.copyOf(Values.asList(parts.get(3), RRef.class));
  }

  /**
   * Makes one of normal numbers, and waits for its shards. The keywords are "dtype" (float32),
   * "deviation" (1) and "seed" (0), which gives the same rows however many shards there are.
   */
  public static ShardedTable create(
      Context context, List<String> workers, long rows, long columns, Keyword... options) {
    return context.await(CREATE, Keyword.after(options, workers, rows, columns));
  }

  /** Makes a copy of a matrix. The keyword "trainable" is true by default. */
  public static ShardedTable from(
      Context context, List<String> workers, Tensor weights, Keyword... options) {
    return context.await(FROM, Keyword.after(options, workers, weights));
  }

  /** Returns the shards of them all, each once. */
  public static List<RRef> shardsOf(Collection<ShardedTable> tables) {
    Set<Long> seen = new HashSet<>();
    return tables.stream()
        .flatMap(table -> table.shards.stream())
        .filter(shard -> seen.add(shard.id()))
        .toList();
  }

  /** Returns how many rows the whole has. */
  public long rows() {
    return rows;
  }

  /** Returns the length of each row. */
  public long columns() {
    return columns;
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /**
   * Returns the parameters that a {@link DistOptimizer} takes. Of n, shard k has the rows k, k + n,
   * k + 2n and so on.
   */
  public List<RRef> shards() {
    return shards;
  }

  /**
   * Returns a row for each index. That takes one call a shard, in which every row travels once.
   * Gradients reach the table only in a {@link Pass}. The keywords are "padding_index" and
   * "scale_by_frequency".
   */
  public Tensor lookup(Context context, Tensor indices, Keyword... options) {
    return context.await(LOOKUP, Keyword.after(options, this, indices));
  }

  /** Starts a {@link #lookup}. */
  public CompletableFuture<Tensor> lookupAsync(
      Context context, Tensor indices, Keyword... options) {
    return context.start(LOOKUP, Keyword.after(options, this, indices));
  }

  /**
   * Returns those rows pooled, where bag i starts at {@code offsets[i]}. The keywords are "mode"
   * ("sum", "mean" or "max"), "weights", "include_last_offset" and those of a lookup.
   */
  public Tensor lookupBags(Context context, Tensor indices, Tensor offsets, Keyword... options) {
    return context.await(LOOKUP_BAGS, Keyword.after(options, this, indices, offsets));
  }

  /** Starts a {@link #lookupBags}. */
  public CompletableFuture<Tensor> lookupBagsAsync(
      Context context, Tensor indices, Tensor offsets, Keyword... options) {
    return context.start(LOOKUP_BAGS, Keyword.after(options, this, indices, offsets));
  }

  /** Returns a copy of the whole. */
  public Tensor gather(Context context) {
    return context.await(RemoteFn.of("weft::table_gather", Tensor.class), this);
  }

  /** Returns what the pass holds for it, as a sparse tensor, if a backward has reached it. */
  public Optional<Tensor> gradient(Context pass) {
    return Optional.ofNullable(pass.await(RemoteFn.of("weft::table_gradient", Tensor.class), this));
  }

  /** Closes its references. */
  @Override
  public void close() {
    shards.forEach(RRef::close);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ShardedTable that
        && rows == that.rows
        && columns == that.columns
        && dtype == that.dtype
        && Objects.equals(shards, that.shards);
  }

  @Override
  public int hashCode() {
    return Objects.hash(rows, columns, dtype, shards);
  }

  @Override
  public String toString() {
    return "ShardedTable[rows=%s, columns=%s, dtype=%s, shards=%s]"
        .formatted(rows, columns, dtype, shards);
  }

  Tuple toTuple() {
    return Tuple.of(rows, columns, dtype, shards);
  }
}
