package weft

// A Model is what torch.export.save wrote to a .pt2 archive. Any number of goroutines may use it.
// A failure leaves it as it was, except for the buffers that a call had updated by then.
//
// The tensors that it gives belong to the scope that asks, and closing them takes nothing from the
// model. [Share] makes an [RRef] of one.
type Model Opaque

// ModelOptions says how a [Model] is loaded. The zero value maps and verifies.
type ModelOptions struct {
	// NoMap copies the weights, which may otherwise stay in the file's pages and take no memory.
	NoMap bool
	// NoVerify skips checking the weights against their checksums, which reads them once.
	NoVerify bool
	// Device is where its weights are and its calls run, such as "cuda:0". The default is the CPU.
	Device string
}

func (o ModelOptions) device() string {
	if o.Device == "" {
		return "cpu"
	}
	return o.Device
}

// LoadModel returns the model in a file, which is yours to close.
func LoadModel(path string, options ModelOptions) (*Model, error) {
	return ask[*Model](nowhere, "weft::load_model", path, !options.NoMap, !options.NoVerify, options.device())
}

// ParseModel is like [LoadModel], given the contents of the file, which it copies.
func ParseModel(archive []byte, options ModelOptions) (*Model, error) {
	return ask[*Model](nowhere, "weft::parse_model", archive, !options.NoVerify, options.device())
}

// Methods returns "forward", unless the archive has several programs.
func (m *Model) Methods() ([]string, error) { return ask[[]string](nowhere, "weft::model_methods", m) }

// Device returns where its weights are and its calls run, or "" if the model is nil or closed.
func (m *Model) Device() string {
	device, _ := ask[string](nowhere, "weft::model_device", m)
	return device
}

// CallModel runs a method on this goroutine, as an operator runs, and returns its result as an R. It
// takes what the Python method took, by position or with [Kw], and gives what that gave.
func CallModel[R any](c Caller, m *Model, method string, args ...any) (R, error) {
	positional, keywords := splitKeywords(args)
	return ask[R](c, "weft::model_call", m, method, positional, keywords)
}

// Forward calls the method "forward", which must give one tensor.
func (m *Model) Forward(c Caller, args ...any) (*Tensor, error) {
	return CallModel[*Tensor](c, m, "forward", args...)
}

// splitKeywords takes the keywords off the end of args.
func splitKeywords(args []any) (positional []any, keywords Dict) {
	for ; len(args) > 0; args = args[:len(args)-1] {
		keyword, ok := args[len(args)-1].(Keyword)
		if !ok {
			break
		}
		keywords = append(keywords, Entry{keyword.name, keyword.value})
	}
	return args, keywords
}

// SampleInputs returns a copy of the arguments that a method was exported with, to call it with, or
// nil if the archive has none.
func (m *Model) SampleInputs(c Caller, method string) ([]any, error) {
	sample, err := ask[*struct {
		Positional []any
		Keywords   Dict
	}](c, "weft::model_sample_inputs", m, method)
	if sample == nil {
		return nil, err
	}
	args := sample.Positional
	for _, keyword := range sample.Keywords {
		args = append(args, Kw(keyword.Key.(string), keyword.Value))
	}
	return args, nil
}

// Parameters returns the model's own, by PyTorch's names. Tied ones are one tensor under each name.
func (m *Model) Parameters(c Caller) (map[string]*Tensor, error) {
	return ask[map[string]*Tensor](c, "weft::model_parameters", m)
}

// Buffers returns the model's own, by PyTorch's names.
func (m *Model) Buffers(c Caller) (map[string]*Tensor, error) {
	return ask[map[string]*Tensor](c, "weft::model_buffers", m)
}

// Trainable returns the parameters that need gradients, each once: what [NewOptimizer] takes.
func (m *Model) Trainable(c Caller) ([]*Tensor, error) {
	return ask[[]*Tensor](c, "weft::model_trainable", m)
}

