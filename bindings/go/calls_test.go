package weft_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func TestHandlersMayHaveAnySignature(t *testing.T) {
	a, b := startPair(t, handlers{
		"nothing": func() {},
		"divide":  func(x, y int) (int, int, error) { return x / y, x % y, nil },
		"count":   func(_ context.Context, _ *weft.Scope, _ string, rest ...int) int { return len(rest) },
		"later": func(ctx context.Context, s *weft.Scope, n int) *weft.Future[int] {
			return weft.CallAsync[int](ctx, s, "a", "echo", n)
		},
	})
	expectEqual(t, must(weft.Call[any](background, a, "b", "nothing")), nil)
	expectEqual(t, must(weft.Call[[2]int](background, a, "b", "divide", 7, 2)), [2]int{3, 1})
	expectEqual(t, must(weft.Call[int](background, a, "b", "count", "x", 1, 2)), 2)
	expectEqual(t, must(weft.Call[int](background, a, "b", "later", 5)), 5)
	expectError(t, errorOf(weft.Call[any](background, a, "b", "divide", 1)),
		weft.ErrInvalidArgument, "got 1 arguments")
	expectError(t, errorOf(weft.Call[any](background, a, "b", "divide", "x", "y")),
		weft.ErrInvalidArgument, "a string as a Go int")

	expectError(t, b.Register("echo", func() {}), weft.ErrAlreadyExists, "echo")
	for _, bad := range []any{nil, 5, (func())(nil), func(int, context.Context) {}} {
		expectError(t, b.Register("bad", bad), weft.ErrInvalidArgument, "handler")
	}
	testgroup.Check(t, b.Register("late", func() int { return 1 }))
	expectEqual(t, must(weft.Call[int](background, a, "b", "late")), 1)
}

// X31
func TestHoweverAHandlerFailsItFailsOnlyItsCall(t *testing.T) {
	cases := map[string]struct {
		handler any
		kind    error
		text    string
	}{
		"plain":     {func() error { return io.EOF }, weft.ErrUnknown, "EOF"},
		"coded":     {func() error { return fmt.Errorf("row 3: %w", weft.ErrDataLoss) }, weft.ErrDataLoss, "row 3"},
		"canceled":  {func() error { return context.Canceled }, context.Canceled, ""},
		"no_code":   {func() error { return &weft.Error{Message: "m"} }, weft.ErrUnknown, "m"},
		"nil_error": {func() error { return (*weft.Error)(nil) }, weft.ErrUnknown, "panic"},
		"panics":    {func() { panic("boom") }, weft.ErrUnknown, "panic: boom"},
		"faults":    {func() int { return *(*int)(nil) }, weft.ErrUnknown, "nil pointer"},
		"panic_nil": {func() { panic(nil) }, weft.ErrUnknown, ""},
		"exits":     {runtime.Goexit, weft.ErrUnknown, "without an answer"},
		"operator":  {func(s *weft.Scope) any { return ops.Relu(s, nil) }, weft.ErrInvalidArgument, "relu"},
		"result":    {func() any { return func() {} }, weft.ErrInvalidArgument, "func()"},
		"closes":    {func(s *weft.Scope) { s.Close() }, weft.ErrAborted, ""},
	}
	served := handlers{}
	for name, each := range cases {
		served[name] = each.handler
	}
	a, _ := startPair(t, served)
	for round := 0; round < 10; round++ {
		for name, each := range cases {
			err := errorOf(weft.Call[any](background, a, "b", name))
			expectError(t, err, each.kind, each.text)
			var failure *weft.Error
			if !errors.As(err, &failure) || failure.Worker != "b" || failure.Function != name {
				t.Fatalf("%s: the origin of %#v is wrong", name, err)
			}
		}
	}
	expectEcho(t, a, 1)
}

