// Package soak has the tests that look for slow growth, in a trainer and in its server's process.
package soak

import (
	"context"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// Makes a copy of this program the server.
const portVariable = "WEFT_SOAK_STORE_PORT"

var ctx = context.Background()

func must[T any](value T, err error) T { return testgroup.Must(value, err) }

var handlers = map[string]any{
	// It leaves out Go's garbage, of which there is more or less from moment to moment.
	"resident_kib": func() int {
		debug.FreeOSMemory()
		return testgroup.ProcessStatus("VmRSS")
	},
	"parameter": func(s *weft.Scope, rows, columns int) (any, error) {
		values := make([]float32, rows*columns)
		for i := range values {
			values[i] = float32(math.Sin(float64(i*i))) / 10
		}
		w := weft.FromSlice(s, values, rows, columns)
		return w, w.RequireGrad()
	},
	"forward": func(s *weft.Scope, weight *weft.RRef, x *weft.Tensor) (any, error) {
		w, err := weft.LocalValue[*weft.Tensor](ctx, s, weight)
		return ops.Linear(s, ops.Relu(s, x), w, nil), err
	},
	"echo": func(x *weft.Tensor, n int) (*weft.Tensor, int, error) {
		if n%100 == 0 {
			return nil, 0, weft.ErrAborted
		}
		return x, n, nil
	},
}

var names = [2]string{"trainer", "server"}

func join(rank, port int) (*weft.Worker, error) {
	w := must(weft.NewWorker(weft.WorkerOptions{
		Name: names[rank], Rank: weft.Ptr(rank), WorldSize: 2, JoinTimeout: testgroup.Limit,
		StoreHost: "127.0.0.1", StorePort: port, HostsStore: new(bool),
	}))
	for name, handler := range handlers {
		if err := w.Register(name, handler); err != nil {
			return nil, err
		}
	}
	return w, w.Start(ctx)
}

var garbage []*int

// warmCollector has Go build its collector's tables, about 1 MiB, which a server that allocates
// little would otherwise do only after the baseline.
func warmCollector() {
	for i := 0; i < 1<<18; i++ {
		garbage = make([]*int, i%32)
	}
}

func TestMain(m *testing.M) {
	warmCollector()
	port, err := strconv.Atoi(os.Getenv(portVariable))
	if err != nil {
		os.Exit(m.Run())
	}
	if err := must(join(1, port)).Shutdown(ctx); err != nil {
		log.Fatal(err)
	}
	if handles, bytes := weft.LiveHandles(), weft.MemoryUsed(); handles != 0 || bytes != 0 {
		log.Fatalf("the server ends with %d handles and %d bytes of tensors", handles, bytes)
	}
}

// startPair returns a scope of the trainer. When the test ends, neither process may hold anything.
func startPair(t *testing.T) *weft.Scope {
	collector := debug.SetGCPercent(100)
	t.Cleanup(func() { debug.SetGCPercent(collector) })
	testgroup.ExpectNoLeak(t)
	store := must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	server := exec.Command(must(os.Executable()))
	server.Env = append(os.Environ(), portVariable+"="+strconv.Itoa(store.Port()))
	server.Stderr = os.Stderr
	testgroup.Check(t, server.Start())
	w := must(join(0, store.Port()))
	s := w.NewScope()
	t.Cleanup(func() {
		s.Close()
		testgroup.Check(t, w.Shutdown(ctx))
		testgroup.Check(t, server.Wait())
		store.Close()
	})
	return s
}

// expectNoGrowth compares each process after the last round with itself after round baseline.
func expectNoGrowth(t *testing.T, s *weft.Scope, baseline, rounds int, round func()) {
	run := func(count int) (kib [2]int) {
		for i := 0; i < count; i++ {
			round()
		}
		for rank := range kib {
			kib[rank] = must(weft.Call[int](ctx, s, rank, "resident_kib"))
		}
		return kib
	}
	before := run(baseline)
	for rank, after := range run(rounds - baseline) {
		t.Logf("%s: %d KiB after %d rounds, %d after %d", names[rank], before[rank], baseline, after, rounds)
		if after > before[rank]+before[rank]/10 {
			t.Errorf("the %s grew by more than a tenth", names[rank])
		}
	}
	// A few more without the collector, whose finalizers would hide a leak.
	debug.SetGCPercent(-1)
	for i := 0; i < 10; i++ {
		round()
	}
}

func TestTrainingDoesNotGrow(t *testing.T) {
	s := startPair(t)
	first := must(weft.Remote(ctx, s, "trainer", "parameter", 128, 64))
	second := must(weft.Remote(ctx, s, "server", "parameter", 10, 128))
	weight := must(weft.LocalValue[*weft.Tensor](ctx, s, first))
	optimizer := must(weft.NewDistOptimizer(ctx, s, weft.Adam(1e-3), first, second))
	// The sizes are those of the digits example. Each image is one pixel, which tells its label.
	images, labels := make([]float32, 64*64), make([]int64, 64)
	for i := range labels {
		images[i*64+i], labels[i] = 1, int64(i%10)
	}

	latest := math.NaN()
	expectNoGrowth(t, s, 1000, 100_000, func() {
		pass := s.BeginPass()
		defer pass.Close()
		hidden := ops.Linear(pass, weft.FromSlice(pass, images, 64, 64), weight, nil)
		scores := must(weft.Call[*weft.Tensor](ctx, pass, "server", "forward", second, hidden))
		loss := ops.CrossEntropyLoss(pass, scores, weft.FromSlice(pass, labels, 64), nil)
		testgroup.Check(t, optimizer.Minimize(ctx, pass, loss))
		latest = must(loss.Item())
	})
	if !(latest < 0.1) {
		t.Errorf("the loss ends at %g", latest)
	}
}

// X32
func TestAMillionHandlerCallsLeakNothing(t *testing.T) {
	s := startPair(t)
	x, n := ops.Ones(s, []int{16}), 0
	expectNoGrowth(t, s, 10_000, 1_000_000, func() {
		n++
		echo, err := weft.Call[struct {
			X *weft.Tensor
			N int
		}](ctx, s.Worker(), "server", "echo", x, n)
		if (err != nil) != (n%100 == 0) || err == nil && echo.N != n {
			t.Fatalf("call %d gave %v, %v", n, echo, err)
		}
		echo.X.Close()
	})
}
