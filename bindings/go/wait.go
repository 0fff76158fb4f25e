package weft

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A goroutine in native code holds an OS thread, and cannot be canceled. So a few at a time wait
// there briefly, which lets a quick reply wake nobody, and otherwise they park on a channel.
const patience = 500 * time.Microsecond

var (
	maxWaiters = int32(runtime.GOMAXPROCS(0) + 2)
	waiters    atomic.Int32
	// Even a call that does not wait may queue for a native lock, which would cost Go a thread each.
	turns = make(chan struct{}, 4*maxWaiters)
	// For the functions that may wait for a handler of this process, which needs turns itself.
	trainingTurns = make(chan struct{}, 4*maxWaiters)
	// A model's calls are long and may wait for each other, which should hold up nothing else.
	modelTurns = make(chan struct{}, 4*maxWaiters)
)

// A turn is the right to run a native call that may take a while.
type turn struct {
	// How long that call may wait, in nanoseconds.
	patience int64
	turns    chan struct{}
}

func turnsFor(function string) chan struct{} {
	switch function {
	case "weft::backward", "weft::backward_from", "weft::gradients", "weft::run_compiled_backward",
		"weft::step", "weft::dist_step":
		return trainingTurns
	}
	if strings.HasPrefix(function, "weft::model_") {
		return modelTurns
	}
	return turns
}

func takeTurn(ctx context.Context, turns chan struct{}, wantsToWait bool) (turn, error) {
	select {
	case turns <- struct{}{}:
	default:
		select {
		case turns <- struct{}{}:
		case <-ctx.Done():
			return turn{}, checkContext(ctx)
		}
	}
	if wantsToWait {
		if waiters.Add(1) <= maxWaiters {
			return turn{int64(patience), turns}, nil
		}
		waiters.Add(-1)
	}
	return turn{0, turns}, nil
}

func (t turn) end() {
	if t.patience != 0 {
		waiters.Add(-1)
	}
	<-t.turns
}

func checkContext(ctx context.Context) error {
	if ctx == nil {
		return errorf(ErrInvalidArgument, "the context is nil")
	}
	if err := ctx.Err(); err != nil {
		return asError(err)
	}
	return nil
}

// timeoutOf returns the nanoseconds that ctx has left, or 0 for no limit.
func timeoutOf(ctx context.Context) int64 {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0
	}
	if left := time.Until(deadline); left > 0 {
		return int64(left)
	}
	return 1
}

func isFuture(h handle) bool { return kindOf(h) == raw.WEFT_KIND_FUTURE }

type signal chan struct{}

func (s signal) notify() { close(s) }

// whenDone returns a channel that is closed once outcomeOf(future, 0) would not give a future.
func whenDone(future handle) <-chan struct{} {
	done := make(signal)
	onDone(future, done)
	return done
}

type callback func()

func (c callback) notify() { c() }

// onDone notifies l once future has its outcome, or at once if it is no future.
func onDone(future handle, l listener) {
	err := notices.listen(l, func(queue handle, tag uint64) handle {
		return raw.WeftFutureNotify(future, queue, tag)
	})
	if err != nil {
		l.notify()
	}
}

// outcomeOf returns a new handle: to the future itself, if it has no outcome in time.
func outcomeOf(future handle, patience int64) (handle, error) {
	var outcome handle
	err := check(raw.WeftFutureWait(future, patience, &outcome))
	return outcome, err
}

// awaitRoom returns once the call that gave result is no longer held for want of room, or ctx ends.
func (s *Scope) awaitRoom(ctx context.Context, result handle) {
	defer runtime.KeepAlive(s)
	var sent handle
	discard(raw.WeftCallWhenSent(s.context, result, &sent))
	if sent != 0 {
		_, _ = park(ctx, sent, operation{}) // The call itself tells of any failure.
	}
}

// park consumes the future of op, and cancels it if ctx ends first.
func park(ctx context.Context, future handle, op operation) (handle, error) {
	defer free(future)
	select {
	case <-whenDone(future):
		return outcomeOf(future, 0)
	case <-ctx.Done():
		discard(raw.WeftFutureCancel(future))
		return 0, op.endedBy(checkContext(ctx), true)
	}
}
