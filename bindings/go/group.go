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
