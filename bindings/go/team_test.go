package weft_test

import (
	"context"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
)

func TestEveryCollective(t *testing.T) {
	a, b := startPair(t, handlers{})
	var team weft.Team
	testgroup.InParallel(2, func(rank int) {
		s := []*weft.Worker{a, b}[rank].NewScope()
		defer s.Close()
		x := weft.FromSlice(s, [][]float32{{1, 8}, {5, 2}}[rank], 2)
		elements := func(result *weft.Tensor, err error) []float32 {
			return must(weft.ToSlice[float32](must(result, err)))
		}
		expectEqual(t, elements(team.AllReduce(background, s, x, weft.ReduceMean)), []float32{3, 5})
		expectEqual(t, elements(team.ReduceScatter(background, s, x, weft.ReduceMin)), []float32{1, 2}[rank:rank+1])
		expectEqual(t, elements(team.AllGather(background, s, x)), []float32{1, 8, 5, 2})
		expectEqual(t, elements(team.AllToAll(background, s, x)), [][]float32{{1, 5}, {8, 2}}[rank])
		given := []*weft.Tensor{nil, x}[rank]
		expectEqual(t, elements(team.Broadcast(background, s, given, must(b.Info()))), []float32{5, 2})
		expectEqual(t, team.Barrier(background, s), nil)

		large := make([]float32, 300_000)
		large[len(large)-1] = float32(rank + 1)
		sum := elements(team.AllReduce(background, s, weft.FromSlice(s, large, len(large)), weft.ReduceSum))
		expectEqual(t, sum[len(sum)-2:], []float32{0, 3})

		odd := weft.FromSlice(s, make([]float32, 1+rank), 1+rank)
		expectError(t, errorOf(team.AllGather(background, s, odd)), weft.ErrInvalidArgument, `"b" (rank 1) asked`)
	})
}

// X19
func TestACollectiveEndsWithItsContext(t *testing.T) {
	a, b := startPair(t, handlers{})
	team := weft.Team{Members: []string{"b", "a"}, Tag: "lane"}

	canceled, cancel := context.WithCancel(background)
	given := team.BarrierAsync(canceled, b)
	defer given.Close()
	leads := func(count int) func() bool { return func() bool { return must(a.Stats()).Collectives == count } }
	testgroup.Eventually(t, "b has joined", leads(1))
	cancel()
	expectError(t, errorOf(given.Wait(background)), context.Canceled, "")
	testgroup.Eventually(t, "the leader has heard", leads(0))
	expectError(t, team.Barrier(background, a), weft.ErrCanceled, `given up by "b"`)

	// One that never begins still takes its turn, or b's next would meet this one of a's.
	expectError(t, team.Barrier(canceled, b), context.Canceled, "")
	expectError(t, team.Barrier(background, a), weft.ErrCanceled, `given up by "b"`)

	// Whoever has the deadline, both hear who was missing.
	hasty, stop := context.WithTimeout(background, 500*time.Millisecond)
	defer stop()
	expectError(t, team.Barrier(hasty, a), context.DeadlineExceeded, "barrier")
	expectError(t, team.Barrier(background, b), weft.ErrDeadlineExceeded, `missing: "b" (rank 1)`)
}

func TestAMemberWithdrawsThroughAScopeThatHasFailed(t *testing.T) {
	a, b := startPair(t, handlers{})
	failed := closing(t, a.NewScope())
	weft.FromSlice(failed, []float32{1}, 2)
	expectError(t, failed.Err(), weft.ErrInvalidArgument, "")
	expectEqual(t, weft.Team{}.Withdraw(failed, "no batch"), nil)
	expectError(t, weft.Barrier(background, b), weft.ErrCanceled, "no batch")
	expectError(t, weft.Team{}.Withdraw(nil, "no batch"), weft.ErrInvalidArgument, "nil")
}
