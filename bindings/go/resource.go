package weft

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A handle names a native object. The library refuses a stale one, so a use needs no lock against a
// racing Close.
type handle = uint64

func kindOf(h handle) int { return int(h >> raw.WEFT_KIND_SHIFT) }

func free(h handle) {
	if h != 0 {
		discard(raw.WeftFree(h))
	}
}

func freeAll(handles []handle) {
	if len(handles) > 0 {
		discard(raw.WeftFreeAll(handles))
	}
}

// discard ignores the result of a native function.
func discard(failure handle) {
	if failure != 0 {
		raw.WeftFree(failure)
	}
}

// An arena holds handles to be freed together. Their resources point to it and it to none of them,
// so one finalizer serves them all.
type arena struct {
	closed atomic.Bool

	mu      sync.Mutex
	handles []handle
	vacant  []int // The slots of handles that were closed by themselves.
}

func newArena() *arena {
	a := new(arena)
	// Freeing a worker or a store waits for its threads, which a finalizer must not.
	runtime.SetFinalizer(a, func(a *arena) { go a.close() })
	return a
}

// add takes h over, and frees it at once if the arena has been closed.
func (a *arena) add(h handle) (slot int) {
	a.mu.Lock()
	if a.closed.Load() {
		a.mu.Unlock()
		free(h)
		return 0
	}
	defer a.mu.Unlock()
	if last := len(a.vacant) - 1; last >= 0 {
		slot, a.vacant = a.vacant[last], a.vacant[:last]
		a.handles[slot] = h
		return slot
	}
	a.handles = append(a.handles, h)
	return len(a.handles) - 1
}

// remove gives h back, or 0 if it has gone already.
func (a *arena) remove(slot int, h handle) handle {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed.Load() || a.handles[slot] != h {
		return 0
	}
	a.handles[slot] = 0
	a.vacant = append(a.vacant, slot)
	return h
}

func (a *arena) close() {
	a.mu.Lock()
	a.closed.Store(true)
	handles := a.handles
	a.handles, a.vacant = nil, nil
	a.mu.Unlock()
	freeAll(handles)
}

// A resource is the one field of the public types that stand for a native value, so that a pointer
// to one converts to a pointer to any other, nil included. Keep it reachable while its handle is in
// use.
type resource struct {
	handle atomic.Uint64
	arena  *arena // Nil if it has a finalizer of its own.
	slot   int
	// The address that has the finalizer. Clearing one from a copy of the struct would be fatal.
	finalized uintptr
}

// An Opaque is a native object that Go can only pass on, such as [Invoke] may return.
type Opaque struct{ resource resource }

// Close gives up this reference to the object.
func (o *Opaque) Close() error {
	if o == nil {
		return nil
	}
	r := &o.resource
	switch h := r.handle.Swap(0); {
	case h == 0:
	case r.arena != nil:
		free(r.arena.remove(r.slot, h))
	default:
		if r.finalized == uintptr(unsafe.Pointer(o)) {
			runtime.SetFinalizer(o, nil)
		}
		free(h)
	}
	return nil
}

// own takes h over, for owner unless that is nil.
func own(h handle, owner *arena) *Opaque {
	o := new(Opaque)
	o.resource.handle.Store(h)
	if owner != nil {
		o.resource.arena, o.resource.slot = owner, owner.add(h)
	} else {
		o.resource.finalized = uintptr(unsafe.Pointer(o))
		runtime.SetFinalizer(o, func(o *Opaque) {
			if h := o.resource.handle.Swap(0); kindOf(h) == raw.WEFT_KIND_OBJECT {
				go free(h) // It may be a store, which waits for its thread.
			} else {
				free(h)
			}
		})
	}
	return o
}

// borrow returns the handle. A failure calls the object what.
func (o *Opaque) borrow(what string) (handle, error) {
	if o == nil {
		return 0, errorf(ErrInvalidArgument, "the %s is nil; if an operation failed to make it, its scope's Err says why", what)
	}
	h := o.resource.handle.Load()
	if a := o.resource.arena; h == 0 || a != nil && a.closed.Load() {
		return 0, errorf(ErrInvalidArgument, "the %s has been closed, or was never made", what)
	}
	return h, nil
}
