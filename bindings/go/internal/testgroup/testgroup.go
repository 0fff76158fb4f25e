// Package testgroup runs groups of workers for tests, and checks that they leave nothing behind.
package testgroup

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
)

// Limit turns a hang into a failure.
const Limit = 30 * time.Second

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Eventually waits for what has no event of its own, such as the arrival of a release.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Limit); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s; %d handles are live", what, weft.LiveHandles())
		}
	}
}

// ExpectNoLeak fails the test if it ends with a handle or a tensor that it has not closed.
func ExpectNoLeak(t testing.TB) {
	t.Cleanup(func() {
		if !t.Failed() {
			Eventually(t, "all is freed", func() bool {
				return weft.LiveHandles() == 0 && weft.MemoryUsed() == 0
			})
		}
	})
}

// Start returns running workers with those names, in rank order, each of which serves handlers by
// their schemas. They are closed when the test ends.
func Start(t testing.TB, handlers map[string]any, names ...string) []*weft.Worker {
	ExpectNoLeak(t)
	store := Must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	t.Cleanup(func() { store.Close() })
	workers := make([]*weft.Worker, len(names))
	for rank, name := range names {
		w := Must(weft.NewWorker(weft.WorkerOptions{
			Name: name, Rank: weft.Ptr(rank), WorldSize: len(names),
			StoreHost: "127.0.0.1", StorePort: store.Port(), HostsStore: new(bool),
		}))
		t.Cleanup(func() { w.Close() })
		for schema, handler := range handlers {
			Check(t, w.Register(schema, handler))
		}
		workers[rank] = w
	}
	together(t, workers, (*weft.Worker).Start)
	return workers
}

// Shutdown ends a group gracefully.
func Shutdown(t testing.TB, workers []*weft.Worker) { together(t, workers, (*weft.Worker).Shutdown) }

func together(t testing.TB, workers []*weft.Worker, act func(*weft.Worker, context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), Limit)
	defer cancel()
	InParallel(len(workers), func(rank int) {
		if err := act(workers[rank], ctx); err != nil {
			t.Error(err)
		}
	})
	if t.Failed() {
		t.FailNow()
	}
}

// InParallel runs body on count goroutines, and waits for them.
func InParallel(count int, body func(index int)) {
	var running sync.WaitGroup
	running.Add(count)
	for index := 0; index < count; index++ {
		go func(index int) {
			defer running.Done()
			body(index)
		}(index)
	}
	running.Wait()
}

// ProcessStatus returns a number from /proc/self/status, such as "Threads" or "VmRSS".
func ProcessStatus(field string) int {
	_, rest, _ := bytes.Cut(Must(os.ReadFile("/proc/self/status")), []byte("\n"+field+":"))
	return Must(strconv.Atoi(string(bytes.Fields(rest)[0])))
}
