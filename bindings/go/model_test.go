package weft_test

// tests/model/export.py shows what the models compute.

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func archive(name string) string { return "../../tests/model/archives/" + name }

func loadModel(t *testing.T, name string) *weft.Model {
	m := must(weft.LoadModel(archive(name), weft.ModelOptions{}))
	t.Cleanup(func() { m.Close() })
	return m
}

func floatsOf(x *weft.Tensor) []float32 { return must(weft.ToSlice[float32](x)) }

func TestModelTakesKeywordsAndNestedValuesAndItsOwnSample(t *testing.T) {
	s := localScope(t)
	m := must(weft.ParseModel(must(os.ReadFile(archive("nested.pt2"))), weft.ModelOptions{NoVerify: true}))
	defer m.Close()
	expectEqual(t, must(m.Methods()), []string{"forward"})
	expectEqual(t, m.Device(), "cpu")
	type result struct {
		Named map[string]any
		Rest  []any
	}
	x := weft.FromSlice(s, []float32{1, 2}, 1, 2)
	parts, scale := map[string]any{"a": x, "rest": tensors{x, x}}, weft.Kw("scale", weft.FromSlice(s, []float32{2}))
	got := must(weft.CallModel[result](s, m, "forward", x, parts, scale))
	expectEqual(t, floatsOf(got.Named["total"].(*weft.Tensor)), []float32{6, 16})
	expectEqual(t, got.Rest, []any{"fast", nil})

	sample := must(m.SampleInputs(s, "forward"))
	got = must(weft.CallModel[result](s, m, "forward", sample...))
	expectEqual(t, floatsOf(got.Named["total"].(*weft.Tensor)), []float32{30, 50, 74, 102})
	expectError(t, errorOf(m.Forward(s, ops.Ones(s, []int{1, 3}), parts, scale)), weft.ErrInvalidArgument, "x.size()[1] is 3")
	expectError(t, errorOf(m.Forward(s, sample...)), weft.ErrInvalidArgument, "cannot read a tuple")
	expectError(t, errorOf(m.Forward(s, scale, x, parts)), weft.ErrInvalidArgument, "Keyword")
}

func TestModelTrainsSharesAndSavesItsWeights(t *testing.T) {
	s := localScope(t)
	x := weft.FromSlice(s, []float32{1, 2, 3, 6, 5, 4}, 2, 3)
	training, evaluation := loadModel(t, "normed_train.pt2"), loadModel(t, "normed_eval.pt2")
	optimizer := must(weft.NewOptimizer(s, weft.SGD(0.5), must(training.Trainable(s))...))
	defer optimizer.Close()
	expectEqual(t, evaluation.ShareWeightsOf(training), nil)
	expectEqual(t, must(training.Forward(closing(t, s.WithoutGrad()), x)).RequiresGrad(), false)
	expectEqual(t, must(must(evaluation.Buffers(s))["norm.num_batches_tracked"].Item()), 1)
	expectEqual(t, s.Backward(background, ops.Sum(s, must(evaluation.Forward(s, x)))), nil)
	expectEqual(t, optimizer.Step(), nil)
	expectEqual(t, floatsOf(must(training.Parameters(s))["norm.bias"]), []float32{-1, -1, -1, -1})

	path, fresh := filepath.Join(t.TempDir(), "weights.safetensors"), loadModel(t, "normed_eval.pt2")
	expectEqual(t, training.SaveWeights(path), nil)
	expectEqual(t, fresh.LoadWeights(path, true), nil)
	expectEqual(t, conforms(must(fresh.Forward(s, x)), must(evaluation.Forward(s, x))), true)
	part := map[string]*weft.Tensor{"norm.bias": ops.Zeros(s, []int{4})}
	expectError(t, fresh.SetWeights(part, true), weft.ErrInvalidArgument, "they lack linear.bias")
	expectEqual(t, fresh.SetWeights(part, false), nil)
	expectEqual(t, floatsOf(must(fresh.Weights(s))["norm.bias"]), []float32{0, 0, 0, 0})
}

