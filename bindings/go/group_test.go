package weft_test

import (
	"context"
	"errors"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// M1, M5, M6, M7, M12
func TestMembersAndClientsComeAndGo(t *testing.T) {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	store := must(weft.NewMemoryStore())
	defer store.Close()
	join := func(options weft.WorkerOptions) *weft.Worker {
		options.Store = store
		w := must(weft.Join(background, options))
		t.Cleanup(func() { w.Close() })
		return w
	}
	a := join(weft.WorkerOptions{Name: "a", Rank: weft.Ptr(7)})
	assigned, client := join(weft.WorkerOptions{}), join(weft.WorkerOptions{Client: true})
	members := []weft.WorkerInfo{{Name: "worker0"}, {Name: "a", Rank: 7}}
	expectEqual(t, assigned.Options().Rank, nil)
	expectEqual(t, must(assigned.Info()), members[0])
	expectEqual(t, must(client.Members()), members)
	testgroup.Check(t, a.Register("who", (*weft.Scope).Caller))
	expectEqual(t, must(weft.Call[weft.WorkerInfo](background, client, members[1], "who")), must(client.Info()))
	expectEqual(t, must(client.Info()).Rank, weft.NoRank)
	expectEqual(t, must(client.ChannelTo("a")) != "", true)
	expectError(t, weft.Barrier(background, client), weft.ErrFailedPrecondition, "client")
	testgroup.InParallel(2, func(i int) {
		w := []*weft.Worker{assigned, a}[i]
		expectEqual(t, must(weft.AllGather(background, w, i)), map[string]int{"worker0": 0, "a": 1})
		expectEqual(t, weft.Barrier(background, w, "a", "worker0"), nil)
	})
	testgroup.Check(t, assigned.Shutdown(background))
	expectEqual(t, must(a.Members()), members[1:])
	expectError(t, errorOf(weft.Call[any](background, a, "worker0", "who")), weft.ErrNotFound, "unknown worker")
}

func TestRankZeroCanBeAskedForInADynamicGroup(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	store := must(weft.NewMemoryStore())
	defer store.Close()
	first := must(weft.Join(background, weft.WorkerOptions{Name: "a", Rank: weft.Ptr(0), Store: store}))
	defer first.Close()
	expectEqual(t, first.Options().Rank, weft.Ptr(0))
	_, err := weft.Join(background, weft.WorkerOptions{Name: "b", Rank: weft.Ptr(0), Store: store})
	expectError(t, err, weft.ErrAlreadyExists, "rank")
}

// X9, X10, X15
func TestJoinsAndDeathsAreEvents(t *testing.T) {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	store := must(weft.NewMemoryStore())
	defer store.Close()
	a := must(weft.Join(background, weft.WorkerOptions{Name: "a", Store: store}))
	defer a.Close()
	brief, cancel := context.WithTimeout(background, time.Millisecond)
	defer cancel()
	expectError(t, errorOf(a.NextGroupEvent(brief, 0)), context.DeadlineExceeded, "")
	b := must(weft.Join(background, weft.WorkerOptions{Name: "b", Store: store}))
	member := weft.WorkerInfo{Name: "b", Rank: 1}
	expectEqual(t, must(a.NextGroupEvent(background, 0)), weft.GroupEvent{Number: 1, Kind: weft.GroupJoined, Member: member})
	orphan := must(weft.Remote(background, a, "b", "aten::ones", []int{1}))
	defer orphan.Close()
	held := must(weft.Remote(background, b, "a", "aten::ones", []int{1}))
	defer held.Close()
	testgroup.Check(t, held.Created(background))
	b.Close()
	expectEqual(t, must(a.NextGroupEvent(background, 1)),
		weft.GroupEvent{Number: 2, Kind: weft.GroupDied, Member: member, Cause: "it has exited"})
	expectError(t, errorOf(weft.TypeOf(background, a, orphan)), weft.ErrUnavailable, `"b"`)
	testgroup.Eventually(t, "it is reclaimed", func() bool { return must(a.Stats()).OwnedRRefs == 0 })
}

// T1, F2
func TestSettingsReadBack(t *testing.T) {
	a, _ := startPair(t, handlers{})
	expectEqual(t, must(a.DefaultTimeout()), time.Minute)
	testgroup.Check(t, a.SetDefaultTimeout(0))
	expectEqual(t, must(a.DefaultTimeout()), -1)
	faults := weft.Faults{"fork": {FailedSends: 1, LostReplies: 2, Delay: time.Second / 4}}
	testgroup.Check(t, a.InjectFaults(faults))
	expectError(t, a.InjectFaults(weft.Faults{"call": {Delay: -1}}), weft.ErrInvalidArgument, "negative")
	expectEqual(t, must(a.Faults()), faults)
}

// A11, R10, X2, X3, X17
func TestReferencesAreAskedCanceledAndTrained(t *testing.T) {
	a, b := startPair(t, handlers{"hold": newGate().hold})
	pass := closing(t, a.BeginPass())
	held := must(weft.Remote(background, pass, "b", "hold"))
	expectEqual(t, held.CancelCreation(), true)
	expectError(t, held.Created(background), context.Canceled, "")

	weight := weft.FromSlice(pass, []float32{3})
	testgroup.Check(t, weight.RequireGrad())
	optimizer := must(weft.NewDistOptimizer(background, pass, weft.SGD(1), must(weft.Share(pass, weight))))
	loss := must(weft.Remote(background, pass, must(b.Info()), "aten::sum", ops.MulScalar(pass, weight, 2)))
	expectEqual(t, must(weft.TypeOf(background, pass, loss)), "Tensor")
	testgroup.Check(t, pass.BackwardFrom(background, loss, false))
	testgroup.Check(t, optimizer.Step(background, pass))
	testgroup.Check(t, optimizer.Step(background, pass))
	expectEqual(t, must(optimizer.AppliedBy(pass)), []weft.WorkerInfo{{Name: "a"}})
	expectEqual(t, must(weight.Item()), 1)
}

// X17, X18
func TestAHandlersContextFollowsItsCallers(t *testing.T) {
	contexts, leave := make(chan context.Context), make(chan struct{})
	g := newGate()
	a, _ := startPair(t, handlers{
		"look": func(ctx context.Context) { contexts <- ctx; <-leave },
		"hold": g.hold,
		"defer": func(ctx context.Context, s *weft.Scope) *weft.Future[any] {
			contexts <- ctx
			return weft.CallAsync[any](ctx, s, "a", "hold")
		},
	})
	s := closing(t, a.NewScope())
	ctx, cancel := context.WithTimeout(background, time.Hour)
	defer cancel()

	// One that only polls hears of a cancellation too.
	weft.CallAsync[any](ctx, s, "b", "look")
	served := <-contexts
	deadline, _ := served.Deadline()
	expectEqual(t, time.Until(deadline) > time.Minute && time.Until(deadline) <= time.Hour, true)
	expectEqual(t, served.Err(), nil)
	cancel()
	testgroup.Eventually(t, "it is told", func() bool { return errors.Is(served.Err(), context.Canceled) })
	<-served.Done()
	close(leave)

	answered := weft.CallAsync[any](background, s, "b", "look")
	served = <-contexts
	must(answered.Wait(background))
	<-served.Done()

	deferred := weft.CallAsync[any](background, s, "b", "defer")
	served = <-contexts
	<-g.entered
	expectEqual(t, served.Err(), nil)
	close(g.opened)
	must(deferred.Wait(background))
	<-served.Done()
}

// X17
func TestADetachedScopeOutlivesItsCanceledCall(t *testing.T) {
	scopes, ended := make(chan *weft.Scope), make(chan struct{})
	a, _ := startPair(t, handlers{"spawn": func(ctx context.Context, s *weft.Scope) {
		scopes <- s.Detached()
		<-ctx.Done()
		close(ended)
	}})
	call := weft.CallAsync[any](background, closing(t, a.NewScope()), "b", "spawn")
	detached := closing(t, <-scopes)
	call.Cancel()
	<-ended
	expectEqual(t, must(weft.Call[int](background, detached, "a", "echo", 1)), 1)
}
