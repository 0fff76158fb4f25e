package weft_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
)

func onEachStore(t *testing.T, test func(*testing.T, *weft.Store)) {
	for name, open := range map[string]func(*testing.T) *weft.Store{
		"memory": func(*testing.T) *weft.Store { return must(weft.NewMemoryStore()) },
		"file": func(t *testing.T) *weft.Store {
			return must(weft.OpenFileStore(background, filepath.Join(t.TempDir(), "store")))
		},
		"tcp": func(t *testing.T) *weft.Store {
			server := must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
			t.Cleanup(func() { server.Close() })
			return must(weft.ConnectToStore(background, "127.0.0.1", server.Port(), weft.WorkerOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withoutCollector(t)
			testgroup.ExpectNoLeak(t)
			store := open(t)
			defer store.Close()
			test(t, store)
		})
	}
}

func blobs(texts ...string) (values [][]byte) {
	for _, text := range texts {
		values = append(values, []byte(text))
	}
	return values
}

// K1
func TestStoreOperations(t *testing.T) {
	onEachStore(t, func(t *testing.T, whole *weft.Store) {
		store := must(whole.WithPrefix("p"))
		defer store.Close()
		expectEqual(t, store.Set(background, "a", nil), nil)
		expectEqual(t, store.Append(background, "a", []byte{0, 255}), nil)
		expectEqual(t, must(whole.Get(background, "p/a")), []byte{0, 255})
		expectEqual(t, must(store.Check(background, "a", "b")), false)
		expectEqual(t, store.MultiSet(background, map[string][]byte{"a": {'1'}, "b": {'2'}}), nil)
		expectEqual(t, store.Wait(background, "a", "b"), nil)
		expectEqual(t, must(store.Add(background, "a", -5)), -4)
		expectEqual(t, must(store.CompareSet(background, "b", []byte("2"), []byte("3"))), []byte("3"))
		expectEqual(t, must(store.MultiGet(background, "a", "b")), blobs("-4", "3"))
		expectEqual(t, must(store.Delete(background, "a")), true)
		expectEqual(t, must(whole.Keys(background)), []string{"p/b"})
		expectError(t, store.Set(background, "a", make([]byte, 9<<20)), weft.ErrInvalidArgument, "value")
		store.Close()
		expectError(t, store.Wait(background), weft.ErrInvalidArgument, "closed")
	})
}

func TestAStoreTakesItsSecretAndTLSFromOptions(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	ctx, cancel := context.WithTimeout(background, testgroup.Limit)
	defer cancel()
	options := weft.WorkerOptions{Token: "sesame"}
	server := must(weft.StartStore("127.0.0.1", 0, options))
	defer server.Close()
	store := must(weft.ConnectToStore(ctx, "127.0.0.1", server.Port(), options))
	defer store.Close()
	expectEqual(t, must(store.Add(ctx, "n", 2)), 2)
	_, err := weft.ConnectToStore(ctx, "127.0.0.1", server.Port(), weft.WorkerOptions{Token: "barley"})
	expectError(t, err, weft.ErrUnauthenticated, "")
	_, err = weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{TLSCertificate: "absent.pem", TLSKey: "k", TLSAuthority: "a"})
	expectEqual(t, err != nil && strings.Contains(err.Error(), "absent.pem"), true)
}

// K2, K3, K4, K5, K6, K7, K10, X28
func TestStoreCollectives(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *weft.Store) {
		a, b := must(weft.NewStoreCollectives(store, 0, 2, "")), must(weft.NewStoreCollectives(store, 1, 2, ""))
		defer a.Close()
		defer b.Close()
		expectEqual(t, a.Arrive(background, "barrier"), nil)
		expectEqual(t, b.Barrier(background, "barrier"), nil)
		expectEqual(t, b.BroadcastSend(background, "broadcast", []byte("all")), nil)
		expectEqual(t, must(a.BroadcastReceive(background, "broadcast")), []byte("all"))
		expectEqual(t, a.GatherSend(background, "gather", []byte("0")), nil)
		expectEqual(t, must(b.GatherReceive(background, "gather", []byte("1"))), blobs("0", "1"))
		expectEqual(t, must(a.ScatterSend(background, "scatter", blobs("x", "y"))), []byte("x"))
		expectEqual(t, must(b.ScatterReceive(background, "scatter")), []byte("y"))
		done := make(chan struct{})
		together := func(c *weft.StoreCollectives, value string, term int64) {
			expectEqual(t, must(c.AllGather(background, "all", []byte(value))), blobs("0", "1"))
			expectEqual(t, must(c.AllSum(background, "sum", term)), -5)
		}
		go func() { together(a, "0", -7); close(done) }()
		together(b, "1", 2)
		<-done
		expectError(t, a.Barrier(background, "sum"), weft.ErrAlreadyExists, `"sum"`)
		expectEqual(t, must(store.Keys(background)), []string{})
		expectEqual(t, a.Arrive(background, "never joined"), nil)
		expectEqual(t, b.RemoveLeftovers(background), nil)
		expectEqual(t, must(store.Keys(background)), []string{})
	})
}

// K8, K9, X28
func TestAContextEndsAWaitOnAStore(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *weft.Store) {
		c := must(weft.NewStoreCollectives(store, 1, 3, ""))
		defer c.Close()
		// A busy machine may let a short deadline pass before the barrier has begun.
		for limit := 10 * time.Millisecond; ; limit *= 2 {
			ctx, cancel := context.WithTimeout(background, limit)
			err := c.Barrier(ctx, limit.String())
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) || limit > 10*time.Second {
				t.Fatalf("got the error %q", err)
			}
			if strings.HasSuffix(err.Error(), "missing ranks: 0, 2") {
				break
			}
		}

		awaitKeys := func(any bool) {
			for (len(must(store.Keys(background))) > 0) != any {
				time.Sleep(time.Millisecond)
			}
		}
		awaitKeys(false)
		ctx, cancel := context.WithCancel(background)
		failures := make(chan error)
		go func() { failures <- c.Barrier(ctx, "canceled") }()
		go func() { failures <- errorOf(store.Get(ctx, "never")) }()
		awaitKeys(true)
		cancel()
		expectError(t, <-failures, context.Canceled, "")
		expectError(t, <-failures, context.Canceled, "")
		awaitKeys(false) // Only a barrier that has really ended removes its keys.
	})
}

// M1
func TestWorkersMeetAtAnyStoreAndShareAPartOfIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *weft.Store) {
		a := must(weft.Join(background, weft.WorkerOptions{Name: "a", Store: store}))
		defer a.Close()
		b := must(weft.Join(background, weft.WorkerOptions{Name: "b", Store: store}))
		defer b.Close()
		ofA, ofB := must(a.Store()), must(b.Store())
		defer ofA.Close()
		defer ofB.Close()
		expectEqual(t, ofA.Set(background, "roster", []byte("mine")), nil)
		expectEqual(t, must(ofB.Keys(background)), []string{"roster"})
		expectEqual(t, b.Shutdown(background), nil)
		expectEqual(t, len(must(a.Members())), 1)
	})
}