func TestModelsAreDescribedAndWrongFilesRefused(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	summary := func(name string) weft.MethodSummary { return must(weft.InspectModel(archive(name)))["forward"] }
	expectEqual(t, summary("nested.pt2").Inputs[4], weft.SummaryItem{Name: "mode", Type: `"fast"`, Fixed: true})
	expectEqual(t, summary("normed_eval.pt2").ParameterElements, 24)
	expectEqual(t, len(summary("exotic.pt2").Lacking), 2)
	load := func(name string) error { return errorOf(weft.LoadModel(archive(name), weft.ModelOptions{NoMap: true})) }
	expectError(t, load("exotic.pt2"), weft.ErrUnimplemented, "special_airy_ai")
	expectError(t, load("torchscript.pt"), weft.ErrInvalidArgument, "TorchScript")
}

func TestTensorsOutliveTheirModel(t *testing.T) {
	s := localScope(t)
	m := loadModel(t, "control.pt2")
	weight := must(m.Parameters(s))["weight"]
	expectEqual(t, m.Close(), nil)
	expectEqual(t, floatsOf(weight), []float32{2, 3})
	expectError(t, errorOf(m.Methods()), weft.ErrInvalidArgument, "the model has been closed")
	expectError(t, errorOf((*weft.Model)(nil).Forward(s)), weft.ErrInvalidArgument, "the model is nil")
}

// O8
func TestModelIsServedAndTrainedOnAnotherWorker(t *testing.T) {
	a, b := startPair(t, handlers{
		"use": func(ctx context.Context, s *weft.Scope, m *weft.RemoteModel, x *weft.Tensor) (*weft.Tensor, error) {
			return m.Forward(ctx, s, x)
		},
	})
	local, next := loadModel(t, "normed_eval.pt2"), loadModel(t, "normed_eval.pt2")
	expectEqual(t, b.HostModels(), nil)
	expectEqual(t, must(b.ServeModel("net", local)), []string{"net.forward(Tensor x) -> Tensor"})
	s := closing(t, a.NewScope())
	x := weft.FromSlice(s, []float32{1, 2, 3, 6, 5, 4}, 2, 3)
	remote := must(weft.LoadRemoteModel(background, s, "b", archive("normed_eval.pt2")))
	optimizer := must(weft.NewDistOptimizer(background, s, weft.SGD(0.5), must(remote.Trainable(background, s))...))
	pass := closing(t, s.BeginPass())
	y := must(remote.ForwardAsync(background, pass, weft.Kw("x", x)).Wait(background))
	expectEqual(t, optimizer.Minimize(background, pass, ops.Sum(pass, y)), nil)
	bias := must(remote.Parameters(background, s))["norm.bias"]
	expectEqual(t, floatsOf(must(weft.ToHere[*weft.Tensor](background, s, bias))), []float32{-1, -1, -1, -1})

	expectEqual(t, next.SetWeights(must(remote.Weights(background, s)), true), nil)
	expectEqual(t, local.Replace(next), nil)
	served := must(weft.Call[any](background, s, "b", "net.forward", x))
	expectEqual(t, conforms(served, must(weft.Call[any](background, s, "b", "use", remote, x))), true)
	expectError(t, errorOf(remote.Forward(background, s, ops.Ones(s, []int{2, 1}))), weft.ErrInvalidArgument, "x.size()[1] is 1")
}

func TestRemoteModelsShareSetAndReplaceWeights(t *testing.T) {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	w, counter := must(weft.NewWorker(weft.WorkerOptions{})), loadModel(t, "counter.pt2")
	t.Cleanup(func() { w.Close() })
	expectEqual(t, w.HostModels(), nil)
	expectEqual(t, len(must(w.ServeModel("counter", counter))), 1)
	expectEqual(t, w.Start(background), nil)
	s := closing(t, w.NewScope())
	load := func(device string) *weft.RemoteModel {
		return must(weft.LoadRemoteModel(background, s, must(w.Info()), archive("counter.pt2"), weft.Kw("device", device)))
	}
	calls := func() float64 { return must(must(counter.Buffers(s))["calls"].Item()) }
	first, second := (*weft.RemoteModel)(must(weft.Share(s, counter))), load("cpu")
	expectEqual(t, second.ShareWeightsOf(background, s, first), nil)
	expectEqual(t, second.SetWeights(background, s, map[string]*weft.Tensor{"calls": weft.FromSlice(s, []int64{7})}, true), nil)
	expectEqual(t, calls(), 7)
	expectEqual(t, first.Replace(background, s, load("cpu")), nil)
	expectEqual(t, calls(), 0)
	expectError(t, errorOf(load("tpu").Trainable(background, s)), weft.ErrInvalidArgument, "tpu")
}