// X35
func TestTheEndOfAContextEndsACallThatIsStillBeingServed(t *testing.T) {
	g := newGate()
	a, _ := startPair(t, handlers{"hold": g.hold})
	defer close(g.opened)
	s := closing(t, a.NewScope())
	pending := must(weft.Remote(background, s, "b", "hold"))
	<-g.entered
	waits := map[string]func(context.Context) error{
		"Call": func(ctx context.Context) error { return errorOf(weft.Call[any](ctx, s, "b", "hold")) },
		"CallAsync": func(ctx context.Context) error {
			return errorOf(weft.CallAsync[any](ctx, s, "b", "hold").Wait(background))
		},
		"Wait": func(ctx context.Context) error {
			return errorOf(weft.CallAsync[any](background, s, "b", "hold").Wait(ctx))
		},
		"ToHere": func(ctx context.Context) error {
			g.entered <- struct{}{}
			return errorOf(weft.ToHere[any](ctx, s, pending))
		},
	}
	for name, wait := range waits {
		t.Run(name+"/cancel", func(t *testing.T) {
			ctx, cancel := context.WithCancel(background)
			go func() { <-g.entered; cancel() }()
			err := wait(ctx)
			expectError(t, err, context.Canceled, "")
			expectError(t, err, weft.ErrCanceled, "")
		})
	}
	for name, wait := range waits {
		t.Run(name+"/deadline", func(t *testing.T) {
			ctx, cancel := context.WithTimeout(background, 5*time.Millisecond)
			defer cancel()
			err := wait(ctx)
			expectError(t, err, context.DeadlineExceeded, "")
			expectError(t, err, weft.ErrDeadlineExceeded, "")
		})
	}
}

func TestAnAbandonedWaitSpoilsNeitherFutureNorReference(t *testing.T) {
	g := newGate()
	a, _ := startPair(t, handlers{"slow": func(ctx context.Context) int { g.hold(ctx); return 4 }})
	s := closing(t, a.NewScope())
	future := weft.CallAsync[int](background, s, "b", "slow")
	own := must(weft.Remote(background, s, "a", "slow"))
	for _, wait := range []func(context.Context) error{
		func(ctx context.Context) error { return errorOf(future.Wait(ctx)) },
		func(ctx context.Context) error { return errorOf(weft.LocalValue[int](ctx, s, own)) },
		own.Created,
	} {
		ctx, cancel := context.WithTimeout(background, 5*time.Millisecond)
		expectError(t, wait(ctx), context.DeadlineExceeded, "")
		cancel()
	}
	close(g.opened)
	<-future.Done()
	expectEqual(t, must(future.Wait(background)), 4)
	expectEqual(t, must(weft.ToHereAsync[int](background, s, own).Wait(background)), 4)
}

func TestADeadlineReplacesTheWorkersTimeout(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	w := must(weft.Join(background, weft.WorkerOptions{Name: "w", CallTimeout: time.Millisecond}))
	defer w.Close()
	g := newGate()
	testgroup.Check(t, w.Register("hold", g.hold))
	ctx, cancel := context.WithTimeout(background, testgroup.Limit)
	defer cancel()
	patient := weft.CallAsync[any](ctx, w, "w", "hold")
	defer patient.Close()
	expectError(t, errorOf(weft.Call[any](background, w, "w", "hold")), context.DeadlineExceeded, "")
	close(g.opened)
	testgroup.Check(t, errorOf(patient.Wait(ctx)))
}

// X16, X32
func TestNestedCallsDoNotRunOutOfHandlers(t *testing.T) {
	a, _ := startPair(t, handlers{"bounce": func(ctx context.Context, s *weft.Scope, n int) (int, error) {
		if n == 0 {
			return 0, nil
		}
		depth, err := weft.Call[int](ctx, s, must(s.Caller()), "bounce", n-1)
		return depth + 1, err
	}})
	expectEqual(t, must(weft.Call[int](background, a, "b", "bounce", 1000)), 1000)
	expectEcho(t, a, 1)
}

// X35
func TestTenThousandGoroutinesShareAFewThreads(t *testing.T) {
	const count = 10000
	g := newGate()
	a := testgroup.Start(t, handlers{
		"hold": func(ctx context.Context, n int) int { g.hold(ctx); return n },
	}, "a", "b")[0]
	before := testgroup.ProcessStatus("Threads")
	go func() {
		for i := 0; i < count; i++ {
			<-g.entered
		}
		close(g.opened)
	}()
	testgroup.InParallel(count, func(i int) {
		if got, err := weft.Call[int](background, a, "b", "hold", i); got != i || err != nil {
			t.Errorf("call %d gave %d, %v", i, got, err)
		}
	})
	// Go keeps every thread that it has made, so this is the most that there were.
	added := testgroup.ProcessStatus("Threads") - before
	t.Logf("%d threads were added", added)
	if limit := 100 + 8*runtime.GOMAXPROCS(0); added > limit {
		t.Errorf("%d threads were added, more than %d", added, limit)
	}
}

