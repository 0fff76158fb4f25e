package weft

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Caller is what a call is made through: a [*Worker] or a [*Scope].
type Caller interface{ asScope() *Scope }

// A Scope is what operations run in. It has three jobs:
//
//   - It owns the tensors, references and futures that are made through it, and Close frees them.
//     [Keep] lets one outlive it.
//   - It keeps the first error of the operations that return none, such as those of package ops.
//     From then on those return zero values and the others return that error, so a formula needs no
//     checks of its own.
//   - It says which worker makes its calls, in which pass, and whether history is recorded.
//
// The zero Scope has no worker, and is ready for local arithmetic. A Scope must not be copied.
type Scope struct {
	worker  *Worker
	parent  *Scope // Keeps a borrowed context alive.
	context handle

	arena atomic.Pointer[arena] // Made when it is first needed.
	err   atomic.Pointer[Error]
}

func (s *Scope) asScope() *Scope { return s }

func scopeOf(c Caller) *Scope {
	if c == nil {
		return nil
	}
	return c.asScope()
}

// NewScope returns a scope like s, for temporaries that should go sooner.
func (s *Scope) NewScope() *Scope { return s.derive(nil) }

// WithoutGrad returns a new scope like s in which no history is recorded. That does not reach a callee.
func (s *Scope) WithoutGrad() *Scope { return s.derive(raw.WeftContextWithoutGrad) }

// Detached returns a new scope like s whose calls no longer share the deadline and the cancellation
// of the call being served. Use it with a context other than the handler's. It stays usable after
// the handler has returned.
func (s *Scope) Detached() *Scope { return s.derive(raw.WeftContextDetached) }

// BeginPass returns a new scope like s in a new pass: a tensor that needs gradients stays linked to
// its history when it crosses in one of the scope's calls. Close ends the pass on every worker.
func (s *Scope) BeginPass() *Scope { return s.derive(raw.WeftContextBeginPass) }

func (s *Scope) derive(change func(parent handle, out *handle) handle) *Scope {
	child := &Scope{parent: s}
	err := s.Err()
	if err == nil {
		child.worker, child.context = s.worker, s.context
	}
	if err == nil && change != nil {
		var derived handle
		if err = check(change(s.context, &derived)); err == nil {
			child.context = derived
			child.owner().add(derived)
		}
	}
	child.fail(err)
	return child
}

// Worker returns the worker that makes the scope's calls, or nil if there is none.
func (s *Scope) Worker() *Worker {
	if s == nil {
		return nil
	}
	return s.worker
}

// Err returns the first error of the scope's operations, or else whatever now prevents another.
func (s *Scope) Err() error {
	if s == nil {
		return errorf(ErrInvalidArgument, "the worker or scope is nil, or was never made")
	}
	if err := s.err.Load(); err != nil {
		return err
	}
	if a := s.arena.Load(); a != nil && a.closed.Load() {
		return errorf(ErrInvalidArgument, "the scope has been closed")
	}
	if s.worker != nil && s.worker.closed.Load() {
		return errWorkerClosed()
	}
	return nil
}

func (s *Scope) fail(err error) {
	if s != nil && err != nil {
		s.err.CompareAndSwap(nil, asError(err))
	}
}

// Close frees what the scope owns. It returns nil; see Err.
func (s *Scope) Close() error {
	if s != nil {
		a := s.owner()
		runtime.SetFinalizer(a, nil)
		a.close()
	}
	return nil
}

// owner returns nil for a worker's own scope, whose results belong to whoever asked for them.
func (s *Scope) owner() *arena {
	if a := s.arena.Load(); a != nil || s.worker != nil && s == &s.worker.scope {
		return a
	}
	s.arena.CompareAndSwap(nil, newArena())
	return s.arena.Load()
}

// Apply runs a local function that does not wait, such as the operator "aten::relu", and leaves any
// error in s. Package ops has a typed form of it for each operator.
func Apply[R any](s *Scope, function string, args ...any) R {
	result, err := Invoke[R](context.Background(), s, function, args...)
	s.fail(err)
	return result
}

// Keep returns a value whose tensors and references are the same as those in value, but belong to
// no scope and are yours to close. It copies no elements.
func Keep[T any](value T) (T, error) {
	e := newEncoder()
	defer e.release()
	h, err := e.encode(value, 0)
	if err == nil {
		err = check(raw.WeftValueDuplicate(h, e.out))
	}
	runtime.KeepAlive(value)
	return decodeAs[T](*e.out, err, nil)
}
