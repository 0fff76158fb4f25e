package weft

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// Register lets workers call function. Register before Start whatever a peer may call as soon as it
// has joined.
//
// The schema declares it, as in "scale(Tensor x, float by=2) -> Tensor", and arguments are matched
// to that first. A bare name takes any positional arguments. The name "Class.method" makes it a
// method of an [Object].
//
// The function's parameters are, in this order:
//
//   - optionally a [context.Context], which has the caller's deadline, and ends when the call is
//     canceled or answered, or the worker closed;
//   - optionally a [*Scope] for operators and nested calls, which is in the caller's pass;
//   - the arguments, which may be variadic.
//
// It returns any number of values, of which several become a tuple, and optionally an error. The
// call fails with that error, or else with the scope's first. A panic fails it with [ErrUnknown].
//
// The scope owns the arguments, and is closed when the function returns: use [Keep] for what
// must stay. Each call runs on a goroutine to itself, and may block.
func (w *Worker) Register(schema string, function any) error {
	if err := w.asScope().Err(); err != nil {
		return err
	}
	defer runtime.KeepAlive(w)
	h, err := newHandler(function)
	if err == nil {
		err = h.checkAgainst(schema)
	}
	if err != nil {
		return err
	}
	return w.server.register(schema, h)
}

// Caller returns the worker whose call the scope of a handler serves.
func (s *Scope) Caller() (WorkerInfo, error) { return ask[WorkerInfo](s, "weft::caller") }

// How many goroutines wait for a request. One of them may be doing native work, and more than a few
// would only hold threads.
const minIdle, maxIdle = 2, 4

// A server runs a worker's handlers. Its goroutines wait in the library, where one of them reads
// the network, and each serves the request that it gets. Some are always left waiting, so handlers
// that wait for each other cannot run out of them.
type server struct {
	worker *Worker
	queue  handle
	ctx    context.Context
	cancel context.CancelFunc

	registering sync.Mutex
	handlers    atomic.Pointer[[]*handler] // By tag.

	idle, alive atomic.Int32
	ended       chan struct{}
}

func (v *server) init(w *Worker) error {
	var queue handle
	if err := check(raw.WeftQueueNew(w.scope.context, &queue)); err != nil {
		return err
	}
	w.natives.add(queue)
	v.worker, v.queue, v.ended = w, queue, make(chan struct{})
	v.ctx, v.cancel = context.WithCancel(context.Background())
	v.handlers.Store(new([]*handler))
	return nil
}

func (v *server) register(schema string, h *handler) error {
	v.registering.Lock()
	defer v.registering.Unlock()
	before := v.handlers.Load()
	after := append(*before, h)
	v.handlers.Store(&after)
	err := check(raw.WeftWorkerRegister(v.worker.scope.context, schema, v.queue, uint64(len(*before))))
	if err != nil {
		v.handlers.Store(before)
	}
	return err
}

// start adds goroutines. They are counted before any can end.
func (v *server) start(count int32) {
	v.idle.Add(count)
	v.alive.Add(count)
	for ; count > 0; count-- {
		go v.run()
	}
}

func (v *server) run() {
	defer func() {
		if v.alive.Add(-1) == 0 {
			close(v.ended)
		}
	}()
	for next := new(event); !v.worker.closed.Load(); {
		if next.await(v.queue) != nil || int(next.kind) != raw.WEFT_EVENT_REQUEST {
			continue
		}
		if v.idle.Add(-1) < minIdle {
			v.start(1)
		}
		v.serve(next)
		if !v.rejoin() {
			return
		}
	}
}

// rejoin counts this goroutine as idle again, unless enough are.
func (v *server) rejoin() bool {
	for idle := v.idle.Load(); idle < maxIdle; idle = v.idle.Load() {
		if v.idle.CompareAndSwap(idle, idle+1) {
			return true
		}
	}
	return false
}

// awaitHandlers waits, after a shutdown, for those that have answered to free what they held.
func (v *server) awaitHandlers(ctx context.Context) {
	select {
	case <-v.ended:
	case <-ctx.Done():
	}
}

var errExited = errorf(ErrUnknown, "the handler's goroutine exited without an answer")

func (v *server) serve(call *event) {
	r := &request{scope: Scope{worker: v.worker, context: call.request}}
	s, h := &r.scope, (*v.handlers.Load())[call.tag]
	owned := &arena{handles: append(make([]handle, 0, 8), call.request, call.payload)}
	s.arena.Store(owned)
	defer owned.close()

	failure := errExited
	defer func() {
		if problem := recover(); problem != nil {
			failure = errorf(ErrUnknown, "panic: %v\n\n%s", problem, debug.Stack())
		}
		if failure != nil {
			native := failure.toNative()
			discard(raw.WeftRequestReply(s.context, native))
			free(native)
		}
		if h.takesContext && !r.deferred {
			r.end()
		}
	}()
	if err := r.answer(h, call.payload); err != nil {
		failure = asError(err)
	} else {
		failure = nil
	}
}

func (r *request) answer(h *handler, payload handle) error {
	s := &r.scope
	if err := s.Err(); err != nil {
		return err
	}
	args, err := readItems(payload)
	if err != nil {
		return err
	}
	r.asContext = r
	result, err := h.call(&r.asContext, s, args)
	if err == nil {
		err = s.Err()
	}
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(result)
	e := newEncoder()
	defer e.release()
	answer, err := e.encode(result, 0)
	if err != nil {
		return err
	}
	if h.takesContext && isFuture(answer) {
		r.endWith(answer)
	}
	return check(raw.WeftRequestReply(s.context, answer))
}
