// Polyglot trains the digits perceptron with one layer in each of Go, Java and C++. Every backward
// pass crosses all three.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
	"github.com/tensorweft/tensorweft/examples/go/inputs"
	"github.com/tensorweft/tensorweft/examples/go/launch"
)

const epochs = 10

var lossesFile = flag.String("losses", "", "write each step's loss on a line of this `file`")

func main() {
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "polyglot: unexpected argument %q\n", flag.Arg(0))
		os.Exit(2)
	}
	err := launch.EnterUsersDirectory()
	if err == nil {
		err = launch.Run(weft.WorkerOptions{Name: "go"}, []launch.Peer{
			{Label: "java", Command: []string{launch.Bundled("examples/polyglot/java_worker")}},
			{Label: "cpp", Command: []string{launch.Bundled("examples/polyglot/cpp_worker")}},
		}, train)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "polyglot:", err)
		os.Exit(1)
	}
}

type model struct {
	first     inputs.Layer
	others    []*weft.RRef
	optimizer *weft.DistOptimizer
}

// newModel keeps the first layer, and gives one to each of the other workers.
func newModel(ctx context.Context, s *weft.Scope, layers [3]inputs.Layer) (*model, error) {
	m := &model{first: layers[0]}
	parameters, err := inputs.Share(s, m.first)
	if err != nil {
		return nil, err
	}
	for i, holder := range []string{"java", "cpp"} {
		layer, err := weft.Remote(ctx, s, holder, "make_layer", layers[i+1].Weight, layers[i+1].Bias)
		if err != nil {
			return nil, err
		}
		theirs, err := weft.Call[[]*weft.RRef](ctx, s, layer, "parameters")
		if err != nil {
			return nil, err
		}
		info, err := layer.Info()
		if err != nil {
			return nil, err
		}
		fmt.Printf("fc%d is on %s\n", i+2, info.Owner.Name)
		m.others, parameters = append(m.others, layer), append(parameters, theirs...)
	}
	m.optimizer, err = weft.NewDistOptimizer(ctx, s, weft.SGD(0.1), parameters...)
	return m, err
}

// step returns the loss before the update.
func (m *model) step(ctx context.Context, worker *weft.Worker, batch inputs.Examples) (float64, error) {
	pass := worker.BeginPass()
	defer pass.Close()
	images, labels := batch.Tensors(pass)
	x := m.first.Apply(pass, images)
	for _, layer := range m.others {
		var err error
		if x, err = weft.Call[*weft.Tensor](ctx, pass, layer, "forward", ops.Relu(pass, x)); err != nil {
			return 0, err
		}
	}
	loss := ops.CrossEntropyLoss(pass, x, labels, nil)
	if err := m.optimizer.Minimize(ctx, pass, loss); err != nil {
		return 0, err
	}
	return loss.Item()
}

func train(worker *weft.Worker) error {
	ctx := context.Background()
	s := worker.NewScope()
	defer s.Close()
	examples, _, err := inputs.ReadExamples(launch.Bundled("examples/digits/data/digits.csv"))
	if err != nil {
		return err
	}
	layers, err := inputs.ReadLayers(s, launch.Bundled("examples/digits/data/init.safetensors"))
	if err != nil {
		return err
	}
	fmt.Println("fc1 is on", worker.Options().Name)
	m, err := newModel(ctx, s, layers)
	if err != nil {
		return err
	}

	var losses []byte
	for epoch := 1; epoch <= epochs; epoch++ {
		total := 0.0
		for _, batch := range examples.Batches() {
			loss, err := m.step(ctx, worker, batch)
			if err != nil {
				return err
			}
			total += loss * float64(batch.Count())
			losses = fmt.Appendf(losses, "%.9g\n", loss)
		}
		fmt.Printf("epoch %d/%d: loss %.4f\n", epoch, epochs, total/float64(examples.Count()))
	}
	if *lossesFile == "" {
		return nil
	}
	return os.WriteFile(*lossesFile, losses, 0o666)
}
