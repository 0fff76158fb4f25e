package weft

import "context"

// StoreCollectives are collectives over bytes that need only a [Store]. Each rank has an instance,
// and the calls that give the same key meet. An instance takes a key once, even if that use fails.
//
// The deadline of a context, or else five minutes, limits the whole operation. The error of a
// Barrier, GatherReceive, AllGather or AllSum that expires lists the missing ranks.
type StoreCollectives Opaque

// NewStoreCollectives returns one rank's instance, which is yours to close. Instances that run side by
// side, or that follow a failure, need different names.
func NewStoreCollectives(store *Store, rank, worldSize int, name string) (*StoreCollectives, error) {
	c, err := ask[*Opaque](nowhere, "weft::store_collectives", (*Opaque)(store), rank, worldSize, name)
	return (*StoreCollectives)(c), err
}

// Close gives up the instance.
func (c *StoreCollectives) Close() error { return (*Opaque)(c).Close() }

// Barrier returns once every rank has called it or Arrive.
func (c *StoreCollectives) Barrier(ctx context.Context, key string) error {
	return onlyError(awaitStore[any](ctx, "weft::store_barrier", (*Opaque)(c), key))
}

// Arrive records this rank's arrival at a barrier, and does not wait.
func (c *StoreCollectives) Arrive(ctx context.Context, key string) error {
	return onlyError(awaitStore[any](ctx, "weft::store_arrive", (*Opaque)(c), key))
}

// BroadcastSend gives value to every other rank, and does not wait.
func (c *StoreCollectives) BroadcastSend(ctx context.Context, key string, value []byte) error {
	return onlyError(awaitStore[any](ctx, "weft::store_broadcast_send", (*Opaque)(c), key, value))
}

// BroadcastReceive returns what one rank gives to BroadcastSend.
func (c *StoreCollectives) BroadcastReceive(ctx context.Context, key string) ([]byte, error) {
	return awaitStore[[]byte](ctx, "weft::store_broadcast_receive", (*Opaque)(c), key)
}

// GatherSend gives value to the rank that calls GatherReceive, and does not wait.
func (c *StoreCollectives) GatherSend(ctx context.Context, key string, value []byte) error {
	return onlyError(awaitStore[any](ctx, "weft::store_gather_send", (*Opaque)(c), key, value))
}

// GatherReceive returns every rank's value in rank order, this one's included.
func (c *StoreCollectives) GatherReceive(ctx context.Context, key string, value []byte) ([][]byte, error) {
	return awaitStore[[][]byte](ctx, "weft::store_gather_receive", (*Opaque)(c), key, value)
}

// ScatterSend gives each rank its one of values, without waiting, and returns this rank's.
func (c *StoreCollectives) ScatterSend(ctx context.Context, key string, values [][]byte) ([]byte, error) {
	return awaitStore[[]byte](ctx, "weft::store_scatter_send", (*Opaque)(c), key, values)
}

// ScatterReceive returns this rank's one of the values that another gives to ScatterSend.
func (c *StoreCollectives) ScatterReceive(ctx context.Context, key string) ([]byte, error) {
	return awaitStore[[]byte](ctx, "weft::store_scatter_receive", (*Opaque)(c), key)
}

// AllGather returns every rank's value in rank order.
func (c *StoreCollectives) AllGather(ctx context.Context, key string, value []byte) ([][]byte, error) {
	return awaitStore[[][]byte](ctx, "weft::store_all_gather", (*Opaque)(c), key, value)
}

// AllSum returns the total of every rank's value.
func (c *StoreCollectives) AllSum(ctx context.Context, key string, value int64) (int64, error) {
	return awaitStore[int64](ctx, "weft::store_all_sum", (*Opaque)(c), key, value)
}

// RemoveLeftovers removes the keys of every unfinished operation under this instance's name, such as
// one whose rank was killed. Call it only while no rank is using that name.
func (c *StoreCollectives) RemoveLeftovers(ctx context.Context) error {
	return onlyError(Invoke[any](ctx, nowhere, "weft::store_remove_leftovers", (*Opaque)(c)))
}
