package weft

import (
	"context"
	"time"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Store is a key-value map that processes share. Workers meet at one; see [WorkerOptions]. It is safe
// for concurrent use, and yours to close.
//
// Every method returns when its context ends. One that waits for a key gives up after five minutes
// if the context has no deadline. A write whose context ends may still take effect.
type Store Opaque

// NewMemoryStore returns an empty store for this process alone.
func NewMemoryStore() (*Store, error) { return asStore(ask[*Opaque](nowhere, "weft::memory_store")) }

// OpenFileStore returns the store in a file, which it makes if there is none.
func OpenFileStore(ctx context.Context, path string) (*Store, error) {
	return asStore(Invoke[*Opaque](ctx, nowhere, "weft::file_store", path))
}

// ConnectToStore returns a client of a [StoreServer], of "weft store" or of PyTorch's TCPStore. It
// keeps trying one that is not up yet. It takes its secret and TLS from options, as a worker does.
func ConnectToStore(ctx context.Context, host string, port int, options WorkerOptions) (*Store, error) {
	return asStore(awaitStore[*Opaque](ctx, "weft::connect_to_store", host, port, Kw("options", options.table())))
}

// Store returns the part of the group's store that is for the program's own keys.
func (w *Worker) Store() (*Store, error) { return asStore(ask[*Opaque](w, "weft::worker_store")) }

// WithPrefix returns a view of the store in which the key "k" stands for prefix + "/k".
func (s *Store) WithPrefix(prefix string) (*Store, error) {
	return asStore(ask[*Opaque](nowhere, "weft::store_with_prefix", (*Opaque)(s), prefix))
}

// Close gives up the store. The workers, views and collectives that have it keep it.
func (s *Store) Close() error { return (*Opaque)(s).Close() }

// Set gives key a value of at most 8 MiB.
func (s *Store) Set(ctx context.Context, key string, value []byte) error {
	return onlyError(Invoke[any](ctx, nowhere, "weft::store_set", (*Opaque)(s), key, value))
}

// MultiSet sets several keys at once.
func (s *Store) MultiSet(ctx context.Context, entries map[string][]byte) error {
	keys, values := make([]string, 0, len(entries)), make([][]byte, 0, len(entries))
	for key, value := range entries {
		keys, values = append(keys, key), append(values, value)
	}
	return onlyError(Invoke[any](ctx, nowhere, "weft::store_multi_set", (*Opaque)(s), keys, values))
}

// Append adds to the end of a value, atomically. A missing key counts as empty.
func (s *Store) Append(ctx context.Context, key string, value []byte) error {
	return onlyError(Invoke[any](ctx, nowhere, "weft::store_append", (*Opaque)(s), key, value))
}

// Get waits until key has been set, and returns its value.
func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	return awaitStore[[]byte](ctx, "weft::store_get", (*Opaque)(s), key)
}

// MultiGet waits until every key has been set, and returns their values.
func (s *Store) MultiGet(ctx context.Context, keys ...string) ([][]byte, error) {
	return awaitStore[[][]byte](ctx, "weft::store_multi_get", (*Opaque)(s), keys)
}

// Wait waits until every key has been set.
func (s *Store) Wait(ctx context.Context, keys ...string) error {
	return onlyError(awaitStore[any](ctx, "weft::store_wait", (*Opaque)(s), keys))
}

// Check returns whether every key exists now.
func (s *Store) Check(ctx context.Context, keys ...string) (bool, error) {
	return Invoke[bool](ctx, nowhere, "weft::store_check", (*Opaque)(s), keys)
}

// Keys returns the keys in ascending order.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	return Invoke[[]string](ctx, nowhere, "weft::store_keys", (*Opaque)(s))
}

// Add adds atomically and returns the sum, which is kept as decimal text. A missing key counts as 0.
func (s *Store) Add(ctx context.Context, key string, amount int64) (int64, error) {
	return Invoke[int64](ctx, nowhere, "weft::store_add", (*Opaque)(s), key, amount)
}

// CompareSet stores desired if the value is expected, and returns the value afterwards. A missing
// key matches an empty expected; with any other it stays missing and expected comes back.
func (s *Store) CompareSet(ctx context.Context, key string, expected, desired []byte) ([]byte, error) {
	return Invoke[[]byte](ctx, nowhere, "weft::store_compare_set", (*Opaque)(s), key, expected, desired)
}

// Delete removes key, and returns whether it existed.
func (s *Store) Delete(ctx context.Context, key string) (bool, error) {
	return Invoke[bool](ctx, nowhere, "weft::store_delete", (*Opaque)(s), key)
}

func asStore(o *Opaque, err error) (*Store, error) { return (*Store)(o), err }

func onlyError(_ any, err error) error { return err }

// How long past its deadline a wait on a store may take to say what it was missing.
const timeToExplain = 2 * time.Second

// awaitStore invokes a function that has the parameter "timeout". It leaves a missed deadline for
// that function to report, unless the store does not answer.
func awaitStore[R any](ctx context.Context, function string, args ...any) (R, error) {
	var none R
	if err := checkContext(ctx); err != nil {
		return none, err
	}
	if timeout := timeoutOf(ctx); timeout != 0 {
		args = append(args, Kw("timeout", time.Duration(timeout).Seconds()))
	}
	outcome, err := nowhere.scope.start(ctx, operation{invoke, nil, function, args, nil}, true)
	if err != nil || !isFuture(outcome) {
		return decodeAs[R](outcome, err, nil)
	}
	defer free(outcome)
	done := whenDone(outcome)
	select {
	case <-done:
	case <-ctx.Done():
		if ctx.Err() != context.DeadlineExceeded || !closedWithin(done, timeToExplain) {
			discard(raw.WeftFutureCancel(outcome))
			return none, checkContext(ctx)
		}
	}
	result, err := outcomeOf(outcome, 0)
	return decodeAs[R](result, err, nil)
}

func closedWithin(channel <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-channel:
		return true
	case <-timer.C:
		return false
	}
}

// A StoreServer serves a store over TCP, for when no worker should host that.
type StoreServer struct {
	server *Opaque
	port   int
}

// StartStore serves a store until it is closed or unreachable. Port 0 takes a free one. It takes its
// secret and TLS from options, as a worker does.
func StartStore(host string, port int, options WorkerOptions) (*StoreServer, error) {
	started, err := ask[struct {
		Server *Opaque
		Port   int
	}](nowhere, "weft::start_store", host, port, options.table())
	if err != nil {
		return nil, err
	}
	return &StoreServer{started.Server, started.Port}, nil
}

// Port returns the port that the store listens on.
func (s *StoreServer) Port() int {
	if s == nil {
		return 0
	}
	return s.port
}

// Close stops serving.
func (s *StoreServer) Close() error {
	if s == nil {
		return nil
	}
	return s.server.Close()
}
