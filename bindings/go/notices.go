package weft

import (
	"sync"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A noticeBoard hears of finished futures and released objects. One goroutine reads its queue for
// the whole process, so that no other needs a thread to wait.
type noticeBoard struct {
	once   sync.Once
	handle handle
	err    error

	mu        sync.Mutex
	lastTag   uint64
	listeners map[uint64]listener
}

type listener interface {
	// notify must not block.
	notify()
}

var notices noticeBoard

func (b *noticeBoard) queue() (handle, error) {
	b.once.Do(func() {
		var queue handle
		if b.err = check(raw.WeftQueueNew(0, &queue)); b.err == nil {
			b.handle, b.listeners = queue, map[uint64]listener{}
			go b.run()
		}
	})
	return b.handle, b.err
}

// listen notifies l once, of the event that subscribe asks the library for.
func (b *noticeBoard) listen(l listener, subscribe func(queue handle, tag uint64) handle) error {
	queue, err := b.queue()
	if err != nil {
		return err
	}
	b.mu.Lock()
	b.lastTag++
	tag := b.lastTag
	b.listeners[tag] = l
	b.mu.Unlock()
	if err = check(subscribe(queue, tag)); err != nil {
		b.take(tag)
	}
	return err
}

func (b *noticeBoard) find(tag uint64) listener {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.listeners[tag]
}

func (b *noticeBoard) take(tag uint64) listener {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.listeners[tag]
	delete(b.listeners, tag)
	return l
}

func (b *noticeBoard) run() {
	for next := new(event); ; {
		if next.await(b.handle) == nil {
			free(next.payload)
			b.take(next.tag).notify()
		}
	}
}

type event struct {
	kind             int32
	tag              uint64
	request, payload handle
}

func (e *event) await(queue handle) error {
	return check(raw.WeftQueueNext(queue, &e.kind, &e.tag, &e.request, &e.payload))
}
