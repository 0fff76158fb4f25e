package weft

import (
	"context"
	"io"
	"log"
	"reflect"
	"sync"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// An Object is state of your own behind an [RRef]: the result of a handler that was called with
// [Remote], or the argument of [Share]. It must be a pointer. Its methods are the functions that
// are registered as "Class.method", which take it as their first argument and may run concurrently.
//
// If it is an [io.Closer], it is closed once no worker refers to it, and at the latest before its
// worker's Shutdown returns.
type Object interface {
	ClassName() string
}

// A loan is one native value that stands for an Object.
type loan struct{ object Object }

// How many loans each object has, so that one that is shared twice is closed only after both.
var loans = struct {
	sync.Mutex
	counts map[Object]int
}{counts: map[Object]int{}}

func (l loan) count(change int) int {
	loans.Lock()
	defer loans.Unlock()
	count := loans.counts[l.object] + change
	if loans.counts[l.object] = count; count == 0 {
		delete(loans.counts, l.object)
	}
	return count
}

func (l loan) notify() {
	if closer, ok := l.object.(io.Closer); l.count(-1) == 0 && ok {
		done := make(signal)
		closing.Store(done, nil)
		go func() {
			defer closing.Delete(done)
			defer close(done)
			defer func() {
				if failure := recover(); failure != nil {
					log.Printf("weft: closing a %s panicked: %v", l.object.ClassName(), failure)
				}
			}()
			closer.Close()
		}()
	}
}

// A signal for each object whose Close is running.
var closing sync.Map

// awaitClosers waits for the objects that have been released so far.
func awaitClosers(ctx context.Context) {
	// The notices come in order, so those before this marker's have started their closers.
	var marker handle
	passed := make(signal)
	if notices.listen(passed, func(queue handle, tag uint64) handle {
		return raw.WeftHostObjectNew("marker", queue, tag, &marker)
	}) != nil {
		return
	}
	free(marker)
	<-passed
	closing.Range(func(done, _ any) bool {
		select {
		case <-done.(signal):
		case <-ctx.Done():
		}
		return true
	})
}

func (e *encoder) object(object Object) (handle, error) {
	if v := reflect.ValueOf(object); v.Kind() != reflect.Pointer {
		return 0, errorf(ErrInvalidArgument, "an Object must be a pointer, which a %T is not", object)
	} else if v.IsNil() {
		return 0, nil
	}
	class, l := object.ClassName(), loan{object}
	l.count(+1)
	err := notices.listen(l, func(queue handle, tag uint64) handle {
		return raw.WeftHostObjectNew(class, queue, tag, e.out)
	})
	if err != nil {
		l.count(-1)
		return 0, err
	}
	return e.made(0)
}

func (d *decoder) object(h handle, into reflect.Value) error {
	// In a scope the object is not closed while the scope may be using it.
	if d.owner != nil {
		defer d.owner.add(h)
	} else {
		defer free(h)
	}
	queue, err := notices.queue()
	if err != nil {
		return err
	}
	var tag uint64
	if err := check(raw.WeftHostObjectGet(h, queue, &tag)); err != nil {
		return err
	}
	object := reflect.ValueOf(notices.find(tag).(loan).object)
	if !object.Type().AssignableTo(into.Type()) {
		return errorf(ErrInvalidArgument, "cannot read a %s as a Go %s", object.Type(), into.Type())
	}
	into.Set(object)
	return nil
}
