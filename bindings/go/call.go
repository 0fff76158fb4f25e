package weft

import (
	"context"
	"fmt"
	"runtime"
	"strconv"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// Call runs a function, at most once, on target and returns its result as an R.
//
// The target is a worker's name, its rank or a [WorkerInfo], and may be the caller itself. The function
// is one that it has registered, or an operator such as "aten::add". With an [*RRef] as the target,
// the function is a method of the value, and runs on its owner.
//
// The deadline of ctx, if it has one, replaces the worker's default timeout and travels with the
// call. When ctx ends, Call returns at once: a function that has not started never will, and a
// running one is told.
//
// Arguments pass by value, and [Kw] gives one by name. A tensor of more than 64 KiB is sent from its
// own memory, so leave it unchanged until the call has been answered.
func Call[R any](ctx context.Context, c Caller, target any, function string, args ...any) (R, error) {
	return perform[R](ctx, scopeOf(c), operation{call, target, function, args, nil})
}

// CallAsync is like [Call], but returns at once, unless it has to wait for room; see
// [WorkerOptions.MaxQueuedCalls]. The end of ctx cancels the future.
func CallAsync[R any](ctx context.Context, c Caller, target any, function string, args ...any) *Future[R] {
	return begin[R](ctx, scopeOf(c), operation{call, target, function, args, nil})
}

// Remote is like [Call], but the result stays where it is computed. It returns as CallAsync does, and only the
// deadline of ctx lasts beyond that; see [RRef.CancelCreation].
func Remote(ctx context.Context, c Caller, target any, function string, args ...any) (*RRef, error) {
	s := scopeOf(c)
	outcome, err := s.start(ctx, operation{remote, target, function, args, nil}, false)
	if err != nil {
		return nil, err
	}
	s.awaitRoom(ctx, outcome)
	return decodeAs[*RRef](outcome, nil, s.owner())
}

// Invoke runs a local function by name: an operator, or one of the "weft::" functions that the
// manual's C page lists and most of this package is made of.
func Invoke[R any](ctx context.Context, c Caller, function string, args ...any) (R, error) {
	return perform[R](ctx, scopeOf(c), operation{invoke, nil, function, args, nil})
}

// ask invokes a function that does not wait.
func ask[R any](c Caller, function string, args ...any) (R, error) {
	return Invoke[R](context.Background(), c, function, args...)
}

// nowhere has no worker and no scope, for local functions whose results are the user's to close.
var nowhere = func() *Worker {
	w := new(Worker)
	w.scope.worker = w
	return w
}()

type verb int

const (
	invoke verb = iota
	call
	remote
)

type operation struct {
	verb     verb
	target   any
	function string
	args     []any
	// Set, unless it is nil, once the runtime has been asked.
	begun *bool
}

// endedBy adds to the error of a context which operation it ended, and whether that had started.
func (op operation) endedBy(cause error, started bool) error {
	what := strconv.Quote(op.function)
	switch target := nameOf(op.target).(type) {
	case string:
		what += fmt.Sprintf(" on worker %q", target)
	case int:
		what += fmt.Sprintf(" on rank %d", target)
	}
	if started {
		return errorf(asError(cause).Code, "gave up waiting for %s: %v", what, cause)
	}
	err := errorf(asError(cause).Code, "did not start %s: %v", what, cause)
	// A local function may be one step of several, or a collective whose turn is used up all the same.
	err.DidNotRun = op.verb != invoke
	return err
}

func perform[R any](ctx context.Context, s *Scope, op operation) (R, error) {
	outcome, err := s.start(ctx, op, true)
	if err == nil && isFuture(outcome) {
		outcome, err = park(ctx, outcome, op)
	}
	if err != nil {
		var none R
		return none, err
	}
	return decodeAs[R](outcome, nil, s.owner())
}

// start returns the outcome of op, or a future of it.
func (s *Scope) start(ctx context.Context, op operation, wantsToWait bool) (handle, error) {
	if err := s.Err(); err != nil {
		return 0, err
	}
	if err := checkContext(ctx); err != nil {
		return 0, op.endedBy(err, false)
	}
	defer runtime.KeepAlive(s)
	defer runtime.KeepAlive(&op)
	e := newEncoder()
	defer e.release()

	target, err := e.encode(nameOf(op.target), 0)
	if err != nil {
		return 0, err
	}
	args, keywords, err := e.arguments(op.args)
	if err != nil {
		return 0, err
	}
	where := s.context
	if timeout := timeoutOf(ctx); timeout != 0 && s.worker != nil && s.worker != nowhere {
		if where, err = e.made(raw.WeftContextWithTimeout(where, timeout, e.out)); err != nil {
			return 0, err
		}
	}

	turn, err := takeTurn(ctx, turnsFor(op.function), wantsToWait)
	if err != nil {
		return 0, op.endedBy(err, false)
	}
	defer turn.end()
	if op.begun != nil {
		*op.begun = true
	}
	var failure handle
	switch op.verb {
	case invoke:
		failure = raw.WeftInvoke(where, op.function, args, keywords, turn.patience, e.out)
	case call:
		failure = raw.WeftCall(where, target, op.function, args, keywords, turn.patience, e.out)
	case remote:
		failure = raw.WeftRemote(where, target, op.function, args, keywords, e.out)
	}
	if failure != 0 {
		return 0, check(failure)
	}
	return *e.out, nil
}
