package weft_test

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

type tensors = []*weft.Tensor

func parameter(t *testing.T, s *weft.Scope) *weft.Tensor {
	x := weft.FromSlice(s, []float32{3, -4}, 2)
	expectEqual(t, x.RequireGrad(), nil)
	return x
}

// A12, O7
func TestAnOperatorAndHookAndAlgorithmOfOurOwnTrainInOnePass(t *testing.T) {
	a, _ := startPair(t, handlers{
		"square": func(s *weft.Scope, x *weft.Tensor) (tensors, error) {
			return s.WithGradient("square_gradient", tensors{x}, tensors{ops.Mul(s, x, x)}, tensors{x})
		},
		"square_gradient": func(s *weft.Scope, gradients, saved tensors) tensors {
			return tensors{ops.Mul(s, gradients[0], ops.MulScalar(s, saved[0], 2))}
		},
		"negate": func(s *weft.Scope, x *weft.Tensor) *weft.Tensor { return ops.Neg(s, x) },
		"optimizer::sign": func(s *weft.Scope, x, dx *weft.Tensor, _ tensors, options map[string]float64, _ int) error {
			return errorOf(weft.Invoke[any](background, s, "aten::sub_", x, ops.Sign(s, dx), weft.Kw("alpha", options["lr"])))
		},
	})
	pass := closing(t, a.BeginPass())
	x := parameter(t, pass)
	defer must(weft.AddGradientHook(pass, x, "negate")).Close()
	optimizer := must(weft.NewDistOptimizer(background, pass, weft.OptimizerSpec{Algorithm: "sign"}, must(weft.Share(pass, x))))
	defer optimizer.Close()

	squares := must(weft.Call[tensors](background, pass, "b", "square", x))
	expectEqual(t, pass.Backward(background, ops.Sum(pass, squares[0])), nil)
	expectEqual(t, must(optimizer.ClipGradNorm(background, pass, 5)), 10)
	expectEqual(t, optimizer.SetLearningRate(0.5), nil)
	expectEqual(t, optimizer.Step(background, pass), nil)
	expectEqual(t, must(weft.ToSlice[float32](x)), []float32{3.5, -4.5})
	expectError(t, errorOf(weft.AddPostHook(pass, x, "absent")), weft.ErrNotFound, "absent")
}

func TestGradientsHaveGradients(t *testing.T) {
	s := localScope(t)
	x := parameter(t, s)
	slopes := must(s.Gradients(tensors{ops.Sum(s, ops.PowScalar(s, x, 3))}, tensors{x}, weft.BackwardOptions{CreateGraph: true}))
	curvature := must(s.Gradients(tensors{ops.Sum(s, slopes[0])}, tensors{x}, weft.BackwardOptions{}))
	expectEqual(t, must(weft.ToSlice[float32](curvature[0])), []float32{18, -24})
}

func TestEveryLocalBackwardTakesItsOptions(t *testing.T) {
	s := localScope(t)
	compiled := must(weft.NewCompiledBackward())
	defer compiled.Close()
	type run = func(x *weft.Tensor, options weft.BackwardOptions, roots tensors) (*weft.Tensor, error)
	for name, gradientOf := range map[string]run{
		"plain": func(x *weft.Tensor, options weft.BackwardOptions, roots tensors) (*weft.Tensor, error) {
			defer x.ClearGradient()
			err := s.BackwardWith(background, options, roots...)
			return must(s.Gradient(x)), err
		},
		"compiled": func(x *weft.Tensor, options weft.BackwardOptions, roots tensors) (*weft.Tensor, error) {
			defer x.ClearGradient()
			err := compiled.Run(s, options, roots...)
			return must(s.Gradient(x)), err
		},
		"returned": func(x *weft.Tensor, options weft.BackwardOptions, roots tensors) (*weft.Tensor, error) {
			gradients, err := s.Gradients(roots, tensors{x}, options)
			return append(gradients, nil)[0], err
		},
	} {
		t.Run(name, func(t *testing.T) {
			x, weights := parameter(t, s), weft.FromSlice(s, []float32{1, 10}, 2)
			roots, given := tensors{ops.Mul(s, x, x), ops.Neg(s, x)}, tensors{weights, weights}
			for _, options := range []weft.BackwardOptions{{RetainGraph: true}, {CreateGraph: true}, {}} {
				options.RootGradients = given
				gradient := must(gradientOf(x, options, roots))
				expectEqual(t, floatsOf(gradient), []float32{5, -90})
				expectEqual(t, gradient.RequiresGrad(), options.CreateGraph)
			}
			_, err := gradientOf(x, weft.BackwardOptions{RootGradients: given}, roots)
			expectError(t, err, weft.ErrFailedPrecondition, "")
		})
	}
}

