// Package soak has the tests that look for slow growth.
package soak

import (
	"context"
	"runtime"
	"runtime/debug"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// residentKiB leaves out Go's garbage, of which there is more or less from moment to moment.
func residentKiB() int {
	debug.FreeOSMemory()
	return testgroup.ProcessStatus("VmRSS")
}

// expectNoGrowth compares the process after the last round with what it was after round baseline.
func expectNoGrowth(t *testing.T, baseline, rounds int, round func()) {
	held := weft.LiveHandles()
	var before int
	for done := 1; done <= rounds; done++ {
		round()
		if done == baseline {
			before = residentKiB()
		}
	}
	after := residentKiB()
	// Last rounds without the collector, whose finalizers would hide a leak.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for i := 0; i < 100; i++ {
		round()
	}
	testgroup.Eventually(t, "the rounds hold no handle", func() bool { return weft.LiveHandles() <= held })

	t.Logf("%d KiB after %d rounds, %d KiB after %d", before, baseline, after, rounds)
	if after > before+before/10 {
		t.Error("the process grew by more than a tenth")
	}
	if count := runtime.NumGoroutine(); count > 20 {
		t.Errorf("%d goroutines are left", count)
	}
}

func TestTrainingDoesNotGrow(t *testing.T) {
	ctx := context.Background()
	workers := testgroup.Start(t, map[string]any{
		"forward": func(ctx context.Context, s *weft.Scope, weight *weft.RRef, x *weft.Tensor) (any, error) {
			w, err := weft.LocalValue[*weft.Tensor](ctx, s, weight)
			return ops.Linear(s, ops.Relu(s, x), w, nil), err
		},
		"parameter": func(s *weft.Scope, rows, columns int) (any, error) {
			w := ops.Full(s, []int{rows, columns}, 0.01)
			return w, w.RequireGrad()
		},
	}, "trainer", "server")
	model := workers[0].NewScope()
	defer model.Close()
	first := testgroup.Must(weft.Remote(ctx, model, "trainer", "parameter", 32, 16))
	second := testgroup.Must(weft.Remote(ctx, model, "server", "parameter", 4, 32))
	weight := testgroup.Must(weft.LocalValue[*weft.Tensor](ctx, model, first))
	optimizer := testgroup.Must(weft.NewDistOptimizer(ctx, model, weft.Adam(1e-3), first, second))
	images := []float32{0: 1, 17: 1, 34: 1, 51: 1, 63: 0}

	var losses [2]float64 // The first and the latest.
	step := func() {
		pass := workers[0].BeginPass()
		defer pass.Close()
		hidden := ops.Linear(pass, weft.FromSlice(pass, images, 4, 16), weight, nil)
		scores := testgroup.Must(weft.Call[*weft.Tensor](ctx, pass, "server", "forward", second, hidden))
		loss := ops.CrossEntropyLoss(pass, scores, weft.FromSlice(pass, []int64{0, 0, 0, 1}, 4), nil)
		testgroup.Check(t, optimizer.Minimize(ctx, pass, loss))
		if losses[1] = testgroup.Must(loss.Item()); losses[0] == 0 {
			losses[0] = losses[1]
		}
	}
	expectNoGrowth(t, 1000, 100_000, step)
	if !(losses[1] < losses[0]/2) {
		t.Errorf("the loss went from %g to %g", losses[0], losses[1])
	}
	model.Close()
	testgroup.Shutdown(t, workers)
}

// X32
func TestAMillionHandlerCallsLeakNothing(t *testing.T) {
	ctx := context.Background()
	workers := testgroup.Start(t, map[string]any{
		"echo": func(x *weft.Tensor, n int) (*weft.Tensor, int, error) {
			if n%100 == 0 {
				return nil, 0, weft.ErrAborted
			}
			return x, n, nil
		},
	}, "client", "server")
	inputs := workers[0].NewScope()
	defer inputs.Close()
	x, n := ops.Ones(inputs, []int{16}), 0
	expectNoGrowth(t, 10_000, 1_000_000, func() {
		n++
		echo, err := weft.Call[struct {
			X *weft.Tensor
			N int
		}](ctx, workers[0], "server", "echo", x, n)
		if (err != nil) != (n%100 == 0) || err == nil && echo.N != n {
			t.Fatalf("call %d gave %v, %v", n, echo, err)
		}
		echo.X.Close()
	})
	testgroup.Shutdown(t, workers)
}
