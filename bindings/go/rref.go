package weft

import "context"

// An RRef is a reference to a value that stays on its owner, until the last reference on any worker
// has been closed. It may travel in calls, even before its value exists, and be the target of one.
type RRef Opaque

// Share returns a reference to a value of this worker.
func Share(c Caller, value any) (*RRef, error) { return ask[*RRef](c, "weft::share", value) }

// ToHere returns a copy of the value behind r, or on its owner the value itself.
func ToHere[R any](ctx context.Context, c Caller, r *RRef) (R, error) {
	return Invoke[R](ctx, c, "weft::to_here", r)
}

// ToHereAsync is like [ToHere], but returns at once. The end of ctx cancels the future.
func ToHereAsync[R any](ctx context.Context, c Caller, r *RRef) *Future[R] {
	return begin[R](ctx, scopeOf(c), operation{invoke, nil, "weft::to_here", []any{r}, nil})
}

// LocalValue returns the value behind r, and fails on any worker but its owner.
func LocalValue[R any](ctx context.Context, c Caller, r *RRef) (R, error) {
	return Invoke[R](ctx, c, "weft::local_value", r)
}

// Created waits until the value exists, and returns the error of the function that should make it.
func (r *RRef) Created(ctx context.Context) error {
	_, err := Invoke[any](ctx, nowhere, "weft::created", r)
	return err
}

// CancelCreation cancels the call of [Remote] that gave r. It reports false if that has its outcome
// already, and for any other reference.
func (r *RRef) CancelCreation() bool {
	canceled, _ := ask[bool](nowhere, "weft::cancel_creation", r)
	return canceled
}

// TypeOf returns the type of the value behind r as a schema spells it, or an object's class name. It
// waits for the value to exist, but does not fetch it, and asks the owner only once.
func TypeOf(ctx context.Context, c Caller, r *RRef) (string, error) {
	return Invoke[string](ctx, c, "weft::type_of", r)
}

// RRefInfo describes an [RRef].
type RRefInfo struct {
	// ID is the same in every reference to one value.
	ID               int64
	Owner            WorkerInfo
	IsOwner          bool
	ConfirmedByOwner bool
}

// Info describes r.
func (r *RRef) Info() (RRefInfo, error) {
	table, err := ask[map[string]any](nowhere, "weft::rref_info", r)
	if err != nil {
		return RRefInfo{}, err
	}
	owner := table["owner"].(Tuple)
	return RRefInfo{
		ID:               table["id"].(int64),
		Owner:            WorkerInfo{Name: owner[0].(string), Rank: int(owner[1].(int64))},
		IsOwner:          table["is_owner"].(bool),
		ConfirmedByOwner: table["confirmed_by_owner"].(bool),
	}, nil
}

// Close gives up this reference.
func (r *RRef) Close() error { return (*Opaque)(r).Close() }
