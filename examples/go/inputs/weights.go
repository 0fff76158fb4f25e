package inputs

import (
	"fmt"
	"math"
	"strings"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// A Layer is a linear one. It travels in a call as a tuple.
type Layer struct{ Weight, Bias *weft.Tensor }

// Apply returns the layer's output for x.
func (l Layer) Apply(s *weft.Scope, x *weft.Tensor) *weft.Tensor {
	return ops.Linear(s, x, l.Weight, l.Bias)
}

// Share makes the layers trainable, and returns references to their weights and biases.
func Share(s *weft.Scope, layers ...Layer) (parameters []*weft.RRef, err error) {
	for _, layer := range layers {
		for _, tensor := range []*weft.Tensor{layer.Weight, layer.Bias} {
			if err := tensor.RequireGrad(); err != nil {
				return nil, err
			}
			shared, err := weft.Share(s, tensor)
			if err != nil {
				return nil, err
			}
			parameters = append(parameters, shared)
		}
	}
	return parameters, nil
}

const anySize = -1

// ReadLayers reads fc1, fc2 and fc3 from a safetensors file into s, and checks that they lead from
// the pixels to the ten digits.
func ReadLayers(s *weft.Scope, path string) (layers [3]Layer, err error) {
	unread, err := weft.LoadSafetensors(s, path)
	if err != nil {
		return layers, err
	}
	take := func(name string, shape ...int) (*weft.Tensor, error) {
		tensor, ok := unread[name]
		if !ok {
			return nil, fmt.Errorf("%s has no tensor %q", path, name)
		}
		delete(unread, name)
		floats, err := asFloats(s, tensor, shape)
		if err != nil {
			return nil, fmt.Errorf("%s: %q %w", path, name, err)
		}
		return floats, nil
	}
	width := pixelsPerImage
	for i, outputs := range []int{anySize, anySize, classes} {
		if layers[i].Weight, err = take(fmt.Sprintf("fc%d.weight", i+1), outputs, width); err != nil {
			return layers, err
		}
		width = layers[i].Weight.Shape()[0]
		if layers[i].Bias, err = take(fmt.Sprintf("fc%d.bias", i+1), width); err != nil {
			return layers, err
		}
	}
	for name := range unread {
		return layers, fmt.Errorf("%s has a tensor %q that the model does not", path, name)
	}
	return layers, nil
}

func asFloats(s *weft.Scope, tensor *weft.Tensor, shape []int) (*weft.Tensor, error) {
	sizes := tensor.Shape()
	fits := strings.Contains(tensor.DType().String(), "float") && len(sizes) == len(shape)
	for i := 0; fits && i < len(shape); i++ {
		fits = shape[i] == anySize || shape[i] == sizes[i]
	}
	if !fits {
		wanted := strings.NewReplacer(fmt.Sprint(anySize), "N", " ", ", ").Replace(fmt.Sprint(shape))
		return nil, fmt.Errorf("must be floats of shape %s, not %v", wanted, tensor)
	}
	floats := ops.To(s, tensor, weft.Float32)
	if err := s.Err(); err != nil {
		return nil, err
	}
	return floats, weft.View(floats, func(values []float32) error {
		for _, value := range values {
			if value := float64(value); math.IsNaN(value) || math.IsInf(value, 0) {
				return fmt.Errorf("holds %s; weights must be finite", strings.ToLower(fmt.Sprint(value)))
			}
		}
		return nil
	})
}