func TestAPassRefusesTheOptionsOfALocalBackward(t *testing.T) {
	a, _ := startPair(t, handlers{})
	pass := closing(t, a.BeginPass())
	err := pass.BackwardWith(background, weft.BackwardOptions{CreateGraph: true}, ops.Sum(pass, parameter(t, pass)))
	expectError(t, err, weft.ErrInvalidArgument, "create_graph")
}

func TestALocalOptimizerTakesEveryBuiltInAlgorithmAndOurOwn(t *testing.T) {
	a, _ := startPair(t, handlers{
		"optimizer::sign": func(s *weft.Scope, x, dx *weft.Tensor, _ tensors, _ map[string]float64, _ int) {
			ops.SubInPlace(s, x, ops.Sign(s, dx))
		},
	})
	s := closing(t, a.NewScope())
	for name, spec := range map[string]weft.OptimizerSpec{
		"sgd": weft.SGD(1), "adagrad": weft.Adagrad(1), "adam": weft.Adam(1), "adamw": weft.AdamW(1),
		"adamax": weft.Adamax(1), "adadelta": weft.Adadelta(1), "rmsprop": weft.RMSprop(1),
		"rprop": weft.Rprop(1), "sign": {Algorithm: "sign"},
	} {
		expectEqual(t, spec.Algorithm, name)
		x := parameter(t, s)
		optimizer := must(weft.NewOptimizer(s, spec, x))
		expectEqual(t, s.Backward(background, ops.Sum(s, x)), nil)
		expectEqual(t, optimizer.Step(), nil)
		expectEqual(t, floatsOf(x)[0] < 3, true)
	}
}

func TestAnOptimizerGoesOnFromTheStateOfAnother(t *testing.T) {
	s := localScope(t)
	x := parameter(t, s)
	spec := weft.SGD(1).With("momentum", 0.5)
	first, second := must(weft.NewOptimizer(s, spec, x)), must(weft.NewOptimizer(s, spec, x))
	expectEqual(t, s.Backward(background, ops.Sum(s, x)), nil)
	expectEqual(t, first.Step(), nil)
	state := must(first.StateOf(s, 0))
	expectEqual(t, second.SetState(0, state), nil)
	expectEqual(t, s.Backward(background, ops.Sum(s, x)), nil)
	expectEqual(t, second.Step(), nil)
	expectEqual(t, floatsOf(x), []float32{0.5, -6.5})
	expectEqual(t, floatsOf(state.Tensors[0]), []float32{1, 1})
	expectEqual(t, errors.Is(second.SetState(1, state), weft.ErrInvalidArgument), true)
}

func TestAPassListsTheShardThatItsLookupScaled(t *testing.T) {
	worker := must(weft.NewWorker(weft.WorkerOptions{Name: "solo"}))
	t.Cleanup(func() { worker.Close() })
	expectEqual(t, worker.HostTables(), nil)
	expectEqual(t, worker.Start(background), nil)
	pass := closing(t, worker.BeginPass())
	table := must(weft.NewShardedTable(background, pass, []string{"solo"}, 2, 1))
	ids := weft.FromSlice(pass, []int64{1, 1, 0}, 3)
	rows := must(table.Lookup(background, pass, ids, weft.Kw("scale_by_frequency", true)))
	expectEqual(t, pass.Backward(background, ops.Sum(pass, rows)), nil)
	leaves := must(pass.LeavesWithGradients())
	expectEqual(t, len(leaves), 1)
	expectEqual(t, floatsOf(ops.ToDense(pass, must(pass.Gradient(leaves[0])))), []float32{1, 1})
}