// X35
func TestAPassFollowsItsScopeFromThreadToThread(t *testing.T) {
	a, _ := startPair(t, handlers{
		"scale": func(s *weft.Scope, x *weft.Tensor, by int) any { return ops.MulScalar(s, x, by) },
	})
	x := weft.FromSlice(closing(t, a.NewScope()), []float32{1})
	testgroup.Check(t, x.RequireGrad())
	onNewThread := func(body func()) {
		testgroup.InParallel(1, func(int) { runtime.LockOSThread(); body() })
	}
	testgroup.InParallel(16, func(i int) {
		pass := a.BeginPass()
		defer pass.Close()
		quiet := pass.WithoutGrad()
		defer quiet.Close()
		var y *weft.Tensor
		onNewThread(func() {
			expectEqual(t, ops.Neg(quiet, x).RequiresGrad(), false)
			y = must(weft.Call[*weft.Tensor](background, pass, "b", "scale", ops.Neg(pass, x), i))
		})
		onNewThread(func() { expectEqual(t, pass.Backward(background, y), nil) })
		expectEqual(t, must(must(pass.Gradient(x)).Item()), float64(-i))
		_, inPass := pass.PassID()
		expectEqual(t, inPass, true)
	})
	testgroup.Eventually(t, "the passes end", func() bool { return must(a.Stats()) == weft.WorkerStats{} })
}

type closable struct{ closes atomic.Int32 }

func (*closable) ClassName() string { return "Closable" }
func (c *closable) Close() error    { c.closes.Add(1); return nil }

// X34
func TestAnObjectIsClosedAfterItsLastReference(t *testing.T) {
	shared, witness := new(closable), new(closable)
	a, b := startPair(t, handlers{
		"get":             func() weft.Object { return shared },
		"Closable.closes": func(c *closable) int32 { return c.closes.Load() },
		"Closable.other":  func(*Counter) {},
	})
	first := must(weft.Remote(background, a, "b", "get"))
	second := must(weft.Remote(background, a, "b", "get"))
	testgroup.Check(t, first.Created(background))
	testgroup.Check(t, second.Created(background))
	expectEqual(t, must(first.Info()).Owner, weft.WorkerInfo{Name: "b", Rank: 1})
	expectError(t, errorOf(weft.Call[any](background, a, first, "other")),
		weft.ErrInvalidArgument, "closable as a Go *weft_test.Counter")

	first.Close()
	testgroup.Eventually(t, "one is left", func() bool { return must(b.Stats()).OwnedRRefs == 1 })
	must(weft.Share(b, witness)).Close()
	testgroup.Eventually(t, "a later release is heard", func() bool { return witness.closes.Load() == 1 })
	expectEqual(t, must(weft.Call[int](background, a, second, "closes")), 0)
	second.Close()
	testgroup.Eventually(t, "it is closed", func() bool { return shared.closes.Load() == 1 })
}

func TestASchemaMustFitItsFunction(t *testing.T) {
	a, _ := startPair(t, handlers{})
	pair := func(_ context.Context, x, y int) int { return x + y }
	expectError(t, a.Register("few(int x) -> int", pair), weft.ErrInvalidArgument, "has 1 parameters")
	expectError(t, a.Register("many(int x, int y, int z) -> int", pair), weft.ErrInvalidArgument, "takes 2")
	expectEqual(t, a.Register("few(int x, *, int y=1) -> int", pair), nil)
	expectEqual(t, a.Register("open(int x, ...) -> int", pair), nil)
	expectEqual(t, a.Register("rest(int x, int y) -> ()", func(...int) {}), nil)
}

func TestAContextsErrorNamesTheCall(t *testing.T) {
	g := newGate()
	a, _ := startPair(t, handlers{"hold": g.hold})
	ctx, cancel := context.WithCancel(background)
	go func() {
		<-g.entered
		cancel()
	}()
	for _, want := range []string{`gave up waiting for "hold" on worker "b"`, `did not start "hold" on worker "b"`} {
		err := errorOf(weft.Call[any](ctx, a, "b", "hold"))
		expectError(t, err, context.Canceled, want)
		expectEqual(t, err.(*weft.Error).DidNotRun, want[0] == 'd')
	}
	// The others' next collective would not be the one to make again.
	expectEqual(t, weft.Barrier(ctx, a).(*weft.Error).DidNotRun, false)
}
