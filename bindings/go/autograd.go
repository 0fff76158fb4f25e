package weft

import "context"

// Freeze makes the parameter t stop needing gradients.
func (t *Tensor) Freeze() error {
	_, err := ask[any](nowhere, "weft::freeze", t)
	return err
}

// BackwardOptions say how a backward runs. In a pass it takes only RetainGraph.
type BackwardOptions struct {
	// RootGradients has one for each root, of its shape and dtype. Without them the roots must be
	// scalars.
	RootGradients []*Tensor
	// RetainGraph keeps the history for another backward.
	RetainGraph bool
	// CreateGraph records the backward itself, so that its results can be differentiated, and retains
	// the graph. A parameter and its gradient then keep each other until [Tensor.ClearGradient].
	CreateGraph bool
}

func (o BackwardOptions) after(args ...any) []any {
	return append(args, o.RetainGraph, o.RootGradients, o.CreateGraph)
}

// Gradients returns the gradient of the roots for each of the inputs, in this process, and stores
// none. One that the roots do not depend on is nil.
func (s *Scope) Gradients(roots, inputs []*Tensor, options BackwardOptions) ([]*Tensor, error) {
	return ask[[]*Tensor](s, "weft::gradients", options.after(roots, inputs)...)
}

// WithGradient makes an operator of your own differentiable: it returns the outputs as results of
// the inputs. A backward calls the function that the worker has registered as rule, with the
// outputs' gradients and with saved. That returns a gradient, or nil, for each input:
//
//	func(s *weft.Scope, gradients, saved []*weft.Tensor) []*weft.Tensor
func (s *Scope) WithGradient(rule string, inputs, outputs, saved []*Tensor) ([]*Tensor, error) {
	return ask[[]*Tensor](s, "weft::with_gradient", rule, inputs, outputs, saved)
}

// A Hook has each backward call a function that a worker has registered, until it is closed. Do that
// before closing the scope that made it, or the hook stays.
type Hook Opaque

// Close removes the hook.
func (h *Hook) Close() error {
	// It fails only for a hook that has been closed.
	_, _ = ask[any](nowhere, "weft::remove_hook", (*Opaque)(h))
	return (*Opaque)(h).Close()
}

func addHook(c Caller, adder string, t *Tensor, function string) (*Hook, error) {
	h, err := ask[*Opaque](c, adder, t, function)
	return (*Hook)(h), err
}

// AddGradientHook calls function with a copy of the gradient of t. It returns a replacement, or nil.
func AddGradientHook(c Caller, t *Tensor, function string) (*Hook, error) {
	return addHook(c, "weft::add_gradient_hook", t, function)
}

// AddPostAccumulationHook calls function with the parameter whenever a gradient has been stored.
func AddPostAccumulationHook(c Caller, parameter *Tensor, function string) (*Hook, error) {
	return addHook(c, "weft::add_post_accumulation_hook", parameter, function)
}

// AddPostHook calls function with the parameter last, in each backward that reaches it.
func AddPostHook(c Caller, parameter *Tensor, function string) (*Hook, error) {
	return addHook(c, "weft::add_post_hook", parameter, function)
}

// A CompiledBackward is a backward within this process that replays its plan for a graph of a
// structure that it has seen.
type CompiledBackward Opaque

// NewCompiledBackward returns one with no plans, which is yours to close.
func NewCompiledBackward() (*CompiledBackward, error) {
	b, err := ask[*Opaque](nowhere, "weft::compiled_backward")
	return (*CompiledBackward)(b), err
}

// Run adds the gradients of the roots to the parameters' own.
func (b *CompiledBackward) Run(s *Scope, options BackwardOptions, roots ...*Tensor) error {
	_, err := ask[any](s, "weft::run_compiled_backward", options.after((*Opaque)(b), roots)...)
	return err
}

// Close frees its plans.
func (b *CompiledBackward) Close() error { return (*Opaque)(b).Close() }

// ClipGradNorm scales the parameters' own gradients so that their joint norm is at most maxNorm, and
// returns the norm that they had.
func ClipGradNorm(parameters []*Tensor, maxNorm float64) (float64, error) {
	return ask[float64](nowhere, "weft::clip_grad_norm", parameters, maxNorm)
}

// ClipGradNorm does that to the gradients that pass holds, on every owner.
func (o *DistOptimizer) ClipGradNorm(ctx context.Context, pass *Scope, maxNorm float64) (float64, error) {
	return Invoke[float64](ctx, pass, "weft::dist_clip_grad_norm", (*Opaque)(o), maxNorm)
}
