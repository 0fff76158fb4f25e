package main

import (
	"context"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
	"github.com/tensorweft/tensorweft/examples/go/inputs"
)

// A head is the last two layers, which live on the server.
type head struct{ fc2, fc3 inputs.Layer }

func newHead(fc2, fc3 inputs.Layer) (*head, error) {
	kept, err := weft.Keep([2]inputs.Layer{fc2, fc3})
	return &head{kept[0], kept[1]}, err
}

func (*head) ClassName() string { return "Head" }

// Close runs once the trainer has dropped its reference.
func (h *head) Close() error {
	for _, tensor := range []*weft.Tensor{h.fc2.Weight, h.fc2.Bias, h.fc3.Weight, h.fc3.Bias} {
		tensor.Close()
	}
	return nil
}

func forward(s *weft.Scope, h *head, x *weft.Tensor) *weft.Tensor {
	return h.fc3.Apply(s, ops.Relu(s, h.fc2.Apply(s, x)))
}

func parameters(s *weft.Scope, h *head) ([]*weft.RRef, error) { return inputs.Share(s, h.fc2, h.fc3) }

func serveHead(worker *weft.Worker) error {
	for name, handler := range map[string]any{
		"make_head": newHead, "Head.forward": forward, "Head.parameters": parameters,
	} {
		if err := worker.Register(name, handler); err != nil {
			return err
		}
	}
	return nil
}

// A model is the perceptron as the trainer holds it.
type model struct {
	worker    *weft.Worker
	fc1       inputs.Layer
	head      *weft.RRef
	optimizer *weft.DistOptimizer
}

// newModel returns a model that lasts as long as s.
func newModel(
	ctx context.Context, s *weft.Scope, server weft.WorkerInfo, layers [3]inputs.Layer, spec weft.OptimizerSpec,
) (*model, error) {
	head, err := weft.Remote(ctx, s, server, "make_head", layers[1], layers[2])
	if err != nil {
		return nil, err
	}
	theirs, err := weft.Call[[]*weft.RRef](ctx, s, head, "parameters")
	if err != nil {
		return nil, err
	}
	ours, err := inputs.Share(s, layers[0])
	if err != nil {
		return nil, err
	}
	optimizer, err := weft.NewDistOptimizer(ctx, s, spec, append(ours, theirs...)...)
	return &model{s.Worker(), layers[0], head, optimizer}, err
}

func (m *model) scores(ctx context.Context, s *weft.Scope, images *weft.Tensor) (*weft.Tensor, error) {
	return weft.Call[*weft.Tensor](ctx, s, m.head, "forward", ops.Relu(s, m.fc1.Apply(s, images)))
}

// step returns the loss before the update.
func (m *model) step(ctx context.Context, batch inputs.Examples) (float64, error) {
	pass := m.worker.BeginPass()
	defer pass.Close()
	images, labels := batch.Tensors(pass)
	scores, err := m.scores(ctx, pass, images)
	if err != nil {
		return 0, err
	}
	loss := ops.CrossEntropyLoss(pass, scores, labels, nil)
	if err := m.optimizer.Minimize(ctx, pass, loss); err != nil {
		return 0, err
	}
	return loss.Item()
}

func (m *model) countCorrect(ctx context.Context, examples inputs.Examples) (float64, error) {
	s := m.worker.WithoutGrad()
	defer s.Close()
	images, labels := examples.Tensors(s)
	scores, err := m.scores(ctx, s, images)
	if err != nil {
		return 0, err
	}
	correct := ops.Sum(s, ops.Eq(s, ops.Argmax(s, scores, weft.Kw("dim", 1)), labels))
	if err := s.Err(); err != nil {
		return 0, err
	}
	return correct.Item()
}
