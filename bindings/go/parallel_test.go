package weft_test

import (
	"context"
	"path/filepath"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func startHosts(t *testing.T, root string, served handlers) (a, b *weft.Worker) {
	a, b = startPair(t, served)
	for _, w := range []*weft.Worker{a, b} {
		testgroup.Check(t, w.HostTables())
		testgroup.Check(t, w.HostStages())
		testgroup.Check(t, w.HostCheckpoints(root))
	}
	return a, b
}

// X7
func TestATableIsTrainedSavedAndRestored(t *testing.T) {
	folder := t.TempDir()
	a, _ := startHosts(t, folder, handlers{})
	s := closing(t, a.NewScope())
	table := must(weft.ShardedTableFrom(background, s, []string{"a", "b"}, weft.FromSlice(s, []float32{1, 2, 3}, 3, 1)))
	optimizer := must(weft.NewDistOptimizer(background, s, weft.SGD(2), table.Shards()...))
	pass := closing(t, s.BeginPass())
	ids := weft.FromSlice(s, []int64{0, 1}, 2)
	bag := must(table.LookupBags(background, pass, ids, weft.FromSlice(s, []int64{0}, 1), weft.Kw("mode", "mean")))
	testgroup.Check(t, optimizer.Minimize(background, pass, ops.Sum(pass, bag)))
	expectEqual(t, must(table.Gradient(background, pass)).Shape(), []int{3, 1})

	_, found, err := weft.CheckpointNotes(folder)
	expectEqual(t, !found && err == nil, true)
	notes := map[string]string{"step": "1"}
	state := weft.TrainingState{Tensors: map[string]any{"t": table}, Optimizers: []*weft.DistOptimizer{optimizer}}
	testgroup.Check(t, weft.SaveCheckpoint(background, s, folder, state, notes))
	other := must(weft.NewShardedTable(background, s, []string{"b"}, 3, 1, weft.Kw("deviation", 9)))
	state = weft.TrainingState{Tensors: map[string]any{"t": other}}
	expectEqual(t, must(weft.RestoreCheckpoint(background, s, folder, state)), notes)
	expectEqual(t, floatsOf(must(other.Gather(background, s))), []float32{0, 1, 3})
	echoed := must(weft.Call[weft.ShardedTable](background, s, "b", "echo", other))
	expectEqual(t, []any{echoed.Rows(), echoed.Columns(), echoed.DType(), len(echoed.Shards())}, []any{3, 1, weft.Float32, 1})
	expectError(t, errorOf(weft.Call[weft.ShardedTable](background, s, "b", "echo", 1)), weft.ErrInvalidArgument, "an int")
	expectError(t, errorOf(weft.ShardedTable{}.Gather(background, s)), weft.ErrInvalidArgument, "")
	expectEqual(t, floatsOf(must(echoed.Lookup(background, s, ids))), []float32{0, 1})
	testgroup.Check(t, weft.MergeCheckpoint(folder, filepath.Join(folder, "merged"), ""))
	expectError(t, errorOf(other.Lookup(background, s, weft.FromSlice(s, []int64{3}, 1))), weft.ErrOutOfRange, "index 3")
}

func TestAModelKeepsItsOutputsWhenItsEmbeddingsAreSharded(t *testing.T) {
	a, _ := startHosts(t, t.TempDir(), handlers{})
	s := closing(t, a.NewScope())
	load := func() *weft.Model {
		m := must(weft.LoadModel("../../tests/oracle/models/dlrm.pt2", weft.ModelOptions{}))
		t.Cleanup(func() { m.Close() })
		return m
	}
	m, second := load(), load()
	sample := must(m.SampleInputs(s, "forward"))
	wanted := floatsOf(must(m.Forward(s, sample...)))
	count := len(must(m.Embeddings()))
	tables := must(m.ShardEmbeddings(background, s, []string{"a", "b"}))
	expectEqual(t, len(must(weft.ShardsOf(tables))), 2*count)
	testgroup.Check(t, second.UseTables(tables))
	expectEqual(t, floatsOf(must(m.Forward(s, sample...))), wanted)
	expectEqual(t, floatsOf(must(second.Forward(s, sample...))), wanted)
}

func TestAPipelineRunsGoHandlers(t *testing.T) {
	a, _ := startHosts(t, t.TempDir(), handlers{
		"square": func(s *weft.Scope, x *weft.Tensor) *weft.Tensor { return ops.Mul(s, x, x) },
	})
	pass := closing(t, a.BeginPass())
	pipeline := weft.Pipeline{Stages: []weft.Stage{{Where: "b", Function: "square"}, {Where: "a", Function: "aten::neg"}}, MicroBatches: 2}
	x := weft.FromSlice(pass, []float32{1, 3}, 2)
	expectEqual(t, floatsOf(must(pipeline.Forward(background, pass, x))), []float32{-1, -9})
	testgroup.Check(t, x.RequireGrad())
	expectEqual(t, must(pipeline.Train(background, pass, tensors{x}, weft.Stage{Where: "b", Function: "aten::mean"})), -5)
	expectEqual(t, floatsOf(must(pass.Gradient(x))), []float32{-1, -3})
	testgroup.Check(t, pass.SetGradient(x, nil))
	expectEqual(t, must(pass.Gradient(x)), nil)
}

func TestReplicasStayAlike(t *testing.T) {
	a, b := startPair(t, handlers{})
	testgroup.InParallel(2, func(rank int) {
		pass := []*weft.Worker{a, b}[rank].BeginPass()
		defer pass.Close()
		weight := weft.FromSlice(pass, []float32{float32(rank + 1)}, 1)
		expectEqual(t, weight.RequireGrad(), nil)
		replicas := must(weft.NewDataParallel(background, pass, tensors{weight}, weft.Kw("tag", "ours")))
		optimizer := must(weft.NewDistOptimizer(background, pass, weft.SGD(1), must(weft.Share(pass, weight))))
		expectEqual(t, must(replicas.IsFirst()), rank == 0)
		if rank == 0 {
			failing := closing(t, a.BeginPass())
			expectError(t, replicas.Backward(background, failing, ops.Mm(failing, weight, weight)), weft.ErrInvalidArgument, "mm")
		} else {
			failing := closing(t, b.BeginPass())
			expectError(t, replicas.Backward(background, failing, ops.Sum(failing, weight)), weft.ErrCanceled, "mm")
		}
		factor := weft.FromSlice(pass, []float32{float32(6 * rank)}, 1)
		canceled, cancel := context.WithCancel(background)
		cancel()
		expectEqual(t, replicas.Backward(canceled, pass, ops.Sum(pass, ops.Mul(pass, weight, factor))), nil)
		expectEqual(t, must(replicas.ClipGradNorm(background, pass, optimizer, 10)), 3)
		expectEqual(t, replicas.Step(background, pass, optimizer), nil)
		expectEqual(t, floatsOf(weight), []float32{-2})
	})
}