// Weights returns a copy of what state_dict() would hold.
func (m *Model) Weights(c Caller) (map[string]*Tensor, error) {
	return ask[map[string]*Tensor](c, "weft::model_weights", m)
}

// SetWeights copies values into the model's own tensors, between calls, so optimizers and models
// that share them follow. If strict, every name must be known and every weight given.
func (m *Model) SetWeights(weights map[string]*Tensor, strict bool) error {
	_, err := ask[any](nowhere, "weft::model_set_weights", m, weights, strict)
	return err
}

// SaveWeights writes a safetensors file that load_state_dict takes.
func (m *Model) SaveWeights(path string) error {
	_, err := ask[any](nowhere, "weft::model_save_weights", m, path)
	return err
}

// LoadWeights is [Model.SetWeights] from a safetensors file.
func (m *Model) LoadWeights(path string, strict bool) error {
	_, err := ask[any](nowhere, "weft::model_load_weights", m, path, strict)
	return err
}

// ShareWeightsOf makes m use the very tensors of another export of the same module.
func (m *Model) ShareWeightsOf(other *Model) error {
	_, err := ask[any](nowhere, "weft::model_share_weights_of", m, other)
	return err
}

// Replace makes later calls, served ones too, use the programs and weights of next. Those under way
// finish on the old. It must have every method of m, taking the same kinds of values.
func (m *Model) Replace(next *Model) error {
	_, err := ask[any](nowhere, "weft::model_replace", m, next)
	return err
}

// Close gives up the model. A worker that serves it goes on doing so.
func (m *Model) Close() error { return (*Opaque)(m).Close() }

// A MethodSummary is what an archive says of one method.
type MethodSummary struct {
	TorchVersion string
	// Inputs and Outputs are flat and in order.
	Inputs, Outputs []SummaryItem
	// Ranges bounds the dynamic sizes, as in "1 <= s0 <= 64".
	Ranges              []string
	Parameters, Buffers []SummaryItem
	// ParameterElements counts tied parameters once.
	ParameterElements int64
	// Operators has full names with overloads, and Lacking what of its needs this build lacks.
	Operators, Lacking []string
	// ThroughHost is those of Operators that may run through the host, when it is on a device.
	ThroughHost []string
	// Devices is where it was exported, as in "cpu" or "cuda".
	Devices []string
}

// A SummaryItem is an input, an output or a weight.
type SummaryItem struct {
	// Name is the way to it, as in x["a"][0].
	Name string
	// Type is like "float32[s0, 3]" or "int", or else the value that export has Fixed.
	Type  string
	Fixed bool
}

// InspectModel describes each method in a file, even one that this build cannot run. It reads no
// weights.
func InspectModel(path string) (map[string]MethodSummary, error) {
	tables, err := ask[map[string]map[string]any](nowhere, "weft::inspect_model", path)
	if err != nil {
		return nil, err
	}
	methods := make(map[string]MethodSummary, len(tables))
	for name, table := range tables {
		texts := func(key string) (texts []string) {
			for _, text := range table[key].([]any) {
				texts = append(texts, text.(string))
			}
			return texts
		}
		items := func(key string) (items []SummaryItem) {
			for _, item := range table[key].([]any) {
				parts := item.(Tuple)
				items = append(items, SummaryItem{parts[0].(string), parts[1].(string), parts[2].(bool)})
			}
			return items
		}
		methods[name] = MethodSummary{
			TorchVersion:      table["torch_version"].(string),
			Inputs:            items("inputs"),
			Outputs:           items("outputs"),
			Ranges:            texts("ranges"),
			Parameters:        items("parameters"),
			Buffers:           items("buffers"),
			ParameterElements: table["parameter_elements"].(int64),
			Operators:         texts("operators"),
			Lacking:           texts("lacking"),
			ThroughHost:       texts("through_host"),
			Devices:           texts("devices"),
		}
	}
	return methods, nil
}