func TestASparseGradientStaysSparseAndCrossesACall(t *testing.T) {
	a, _ := startPair(t, handlers{})
	s := closing(t, a.NewScope())
	table := ops.Ones(s, []int{4, 1})
	expectEqual(t, table.RequireGrad(), nil)
	rows := ops.Embedding(s, table, weft.FromSlice(s, []int64{2, 0, 2}, 3), weft.Kw("sparse", true))
	expectEqual(t, s.Backward(background, ops.Sum(s, rows)), nil)
	gradient := must(s.Gradient(table))
	for _, each := range (tensors{gradient, must(weft.Call[*weft.Tensor](background, s, "b", "echo", gradient))}) {
		expectEqual(t, ops.IsSparse(s, each), true)
		expectEqual(t, must(weft.ToSlice[int64](ops.Indices(s, ops.Coalesce(s, each)))), []int64{0, 2})
		expectEqual(t, floatsOf(ops.ToDense(s, each)), []float32{1, 0, 2, 0})
	}
}

func TestLocalStepsAreCompiledClippedAndSaved(t *testing.T) {
	s := localScope(t)
	x := parameter(t, s)
	backward := must(weft.NewCompiledBackward())
	defer backward.Close()
	optimizer := must(weft.NewOptimizer(s, weft.SGD(1), x))
	defer optimizer.Close()
	expectEqual(t, backward.Run(s, weft.BackwardOptions{}, ops.Sum(s, ops.Mul(s, x, x))), nil)
	expectEqual(t, must(weft.ClipGradNorm(tensors{x}, 20)), 10)
	expectEqual(t, optimizer.SetLearningRate(0.25), nil)
	expectEqual(t, optimizer.Step(), nil)
	expectEqual(t, x.Freeze(), nil)
	expectEqual(t, x.RequiresGrad(), false)

	path := filepath.Join(t.TempDir(), "x.safetensors")
	expectEqual(t, weft.SaveSafetensors(path, map[string]*weft.Tensor{"x": x}, nil), nil)
	expectEqual(t, must(weft.ToSlice[float32](must(weft.LoadSafetensors(s, path))["x"])), []float32{1.5, -2})
}

func TestManyBackwardsMayWaitForHooksAtOnce(t *testing.T) {
	a, _ := startPair(t, handlers{
		"negate": func(s *weft.Scope, x *weft.Tensor) *weft.Tensor { return ops.Neg(s, x) },
	})
	s := closing(t, a.NewScope())
	x := parameter(t, s)
	hook := must(weft.AddGradientHook(s, x, "negate"))
	const count = 200
	failures := make(chan error)
	for i := 0; i < count; i++ {
		loss := ops.Sum(s, x)
		go func() { failures <- s.Backward(background, loss) }()
	}
	for i := 0; i < count; i++ {
		expectEqual(t, <-failures, nil)
	}
	expectEqual(t, hook.Close(), nil)
	expectEqual(t, s.Backward(background, ops.Sum(s, x)), nil)
	expectEqual(t, must(weft.ToSlice[float32](must(s.Gradient(x)))), []float32{1 - count, 1 - count})
}

type flusher struct{ closed atomic.Bool }

func (*flusher) ClassName() string { return "Flusher" }

func (f *flusher) Close() error {
	f.closed.Store(true)
	panic("a closer's panic is only logged")
}

// X37
func TestShutdownReturnsAfterServedObjectsHaveBeenClosed(t *testing.T) {
	object := new(flusher)
	a, b := startPair(t, handlers{"make": func() *flusher { return object }})
	must(weft.Remote(background, closing(t, a.NewScope()), "b", "make"))
	other := make(chan error)
	go func() { other <- a.Shutdown(background) }()
	expectEqual(t, b.Shutdown(background), nil)
	expectEqual(t, object.closed.Load(), true)
	expectEqual(t, <-other, nil)
}
