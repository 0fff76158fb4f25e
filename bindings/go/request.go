package weft

import (
	"context"
	"sync"
	"time"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A request is a call that is being served, and its handler's context. It asks the library nothing
// until the handler looks.
type request struct {
	scope Scope
	// The request itself. Reflection passes an interface without converting it.
	asContext context.Context
	// Whether the answer is a future, which the context lasts as long as.
	deferred bool

	timing   sync.Once
	deadline time.Time

	mu       sync.Mutex
	answered bool
	watched  context.Context // Nil until somebody needs the channel.
	cancel   context.CancelFunc
}

// query skips the scope, whose first error must not hide a cancellation.
func (r *request) query(function string) (handle, error) {
	var result handle
	err := check(raw.WeftInvoke(r.scope.context, function, nil, 0, 0, &result))
	return result, err
}

func (r *request) timeLeft() (time.Duration, bool) {
	h, err := r.query("weft::time_left")
	seconds, _ := decodeAs[*float64](h, err, nil)
	if seconds == nil {
		return 0, false
	}
	return durationOf(*seconds), true
}

func (r *request) unwanted() bool {
	h, err := r.query("weft::cancelled")
	canceled, err := decodeAs[bool](h, err, nil)
	return canceled || err != nil
}

func (r *request) Deadline() (time.Time, bool) {
	r.timing.Do(func() {
		if left, limited := r.timeLeft(); limited {
			r.deadline = time.Now().Add(left)
		}
	})
	return r.deadline, !r.deadline.IsZero()
}

func (r *request) Done() <-chan struct{} { return r.watch().Done() }

func (r *request) Err() error {
	if r.ifWatched() == nil && !r.unwanted() {
		return nil
	}
	return r.watch().Err()
}

// Value lets a derived context find the watched one, and so do without a goroutine.
func (r *request) Value(key any) any {
	if watched := r.ifWatched(); watched != nil {
		return watched.Value(key)
	}
	return nil
}

func (r *request) ifWatched() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.watched
}

func (r *request) watch() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watched != nil {
		return r.watched
	}
	running := r.scope.worker.server.ctx
	if deadline, limited := r.Deadline(); limited {
		r.watched, r.cancel = context.WithDeadline(running, deadline)
	} else {
		r.watched, r.cancel = context.WithCancel(running)
	}
	// It fails for a hook or a rule, which nobody can cancel.
	future, _ := r.query("weft::when_cancelled")
	defer free(future)
	if r.answered || r.unwanted() {
		r.abandon()
	} else if isFuture(future) {
		onDone(future, callback(r.abandon))
	}
	return r.watched
}

// abandon leaves a deadline that has passed to the context's timer, which gives the right error.
func (r *request) abandon() {
	if left, limited := r.timeLeft(); !limited || left > 0 {
		r.cancel()
	}
}

// endWith keeps the context alive until answer, a future, has its outcome.
func (r *request) endWith(answer handle) {
	r.deferred = true
	r.watch() // Now, since the request's handle goes when the handler returns.
	onDone(answer, callback(r.end))
}

func (r *request) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answered = true
	if r.cancel != nil {
		r.cancel()
	}
}
