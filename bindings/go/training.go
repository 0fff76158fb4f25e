package weft

import "context"

// RequireGrad makes t a parameter, whose gradient a backward computes.
func (t *Tensor) RequireGrad() error {
	same, err := ask[*Tensor](nowhere, "weft::require_grad", t)
	same.Close()
	return err
}

// RequiresGrad reports whether t is a parameter, or was computed from one.
func (t *Tensor) RequiresGrad() bool {
	requires, _ := ask[bool](nowhere, "weft::requires_grad", t)
	return requires
}

// ClearGradient drops the gradient that backwards outside a pass have left in t.
func (t *Tensor) ClearGradient() error {
	_, err := ask[any](nowhere, "weft::clear_gradient", t)
	return err
}

// Backward adds the gradient of the scalar roots to every parameter that they reach. In a pass it
// crosses workers, waits for them all, and keeps the gradients in the pass. Otherwise it keeps them
// in the parameters. The part that runs on this goroutine cannot be canceled.
func (s *Scope) Backward(ctx context.Context, roots ...*Tensor) error {
	return s.BackwardWith(ctx, BackwardOptions{}, roots...)
}

// BackwardWith is like Backward, with options.
func (s *Scope) BackwardWith(ctx context.Context, options BackwardOptions, roots ...*Tensor) error {
	_, err := Invoke[any](ctx, s, "weft::backward", options.after(roots)...)
	return err
}

// BackwardFrom runs a backward from the scalar behind root. Outside a pass, only its owner can.
func (s *Scope) BackwardFrom(ctx context.Context, root *RRef, retainGraph bool) error {
	_, err := Invoke[any](ctx, s, "weft::backward_from", root, retainGraph)
	return err
}

// Gradient returns what Backward has kept for a parameter of this worker, or nil if none has reached
// it.
func (s *Scope) Gradient(parameter *Tensor) (*Tensor, error) {
	return ask[*Tensor](s, "weft::gradient", parameter)
}

// SetGradient puts another gradient, or with nil none, in place of that.
func (s *Scope) SetGradient(parameter, gradient *Tensor) error {
	_, err := ask[any](s, "weft::set_gradient", parameter, gradient)
	return err
}

// LeavesWithGradients returns this worker's parameters that a backward of the pass has reached, in no
// particular order.
func (s *Scope) LeavesWithGradients() ([]*Tensor, error) {
	return ask[[]*Tensor](s, "weft::leaves_with_gradients")
}

// PassID identifies the scope's pass on every worker. It reports false outside a pass.
func (s *Scope) PassID() (int64, bool) {
	if id, _ := ask[*int64](s, "weft::pass_id"); id != nil {
		return *id, true
	}
	return 0, false
}

// An OptimizerSpec says how an optimizer updates its parameters. The options have the names, meanings
// and defaults of torch.optim, except that betas is beta1 and beta2, and a flag is 0 or 1.
type OptimizerSpec struct {
	// Algorithm is "sgd", "adagrad", "adam", "adamw", "adamax", "adadelta", "rmsprop", "rprop", or NAME
	// if the parameters' owners have registered the function "optimizer::NAME".
	Algorithm string
	Options   map[string]float64
}

// SGD returns stochastic gradient descent with the learning rate lr.
func SGD(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "sgd"}.With("lr", lr) }

// Adagrad returns that algorithm with the learning rate lr.
func Adagrad(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "adagrad"}.With("lr", lr) }

// Adam returns that algorithm with the learning rate lr.
func Adam(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "adam"}.With("lr", lr) }

// AdamW returns that algorithm with the learning rate lr.
func AdamW(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "adamw"}.With("lr", lr) }

// Adamax returns that algorithm with the learning rate lr.
func Adamax(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "adamax"}.With("lr", lr) }

// Adadelta returns that algorithm with the learning rate lr.
func Adadelta(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "adadelta"}.With("lr", lr) }

// RMSprop returns that algorithm with the learning rate lr.
func RMSprop(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "rmsprop"}.With("lr", lr) }

