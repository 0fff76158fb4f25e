package weft

import "context"

// A Team is the members that take part in tensor collectives together. The zero Team is the whole
// group.
//
// Each member's nth collective meets the others' nth, counting those of every Team with the same
// members and tag. So all begin theirs in one order, and goroutines that cannot keep to one use a tag
// each. The members pass tensors of one shape and dtype, and leave them unchanged until the result is
// ready. That is a new tensor with no history, which belongs to the caller's scope. Parts are in rank
// order.
//
// Members that disagree, die, give up or do not come in time make it fail on every member, with their
// names. To hear those, a collective may outlast the deadline of its context by half a second.
type Team struct {
	// Members are names, and include this worker's.
	Members []string
	Tag     string
}

// A ReduceOp is how a collective combines the members' elements.
type ReduceOp string

// A mean needs a floating-point dtype.
const (
	ReduceSum  ReduceOp = "sum"
	ReduceMean ReduceOp = "mean"
	ReduceMin  ReduceOp = "min"
	ReduceMax  ReduceOp = "max"
)

// AllReduce returns the members' tensors, combined element by element. All get the same bits.
func (t Team) AllReduce(ctx context.Context, c Caller, x *Tensor, op ReduceOp) (*Tensor, error) {
	return verdictOf(t.AllReduceAsync(ctx, c, x, op))
}

// ReduceScatter returns this member's equal part of a [Team.AllReduce], along the first dimension.
func (t Team) ReduceScatter(ctx context.Context, c Caller, x *Tensor, op ReduceOp) (*Tensor, error) {
	return verdictOf(t.ReduceScatterAsync(ctx, c, x, op))
}

// AllGather returns the members' tensors, joined along the first dimension. Scalars make a vector.
func (t Team) AllGather(ctx context.Context, c Caller, x *Tensor) (*Tensor, error) {
	return verdictOf(t.AllGatherAsync(ctx, c, x))
}

// Broadcast returns the tensor of root: a name, a rank or a [WorkerInfo]. The others may pass nil, to take
// whatever it has.
func (t Team) Broadcast(ctx context.Context, c Caller, x *Tensor, root any) (*Tensor, error) {
	return verdictOf(t.BroadcastAsync(ctx, c, x, root))
}

// AllToAll returns this member's equal part of each one's tensor, joined along the first dimension.
func (t Team) AllToAll(ctx context.Context, c Caller, x *Tensor) (*Tensor, error) {
	return verdictOf(t.AllToAllAsync(ctx, c, x))
}

// Barrier waits until every member has come.
func (t Team) Barrier(ctx context.Context, c Caller) error {
	_, err := verdictOf(t.BarrierAsync(ctx, c))
	return err
}

// AllReduceAsync starts a [Team.AllReduce].
func (t Team) AllReduceAsync(ctx context.Context, c Caller, x *Tensor, op ReduceOp) *Future[*Tensor] {
	return collective[*Tensor](ctx, c, t, "weft::all_reduce", x, string(op), t.Members, t.Tag)
}

// ReduceScatterAsync starts a [Team.ReduceScatter].
func (t Team) ReduceScatterAsync(ctx context.Context, c Caller, x *Tensor, op ReduceOp) *Future[*Tensor] {
	return collective[*Tensor](ctx, c, t, "weft::reduce_scatter", x, string(op), t.Members, t.Tag)
}

// AllGatherAsync starts a [Team.AllGather].
func (t Team) AllGatherAsync(ctx context.Context, c Caller, x *Tensor) *Future[*Tensor] {
	return collective[*Tensor](ctx, c, t, "weft::all_gather_tensor", x, t.Members, t.Tag)
}

// BroadcastAsync starts a [Team.Broadcast].
func (t Team) BroadcastAsync(ctx context.Context, c Caller, x *Tensor, root any) *Future[*Tensor] {
	return collective[*Tensor](ctx, c, t, "weft::broadcast", x, nameOf(root), t.Members, t.Tag)
}

// AllToAllAsync starts a [Team.AllToAll].
func (t Team) AllToAllAsync(ctx context.Context, c Caller, x *Tensor) *Future[*Tensor] {
	return collective[*Tensor](ctx, c, t, "weft::all_to_all", x, t.Members, t.Tag)
}

// BarrierAsync starts a [Team.Barrier].
func (t Team) BarrierAsync(ctx context.Context, c Caller) *Future[any] {
	return collective[any](ctx, c, t, "weft::barrier", t.Members, t.Tag)
}

// AllGather waits until each of the named members, or of the group if there are none, has given its
// value, and returns them all by name. It counts, and fails, as a collective of their [Team] with no tag.
func AllGather[T any](ctx context.Context, c Caller, value T, members ...string) (map[string]T, error) {
	return verdictOf(collective[map[string]T](ctx, c, Team{Members: members}, "weft::all_gather", value, members))
}

// Barrier is an [AllGather] of nothing.
func Barrier(ctx context.Context, c Caller, members ...string) error {
	return Team{Members: members}.Barrier(ctx, c)
}

// Withdraw takes this member's turn in place of a collective that it cannot begin, and fails that on
// the others. Otherwise they would wait, and then meet its next one. A scope that has failed will do.
func (t Team) Withdraw(c Caller, why string) error {
	_, err := ask[any](despiteFailure(c), "weft::withdraw", why, t.Members, t.Tag)
	return err
}

// despiteFailure returns the worker of c, if it has one, which a scope's error does not hold back.
func despiteFailure(c Caller) Caller {
	if w := scopeOf(c).Worker(); w != nil {
		return w
	}
	return c
}

func collective[R any](ctx context.Context, c Caller, t Team, function string, args ...any) *Future[R] {
	s := scopeOf(c)
	begun := false
	f := begin[R](ctx, s, operation{verb: invoke, function: function, args: args, begun: &begun})
	if !begun && s != nil && s.worker != nil {
		// The error that kept it from beginning says more than any from here.
		_ = t.Withdraw(s.worker, f.state.err.Error())
	}
	return f
}

// verdictOf consumes f, which its own context ends.
func verdictOf[R any](f *Future[R]) (R, error) {
	defer f.Close()
	return f.Wait(context.Background())
}
