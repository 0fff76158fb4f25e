package weft_test

import (
	"errors"
	"io"
	"reflect"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// A kit is one of everything that can be closed.
type kit struct {
	tensor        *weft.Tensor
	rref          *weft.RRef
	future        *weft.Future[int]
	optimizer     *weft.Optimizer
	distOptimizer *weft.DistOptimizer
	store         *weft.StoreServer
	scope         *weft.Scope
	worker        *weft.Worker
}

func newKit() kit {
	k := kit{worker: must(weft.Join(background, weft.WorkerOptions{Name: "w"}))}
	k.scope = k.worker.BeginPass()
	k.tensor = must(weft.Keep(ops.Ones(k.scope, nil)))
	k.tensor.RequireGrad()
	k.worker.Register("one", func() int { return 1 })
	k.rref = must(weft.Share(k.scope, k.tensor))
	k.future = weft.CallAsync[int](background, k.worker, "w", "one")
	k.optimizer = must(weft.NewOptimizer(k.worker, weft.SGD(1), k.tensor))
	k.distOptimizer = must(weft.NewDistOptimizer(background, k.worker, weft.SGD(1), k.rref))
	k.store = must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	return k
}

func (k kit) closers() []io.Closer {
	return []io.Closer{k.tensor, k.rref, k.future, k.optimizer, k.distOptimizer, k.store, k.scope, k.worker}
}

func (k kit) close(t *testing.T) {
	for _, each := range k.closers() {
		expectEqual(t, each.Close(), nil)
	}
}

// use returns the outcome of each use that can fail, and makes the others too.
func (k kit) use() map[string]error {
	_ = k.tensor.String() + k.tensor.DType().String() + k.worker.Options().Name
	k.tensor.Shape()
	k.tensor.Numel()
	k.tensor.RequiresGrad()
	k.store.Port()
	k.scope.PassID()
	<-k.future.Done()
	k.future.Cancel()
	child, pass := k.scope.WithoutGrad(), k.worker.BeginPass()
	defer child.Close()
	defer pass.Close()
	weft.FromSlice(child, []int8{1})
	ops.Neg(child, k.tensor)
	async := weft.CallAsync[int](background, k.scope, "w", "one")
	return map[string]error{
		"Item":        errorOf(k.tensor.Item()),
		"ToSlice":     errorOf(weft.ToSlice[float32](k.tensor)),
		"RequireGrad": k.tensor.RequireGrad(),
		"Info":        errorOf(k.rref.Info()),
		"Created":     k.rref.Created(background),
		"ToHere":      errorOf(weft.ToHere[any](background, k.scope, k.rref)),
		"Future.Wait": errorOf(k.future.Wait(background)),
		"Step":        k.optimizer.Step(),
		"DistStep":    k.distOptimizer.Step(background, k.scope),
		"Operator":    child.Err(),
		"BeginPass":   pass.Err(),
		"Gradient":    errorOf(k.scope.Gradient(k.tensor)),
		"CallAsync":   errorOf(async.Wait(background)),
		"Call":        errorOf(weft.Call[int](background, k.worker, "w", "one")),
		"Remote":      errorOf(weft.Remote(background, k.scope, "w", "one")),
		"Stats":       errorOf(k.worker.Stats()),
	}
}

// X31, X33
func TestWhatIsNilZeroOrClosedGivesErrors(t *testing.T) {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	closed := newKit()
	for name, err := range closed.use() {
		if err != nil {
			t.Errorf("%s fails before Close: %v", name, err)
		}
	}
	closed.close(t)
	zero := kit{
		new(weft.Tensor), new(weft.RRef), new(weft.Future[int]), new(weft.Optimizer),
		new(weft.DistOptimizer), new(weft.StoreServer), new(weft.Scope), new(weft.Worker),
	}
	for state, k := range map[string]kit{"nil": {}, "zero": zero, "closed": closed} {
		outcomes := k.use()
		outcomes["Register"] = k.worker.Register("late", func() {})
		outcomes["Start"] = k.worker.Start(background)
		for name, err := range outcomes {
			if !errors.Is(err, weft.ErrInvalidArgument) && !errors.Is(err, weft.ErrFailedPrecondition) {
				t.Errorf("%s on what is %s gave %v", name, state, err)
			}
		}
		k.close(t)
		k.close(t)
	}
}

// X31
func TestNilArgumentsGiveErrors(t *testing.T) {
	a, _ := startPair(t, handlers{})
	x := ops.Ones(closing(t, a.NewScope()), nil)
	for _, err := range []error{
		errorOf(weft.Call[any](nil, a, "b", "echo", 1)),
		errorOf(weft.Call[any](background, nil, "b", "echo", 1)),
		errorOf(weft.Call[any](background, a, nil, "echo", 1)),
		errorOf(weft.Call[any](background, a, x, "echo", 1)),
		weft.View[float32](x, nil),
		a.Start(nil),
		new(weft.Worker).Shutdown(background),
	} {
		expectError(t, err, weft.ErrInvalidArgument, "")
	}
	expectEcho(t, a, 1)
}

// X31
func TestWhatIsForeignGivesErrors(t *testing.T) {
	a, b := startPair(t, handlers{})
	s := closing(t, a.NewScope())
	x := ops.Ones(s, nil)
	ofA := must(weft.Share(s, x))
	expectError(t, errorOf(weft.ToHere[any](background, b, ofA)), weft.ErrInvalidArgument, "")
	expectError(t, errorOf(weft.Call[any](background, b, "a", "echo", ofA)), weft.ErrInvalidArgument, "")
	expectError(t, errorOf((*weft.RRef)(x).Info()), weft.ErrInvalidArgument, "")
	expectError(t, errorOf(weft.ToSlice[float32]((*weft.Tensor)(ofA))), weft.ErrInvalidArgument, "")
	expectError(t, errorOf(s.Caller()), weft.ErrFailedPrecondition, "request")
}

// X33
func TestClosingACopyOfTheStructHarmsNothingElse(t *testing.T) {
	s := localScope(t)
	for _, original := range []*weft.Tensor{ops.Ones(s, nil), must(weft.Keep(ops.Ones(s, nil)))} {
		holder := new(struct{ _, copied weft.Tensor })
		// As *original, which go vet would refuse.
		reflect.ValueOf(&holder.copied).Elem().Set(reflect.ValueOf(original).Elem())
		holder.copied.Close()
		next := ops.Ones(s, nil)
		expectError(t, errorOf(original.Item()), weft.ErrInvalidArgument, "")
		original.Close()
		expectEqual(t, must(next.Item()), 1)
	}
}

// X33
func TestCloseMayRaceWithUse(t *testing.T) {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	for round := 0; round < 64; round++ {
		k := newKit()
		k.optimizer.Close() // Its steps would race with the reads of the tensor.
		closers := k.closers()
		testgroup.InParallel(4, func(i int) {
			if i%2 == 0 {
				for name, err := range k.use() {
					var failure *weft.Error
					if err != nil && (!errors.As(err, &failure) || failure.Code == weft.ErrInternal) {
						t.Errorf("%s gave %#v", name, err)
					}
				}
				return
			}
			for next := range closers {
				k.tensor.Item() // Lets the uses get under way.
				closers[(round+next)%len(closers)].Close()
			}
		})
	}
}
