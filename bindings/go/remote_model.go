package weft

import "context"

// ServeModel serves each method of m as "name.METHOD", and returns their schemas. Like
// [Worker.Register], it may come before Start.
func (w *Worker) ServeModel(name string, m *Model) ([]string, error) {
	return ask[[]string](w, "weft::serve_model", name, m)
}

// HostModels lets peers load models on w, and use a reference to any model here as a [RemoteModel].
// Like [Worker.Register], it may come before Start.
func (w *Worker) HostModels() error {
	_, err := ask[any](w, "weft::host_models")
	return err
}

// A RemoteModel is a reference to a [Model] on a worker that hosts models. It converts to and from
// an [RRef], and travels in calls as one. Its methods record gradients only in a pass.
type RemoteModel RRef

// LoadRemoteModel sends a file of this process to target, which loads it. It returns at once, as
// [Remote] does. The keyword is "device" ("cpu").
func LoadRemoteModel(ctx context.Context, c Caller, target any, path string, options ...Keyword) (*RemoteModel, error) {
	return Invoke[*RemoteModel](ctx, c, "weft::load_remote_model", withKeywords(options, nameOf(target), path)...)
}

// CallRemoteModel is [CallModel] on the model's worker.
func CallRemoteModel[R any](ctx context.Context, c Caller, m *RemoteModel, method string, args ...any) (R, error) {
	positional, keywords := splitKeywords(args)
	return Call[R](ctx, c, m, "call", method, positional, keywords)
}

// CallRemoteModelAsync is like [CallRemoteModel], but returns at once. The end of ctx cancels the
// future.
func CallRemoteModelAsync[R any](ctx context.Context, c Caller, m *RemoteModel, method string, args ...any) *Future[R] {
	positional, keywords := splitKeywords(args)
	return CallAsync[R](ctx, c, m, "call", method, positional, keywords)
}

// Forward calls the method "forward", which must give one tensor.
func (m *RemoteModel) Forward(ctx context.Context, c Caller, args ...any) (*Tensor, error) {
	return CallRemoteModel[*Tensor](ctx, c, m, "forward", args...)
}

// ForwardAsync is like Forward, but returns at once.
func (m *RemoteModel) ForwardAsync(ctx context.Context, c Caller, args ...any) *Future[*Tensor] {
	return CallRemoteModelAsync[*Tensor](ctx, c, m, "forward", args...)
}

// Parameters returns references to them, by PyTorch's names.
func (m *RemoteModel) Parameters(ctx context.Context, c Caller) (map[string]*RRef, error) {
	return Call[map[string]*RRef](ctx, c, m, "parameters")
}

// Trainable returns the parameters that need gradients, each once: what [NewDistOptimizer] takes.
func (m *RemoteModel) Trainable(ctx context.Context, c Caller) ([]*RRef, error) {
	return Call[[]*RRef](ctx, c, m, "trainable")
}

// Weights returns a copy of what state_dict() would hold.
func (m *RemoteModel) Weights(ctx context.Context, c Caller) (map[string]*Tensor, error) {
	return Call[map[string]*Tensor](ctx, c, m, "weights")
}

// SetWeights is [Model.SetWeights] on the model's worker.
func (m *RemoteModel) SetWeights(ctx context.Context, c Caller, weights map[string]*Tensor, strict bool) error {
	_, err := Call[any](ctx, c, m, "set_weights", weights, strict)
	return err
}

// ShareWeightsOf is [Model.ShareWeightsOf] with a model on the same worker.
func (m *RemoteModel) ShareWeightsOf(ctx context.Context, c Caller, other *RemoteModel) error {
	_, err := Call[any](ctx, c, m, "share_weights_of", other)
	return err
}

// Replace is [Model.Replace] with a model on the same worker.
func (m *RemoteModel) Replace(ctx context.Context, c Caller, next *RemoteModel) error {
	_, err := Call[any](ctx, c, m, "replace", next)
	return err
}

// Close gives up this reference.
func (m *RemoteModel) Close() error { return (*RRef)(m).Close() }
