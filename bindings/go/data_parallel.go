package weft

import "context"

// A DataParallel keeps the members' copies of some parameters alike, while each trains on batches of
// its own. All members make one, and then the same calls, one at a time. A failure reaches every
// member. So that they stay in step, a context's deadline limits each of their waits, but canceling
// it does nothing.
type DataParallel Opaque

// A deadlineOnly is a context that never ends, whose deadline still becomes the timeout.
type deadlineOnly struct{ context.Context }

func (deadlineOnly) Done() <-chan struct{} { return nil }
func (deadlineOnly) Err() error            { return nil }

func uncancelable(ctx context.Context) context.Context {
	if ctx == nil {
		return nil
	}
	return deadlineOnly{ctx}
}

// NewDataParallel gives all members the values of the first, the one of lowest rank. The keywords are
// "members" (the whole group), "tag", "bucket_bytes" (4 MiB) and "shards", those of the sharded
// tables that all members look rows up in.
func NewDataParallel(ctx context.Context, c Caller, parameters []*Tensor, options ...Keyword) (*DataParallel, error) {
	o, err := Invoke[*Opaque](uncancelable(ctx), c, "weft::data_parallel", withKeywords(options, parameters)...)
	return (*DataParallel)(o), err
}

// IsFirst reports whether this is the first member.
func (d *DataParallel) IsFirst() (bool, error) {
	return ask[bool](nowhere, "weft::data_parallel_is_first", (*Opaque)(d))
}

// Backward runs a backward, after which each parameter's gradient in pass is the mean of the
// members'. That of the tables goes to the first member, so only its optimizer needs their shards.
// If pass has failed already, it withdraws.
func (d *DataParallel) Backward(ctx context.Context, pass *Scope, loss *Tensor) error {
	begun := false
	_, err := perform[any](uncancelable(ctx), pass, operation{
		verb: invoke, function: "weft::data_parallel_backward", args: []any{(*Opaque)(d), loss}, begun: &begun,
	})
	if err != nil && !begun && pass.Worker() != nil {
		// The error that kept it from beginning says more than any from here.
		_ = d.Withdraw(pass.Worker(), err.Error())
	}
	return err
}

// ClipGradNorm clips all members' gradients by the norm that the first member's optimizer finds.
func (d *DataParallel) ClipGradNorm(ctx context.Context, pass *Scope, optimizer *DistOptimizer, maxNorm float64) (float64, error) {
	return Invoke[float64](uncancelable(ctx), pass, "weft::data_parallel_clip_grad_norm", (*Opaque)(d), (*Opaque)(optimizer), maxNorm)
}

// Step steps this member's optimizer, and waits for the others' steps, so that all see the new rows.
func (d *DataParallel) Step(ctx context.Context, pass *Scope, optimizer *DistOptimizer) error {
	_, err := Invoke[any](uncancelable(ctx), pass, "weft::data_parallel_step", (*Opaque)(d), (*Opaque)(optimizer))
	return err
}

// Withdraw takes the place of a Backward that this member cannot begin, as after a failed forward,
// and fails that on the others. Otherwise they would wait, and then meet its next one. A scope that
// has failed will do.
func (d *DataParallel) Withdraw(c Caller, why string) error {
	_, err := ask[any](despiteFailure(c), "weft::data_parallel_withdraw", (*Opaque)(d), why)
	return err
}

// Close removes its hooks from the parameters.
func (d *DataParallel) Close() error { return (*Opaque)(d).Close() }
