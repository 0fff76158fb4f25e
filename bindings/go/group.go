package weft

import "context"

// AllGather waits until each of the named members, or of the group if there are none, has given its
// value, and returns them all by name. This worker must be among them. Each member's nth gather or
// barrier over a set of members meets the others' nth.
func AllGather[T any](ctx context.Context, c Caller, value T, members ...string) (map[string]T, error) {
	return Invoke[map[string]T](ctx, c, "weft::all_gather", value, members)
}

// Barrier is an [AllGather] of nothing.
func Barrier(ctx context.Context, c Caller, members ...string) error {
	_, err := Invoke[any](ctx, c, "weft::barrier", members)
	return err
}

// A MemoryStore is where the workers of this process can meet without a port; see [Options].
type MemoryStore Opaque

// NewMemoryStore returns an empty store, which is yours to close.
func NewMemoryStore() (*MemoryStore, error) {
	s, err := ask[*Opaque](nowhere, "weft::memory_store")
	return (*MemoryStore)(s), err
}

// Close gives up the store. The workers that have it keep it.
func (s *MemoryStore) Close() error { return (*Opaque)(s).Close() }
