package weft

import (
	"context"
	"reflect"
)

// HostTables lets peers make shards of tables on w. Like [Worker.Register], it may come before Start.
func (w *Worker) HostTables() error {
	_, err := ask[any](w, "weft::host_tables")
	return err
}

// A ShardedTable is a table of embeddings whose rows are spread over workers that host tables. It
// can travel in a call, and the rows last as long as any worker refers to them. Like any
// references, its own belong to the scope that made or received it.
type ShardedTable struct{ parts tableParts }

// The tuple that a table travels as.
type tableParts struct {
	Rows, Columns int
	DType         DType
	Shards        []*RRef
}

// Rows returns how many the whole has.
func (t ShardedTable) Rows() int { return t.parts.Rows }

// Columns returns the length of each row.
func (t ShardedTable) Columns() int { return t.parts.Columns }

// DType returns the type of the elements.
func (t ShardedTable) DType() DType { return t.parts.DType }

// Shards returns the parameters that [NewDistOptimizer] takes. Of n, shard k has the rows k, k+n, k+2n
// and so on.
func (t ShardedTable) Shards() []*RRef { return append([]*RRef(nil), t.parts.Shards...) }

// NewShardedTable makes one of normal numbers, and waits for its shards. The keywords are "dtype"
// (float32), "deviation" (1) and "seed" (0), which gives the same rows however many shards there are.
func NewShardedTable(ctx context.Context, c Caller, workers []string, rows, columns int, options ...Keyword) (ShardedTable, error) {
	return Invoke[ShardedTable](ctx, c, "weft::table_create", withKeywords(options, workers, rows, columns)...)
}

// ShardedTableFrom makes a table that is a copy of a matrix. The keyword "trainable" is true by default.
func ShardedTableFrom(ctx context.Context, c Caller, workers []string, weights *Tensor, options ...Keyword) (ShardedTable, error) {
	return Invoke[ShardedTable](ctx, c, "weft::table_from", withKeywords(options, workers, weights)...)
}

// Lookup returns a row for each index. That takes one call a shard, in which every row travels once.
// Gradients reach the table only in a pass. The keywords are "padding_index" and
// "scale_by_frequency".
func (t ShardedTable) Lookup(ctx context.Context, c Caller, indices *Tensor, options ...Keyword) (*Tensor, error) {
	return Invoke[*Tensor](ctx, c, "weft::table_lookup", withKeywords(options, t, indices)...)
}

// LookupBags returns those rows pooled, where bag i starts at offsets[i]. The keywords are "mode"
// ("sum", "mean" or "max"), "weights", "include_last_offset" and those of a lookup.
func (t ShardedTable) LookupBags(ctx context.Context, c Caller, indices, offsets *Tensor, options ...Keyword) (*Tensor, error) {
	return Invoke[*Tensor](ctx, c, "weft::table_lookup_bags", withKeywords(options, t, indices, offsets)...)
}

// Gather returns a copy of the whole.
func (t ShardedTable) Gather(ctx context.Context, c Caller) (*Tensor, error) {
	return Invoke[*Tensor](ctx, c, "weft::table_gather", t)
}

// Gradient returns what pass holds for it, as a sparse tensor, or nil if no backward has reached it.
func (t ShardedTable) Gradient(ctx context.Context, pass *Scope) (*Tensor, error) {
	return Invoke[*Tensor](ctx, pass, "weft::table_gradient", t)
}

// Close gives up its references.
func (t ShardedTable) Close() error {
	for _, shard := range t.parts.Shards {
		shard.Close()
	}
	return nil
}

// ShardsOf returns the shards of all the tables, each once and in the order of their names.
func ShardsOf(tables map[string]ShardedTable) ([]*RRef, error) {
	var shards []*RRef
	seen := map[int64]bool{}
	for _, entry := range sortedEntries(reflect.ValueOf(tables)) {
		for _, shard := range entry.Value.(ShardedTable).parts.Shards {
			info, err := shard.Info()
			if err != nil {
				return nil, err
			}
			if !seen[info.ID] {
				seen[info.ID] = true
				shards = append(shards, shard)
			}
		}
	}
	return shards, nil
}

// Embeddings returns the parameters that m uses only as the tables of embeddings and embedding bags.
func (m *Model) Embeddings() ([]string, error) {
	return ask[[]string](nowhere, "weft::model_embeddings", m)
}

// ShardEmbeddings moves the named parameters, or else all of [Model.Embeddings], into new tables on
// workers. They are then no longer among its parameters or weights, and m must be called with a
// worker or a pass.
func (m *Model) ShardEmbeddings(ctx context.Context, c Caller, workers []string, names ...string) (map[string]ShardedTable, error) {
	return Invoke[map[string]ShardedTable](ctx, c, "weft::model_shard_embeddings", m, workers, names)
}

// UseTables is the same with tables that exist, which may have any number of rows.
func (m *Model) UseTables(tables map[string]ShardedTable) error {
	_, err := ask[any](nowhere, "weft::model_use_tables", m, tables)
	return err
}

func withKeywords(keywords []Keyword, args ...any) []any {
	for _, keyword := range keywords {
		args = append(args, keyword)
	}
	return args
}