// Rprop returns that algorithm with the learning rate lr.
func Rprop(lr float64) OptimizerSpec { return OptimizerSpec{Algorithm: "rprop"}.With("lr", lr) }

// With returns a copy of s with one option set, as in SGD(0.1).With("momentum", 0.9).
func (s OptimizerSpec) With(option string, value float64) OptimizerSpec {
	options := make(map[string]float64, len(s.Options)+1)
	for name, old := range s.Options {
		options[name] = old
	}
	options[option] = value
	return OptimizerSpec{s.Algorithm, options}
}

// An Optimizer updates parameters of this process, from backwards outside a pass.
type Optimizer Opaque

// NewOptimizer returns an optimizer. It finds an algorithm that the worker of c has registered. It
// is closed with c if that is a scope, and is otherwise yours to close.
func NewOptimizer(c Caller, spec OptimizerSpec, parameters ...*Tensor) (*Optimizer, error) {
	o, err := ask[*Opaque](c, "weft::optimizer", spec.Algorithm, spec.Options, parameters)
	return (*Optimizer)(o), err
}

// Step applies the parameters' gradients, and clears them.
func (o *Optimizer) Step() error {
	_, err := ask[any](nowhere, "weft::step", (*Opaque)(o))
	return err
}

// SetLearningRate changes that of later steps.
func (o *Optimizer) SetLearningRate(lr float64) error {
	_, err := ask[any](nowhere, "weft::set_learning_rate", (*Opaque)(o), lr)
	return err
}

// An OptimizerState is what an Optimizer remembers of one parameter, which is nothing until that has
// had a gradient.
type OptimizerState struct {
	Steps   int64
	Tensors []*Tensor
}

// StateOf returns a copy of the state of the parameter at that index. The scope owns its tensors.
func (o *Optimizer) StateOf(s *Scope, parameter int) (OptimizerState, error) {
	return ask[OptimizerState](s, "weft::optimizer_state_of", (*Opaque)(o), parameter)
}

// SetState replaces that state with a copy of another.
func (o *Optimizer) SetState(parameter int, state OptimizerState) error {
	_, err := ask[any](nowhere, "weft::optimizer_set_state", (*Opaque)(o), parameter, state.Steps, state.Tensors)
	return err
}

// Close frees the optimizer's state.
func (o *Optimizer) Close() error { return (*Opaque)(o).Close() }

// A DistOptimizer updates parameters on any workers, from the gradients of a pass.
type DistOptimizer Opaque

// NewDistOptimizer makes one optimizer on each owner of the parameters.
func NewDistOptimizer(ctx context.Context, c Caller, spec OptimizerSpec, parameters ...*RRef) (*DistOptimizer, error) {
	o, err := Invoke[*Opaque](ctx, c, "weft::dist_optimizer", spec.Algorithm, spec.Options, parameters)
	return (*DistOptimizer)(o), err
}

// Step applies the gradients that pass holds, and waits for every owner. Each applies them once,
// however often it is called for one backward, so after any failure another call completes the step.
func (o *DistOptimizer) Step(ctx context.Context, pass *Scope) error {
	_, err := Invoke[any](ctx, pass, "weft::dist_step", (*Opaque)(o))
	return err
}

// AppliedBy returns the owners that are known to have applied the step of pass.
func (o *DistOptimizer) AppliedBy(pass *Scope) ([]WorkerInfo, error) {
	return ask[[]WorkerInfo](pass, "weft::dist_applied_by", (*Opaque)(o))
}

// Minimize runs a backward from loss in pass, and then a step.
func (o *DistOptimizer) Minimize(ctx context.Context, pass *Scope, loss *Tensor) error {
	if err := pass.Backward(ctx, loss); err != nil {
		return err
	}
	return o.Step(ctx, pass)
}

// SetLearningRate changes that of later steps.
func (o *DistOptimizer) SetLearningRate(lr float64) error {
	_, err := ask[any](nowhere, "weft::dist_set_learning_rate", (*Opaque)(o), lr)
	return err
}

// Close frees the optimizer on every owner.
func (o *DistOptimizer) Close() error { return (*Opaque)(o).Close() }
