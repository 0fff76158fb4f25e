package weft_test

import (
	"context"
	"errors"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
)

var background = context.Background()

type handlers = map[string]any

func must[T any](value T, err error) T { return testgroup.Must(value, err) }

func errorOf[T any](_ T, err error) error { return err }

// withoutCollector keeps finalizers from hiding a leak.
func withoutCollector(t *testing.T) {
	before := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(before) })
}

// startPair returns the workers "a" and "b", which serve "echo" as well.
func startPair(t *testing.T, served handlers) (a, b *weft.Worker) {
	withoutCollector(t)
	served["echo"] = func(value any) any { return value }
	workers := testgroup.Start(t, served, "a", "b")
	return workers[0], workers[1]
}

// closing closes s when the test ends.
func closing(t *testing.T, s *weft.Scope) *weft.Scope {
	t.Cleanup(func() { s.Close() })
	return s
}

func localScope(t *testing.T) *weft.Scope {
	withoutCollector(t)
	testgroup.ExpectNoLeak(t)
	return closing(t, new(weft.Scope))
}

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %q, want one that is %q and says %q", err, kind, text)
	}
}

// A gate is a handler that blocks until the gate is opened, or its context ends.
type gate struct{ entered, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 1<<16), make(chan struct{})} }

func (g gate) hold(ctx context.Context) error {
	g.entered <- struct{}{}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
