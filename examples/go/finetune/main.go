// Finetune goes on training a classifier that PyTorch exported, and saves its weights for PyTorch to
// load. The server holds the model, and the trainer the images and the loss.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
	"github.com/tensorweft/tensorweft/examples/go/inputs"
	"github.com/tensorweft/tensorweft/examples/go/launch"
)

const epochs = 10

var (
	ctx    = context.Background()
	output = flag.String("output", "finetuned.safetensors", "the `file` that gets the weights")
)

func main() {
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "finetune:", err)
		os.Exit(1)
	}
}

// run joins the group that a launcher has started, or else starts a copy of this program.
func run() error {
	if err := launch.EnterUsersDirectory(); err != nil {
		return err
	}
	rank, err := weft.LauncherRank()
	if err != nil {
		return err
	}
	options := weft.WorkerOptions{Name: map[int]string{weft.NoRank: "trainer", 0: "trainer", 1: "server"}[rank]}
	if rank == weft.NoRank {
		program, err := os.Executable()
		if err != nil {
			return err
		}
		return launch.Run(options, []launch.Peer{{Label: "server", Command: []string{program}}}, fineTune)
	}
	worker, err := weft.NewWorker(options)
	if err != nil {
		return err
	}
	defer worker.Close()
	if err := worker.HostModels(); err != nil {
		return err
	}
	if err = worker.Start(ctx); err == nil && rank == 0 {
		err = fineTune(worker)
	}
	return launch.Finish(worker, err)
}

func fineTune(worker *weft.Worker) error {
	s := worker.NewScope()
	defer s.Close()
	train, test, err := inputs.ReadExamples(launch.Bundled("examples/digits/data/digits.csv"))
	if err != nil {
		return err
	}
	archive := launch.Bundled("examples/finetune/classifier.pt2")
	local, err := weft.LoadModel(archive, weft.ModelOptions{})
	if err != nil {
		return err
	}
	defer local.Close()
	if err := printAccuracy(s, "as exported", local, test); err != nil {
		return err
	}

	remote, err := weft.LoadRemoteModel(ctx, s, "server", archive)
	if err != nil {
		return err
	}
	weights, err := trainRemotely(s, remote, train)
	if err != nil {
		return err
	}
	if err := local.SetWeights(weights, true); err != nil {
		return err
	}
	if err := printAccuracy(s, "after fine-tuning on server", local, test); err != nil {
		return err
	}
	if err := local.SaveWeights(*output); err != nil {
		return err
	}
	path, err := filepath.Abs(*output)
	fmt.Println("saved", path)
	return err
}

// trainRemotely returns the trained weights.
func trainRemotely(s *weft.Scope, model *weft.RemoteModel, train inputs.Examples) (map[string]*weft.Tensor, error) {
	parameters, err := model.Trainable(ctx, s)
	if err != nil {
		return nil, err
	}
	optimizer, err := weft.NewDistOptimizer(ctx, s, weft.Adam(0.005), parameters...)
	if err != nil {
		return nil, err
	}
	for epoch := 1; epoch <= epochs; epoch++ {
		total := 0.0
		for _, batch := range train.Batches() {
			loss, err := step(s, model, optimizer, batch)
			if err != nil {
				return nil, err
			}
			total += loss * float64(batch.Count())
		}
		fmt.Printf("epoch %d/%d: loss %.4f\n", epoch, epochs, total/float64(train.Count()))
	}
	return model.Weights(ctx, s)
}

func step(s *weft.Scope, model *weft.RemoteModel, optimizer *weft.DistOptimizer, batch inputs.Examples) (float64, error) {
	pass := s.BeginPass()
	defer pass.Close()
	images, labels := batch.Tensors(pass)
	scores, err := model.Forward(ctx, pass, images)
	if err != nil {
		return 0, err
	}
	loss := ops.CrossEntropyLoss(pass, scores, labels, nil)
	if err := optimizer.Minimize(ctx, pass, loss); err != nil {
		return 0, err
	}
	return loss.Item()
}

func printAccuracy(outer *weft.Scope, when string, model *weft.Model, test inputs.Examples) error {
	s := outer.WithoutGrad()
	defer s.Close()
	images, labels := test.Tensors(s)
	scores, err := model.Forward(s, images)
	if err != nil {
		return err
	}
	correct, err := ops.Sum(s, ops.Eq(s, ops.Argmax(s, scores, weft.Kw("dim", 1)), labels)).Item()
	if err == nil {
		fmt.Printf("accuracy %s: %.1f%%\n", when, 100*correct/float64(test.Count()))
	}
	return err
}
