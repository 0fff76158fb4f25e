package weft

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Worker is a member or a client of a group. A process may have several. Once started it serves until
// Shutdown or Close, even if the program has dropped it.
type Worker struct {
	scope   Scope // Its context is the native worker.
	options WorkerOptions
	natives *arena
	server  server

	closed  atomic.Bool
	closing sync.Once
}

// NoRank is the rank of a client, and what [LauncherRank] gives without a launcher.
const NoRank = -1

// A WorkerInfo names a worker. It may be a target, an argument or a result.
type WorkerInfo struct {
	Name string
	Rank int
}

// NewWorker checks options and returns a worker that has not started.
func NewWorker(options WorkerOptions) (*Worker, error) {
	e := newEncoder()
	defer e.release()
	table, err := e.encode(options.table(), 0)
	if err != nil {
		return nil, err
	}
	if err := check(raw.WeftWorkerNew(table, e.out)); err != nil {
		return nil, err
	}
	w := &Worker{natives: newArena()}
	w.scope.worker, w.scope.context = w, *e.out
	w.natives.add(w.scope.context)

	err = check(raw.WeftWorkerOptions(w.scope.context, e.out))
	runtime.KeepAlive(options.Store)
	var temporaries arena
	defer temporaries.close()
	resolved, err := decodeAs[map[string]any](*e.out, err, &temporaries)
	if err == nil {
		w.options = optionsFrom(resolved)
		w.options.Store = options.Store
		err = w.server.init(w)
	}
	if err != nil {
		w.natives.close()
		return nil, err
	}
	return w, nil
}

// Join makes a worker and starts it, for a program that serves no functions of its own.
func Join(ctx context.Context, options WorkerOptions) (*Worker, error) {
	w, err := NewWorker(options)
	if err != nil {
		return nil, err
	}
	if err := w.Start(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Worker) asScope() *Scope {
	if w == nil || w.scope.worker != w {
		return nil
	}
	return &w.scope
}

func errWorkerClosed() error { return errorf(ErrFailedPrecondition, "the worker has been closed") }

// Start begins to serve. It returns once every member of a static group has joined, or the members
// of a dynamic one know of this worker. If ctx ends first, it closes the worker.
func (w *Worker) Start(ctx context.Context) error {
	err := w.await(ctx, false, func() handle { return raw.WeftWorkerStart(w.scope.context) })
	if err == nil {
		w.server.start(minIdle)
	}
	return err
}

// Shutdown serves until every member has called it and no call is active anywhere, then closes the
// worker. A client, or a member of a dynamic group, only finishes its own calls and leaves.
//
// If ctx ends or a member is lost first, it closes the worker all the same, and fails. It
// does nothing to a closed worker. A handler that called it would wait for itself.
func (w *Worker) Shutdown(ctx context.Context) error { return w.end(ctx, raw.WeftWorkerShutdown) }

// Leave is like Shutdown, except that even a member of a static group leaves while the rest carry on,
// as for a restart.
func (w *Worker) Leave(ctx context.Context) error { return w.end(ctx, raw.WeftWorkerLeave) }

func (w *Worker) end(ctx context.Context, how func(worker handle, timeout int64) handle) error {
	if w.asScope() != nil && w.closed.Load() {
		return nil
	}
	err := w.await(ctx, true, func() handle { return how(w.scope.context, timeoutOf(ctx)) })
	w.Close()
	if err == nil {
		w.server.awaitHandlers(ctx)
		awaitClosers(ctx)
	}
	return err
}

// await runs a native function that blocks until it is done or the worker stops. One that keepsTime
// is left to report a missed deadline itself, as it knows whom it was waiting for.
func (w *Worker) await(ctx context.Context, keepsTime bool, block func() handle) error {
	if err := w.asScope().Err(); err != nil {
		return err
	}
	if ctx == nil {
		return checkContext(ctx)
	}
	result := make(chan error, 1)
	go func() { result <- check(block()) }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	if keepsTime && ctx.Err() == context.DeadlineExceeded {
		return <-result
	}
	w.Close()
	<-result
	return checkContext(ctx)
}

// Close stops the worker without waiting for any peer. Pending calls fail, and no handler starts
// afterwards. Those that are running see their context end, and are not waited for.
func (w *Worker) Close() error {
	if w.asScope() != nil {
		w.closing.Do(func() {
			w.closed.Store(true)
			runtime.SetFinalizer(w.natives, nil)
			w.natives.close()
			w.server.cancel()
		})
	}
	return nil
}

// NewScope returns a scope whose calls this worker makes.
func (w *Worker) NewScope() *Scope { return w.asScope().NewScope() }

// WithoutGrad returns a scope in which no history is recorded; see [Scope.WithoutGrad].
func (w *Worker) WithoutGrad() *Scope { return w.asScope().WithoutGrad() }

// BeginPass returns a scope in a new pass; see [Scope.BeginPass].
func (w *Worker) BeginPass() *Scope { return w.asScope().BeginPass() }

// Options returns the options with their defaults filled in. For a name or a rank that joining
// assigns, see Info.
func (w *Worker) Options() WorkerOptions {
	if w == nil {
		return WorkerOptions{}
	}
	return w.options
}

// Info returns the worker's name and rank.
func (w *Worker) Info() (WorkerInfo, error) { return ask[WorkerInfo](w, "weft::info") }

// Members returns the group in rank order.
func (w *Worker) Members() ([]WorkerInfo, error) { return ask[[]WorkerInfo](w, "weft::members") }

// InfoOf finds a member by its name or rank, or as the owner of an [*RRef].
func (w *Worker) InfoOf(target any) (WorkerInfo, error) {
	return ask[WorkerInfo](w, "weft::info", nameOf(target))
}

// TransportTo returns what carries calls, such as "shm", or "" until a call to target has opened a link.
func (w *Worker) TransportTo(target any) (string, error) {
	return ask[string](w, "weft::transport_to", nameOf(target))
}

// ChannelTo returns what carries large tensors, or "" until a call to target has opened a link.
func (w *Worker) ChannelTo(target any) (string, error) {
	return ask[string](w, "weft::channel_to", nameOf(target))
}

// DefaultTimeout returns the limit of a call whose context has no deadline, or -1 if there is none.
func (w *Worker) DefaultTimeout() (time.Duration, error) {
	seconds, err := ask[float64](w, "weft::default_timeout")
	return fromSeconds(seconds), err
}

// SetDefaultTimeout changes that for later calls. Zero or less means no limit.
func (w *Worker) SetDefaultTimeout(timeout time.Duration) error {
	_, err := ask[any](w, "weft::set_default_timeout", toSeconds(timeout))
	return err
}

// nameOf returns a target as the library takes it.
func nameOf(target any) any {
	if member, ok := target.(WorkerInfo); ok {
		return member.Name
	}
	return target
}

// WorkerStats is what a worker holds. All are zero once the program holds nothing and messages have
// arrived.
type WorkerStats struct {
	PendingCalls int
	// OwnedRRefs counts the values that it keeps for other workers.
	OwnedRRefs int
	// Forks counts the references that it holds to other workers' values.
	Forks  int
	Passes int
	// Collectives counts those that it leads, and those of large tensors that it is in.
	Collectives int
}

// Stats returns what the worker holds now.
func (w *Worker) Stats() (WorkerStats, error) {
	table, err := ask[map[string]int](w, "weft::stats")
	return WorkerStats{table["pending_calls"], table["owned_rrefs"], table["forks"], table["passes"], table["collectives"]}, err
}
