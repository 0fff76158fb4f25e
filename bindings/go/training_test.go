package weft_test

import (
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
	optimizer := must(weft.NewDistOptimizer(background, pass, weft.Algorithm{Name: "sign"}, must(weft.Share(pass, x))))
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
	slopes := must(s.Gradients(ops.Sum(s, ops.Mul(s, x, ops.Mul(s, x, x))), tensors{x}, true))
	curvature := must(s.Gradients(ops.Sum(s, slopes[0]), tensors{x}, false))
	expectEqual(t, must(weft.ToSlice[float32](curvature[0])), []float32{18, -24})
}

func TestLocalStepsAreCompiledClippedAndSaved(t *testing.T) {
	s := localScope(t)
	x := parameter(t, s)
	backward := must(weft.NewCompiledBackward())
	defer backward.Close()
	optimizer := must(weft.NewOptimizer(weft.SGD(1), x))
	defer optimizer.Close()
	expectEqual(t, backward.Run(s, ops.Sum(s, ops.Mul(s, x, x))), nil)
	expectEqual(t, must(weft.ClipGradNorm(20, x)), 10)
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
