package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sort"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/examples/go/inputs"
)

// train keeps the first layer on worker and the rest on rank 1, and prints how it goes.
func (s settings) train(worker *weft.Worker) error {
	ctx := context.Background()
	scope := worker.NewScope()
	defer scope.Close()
	train, test, err := inputs.ReadExamples(s.dataFile)
	if err != nil {
		return err
	}
	layers, err := inputs.ReadLayers(scope, s.weightsFile)
	if err != nil {
		return err
	}
	server, err := worker.InfoOf(1 % worker.Options().WorldSize)
	if err != nil {
		return err
	}
	m, err := newModel(ctx, scope, server, layers, s.optimizer)
	if err != nil {
		return err
	}
	losses := io.Discard
	if s.lossesFile != "" {
		file, err := s.createLossesFile()
		if err != nil {
			return err
		}
		defer file.Close()
		losses = file
	}

	fmt.Printf("training on %d images with %s: fc1 on %s, fc2 and fc3 on %s\n",
		train.Count(), s.optimizer.Algorithm, worker.Options().Name, server.Name)
	times := stepTimes{counts: map[int64]int{}}
	for epoch := 1; epoch <= s.epochs; epoch++ {
		log := bufio.NewWriter(losses)
		loss, err := runEpoch(ctx, m, train, log, &times)
		if err := log.Flush(); err != nil {
			return s.cannotWrite(err)
		}
		if err != nil {
			return err
		}
		fmt.Printf("epoch %d/%d: loss %.4f\n", epoch, s.epochs, loss)
	}

	correct, err := m.countCorrect(ctx, test)
	if err != nil {
		return err
	}
	transport, err := worker.TransportTo(server)
	if err != nil {
		return err
	}
	fmt.Printf("test accuracy: %.1f%% (%.0f of %d)\ntransport: %s\nstep time: %d us (median of %d)\n",
		100*correct/float64(test.Count()), correct, test.Count(), transport, times.median(), times.total)
	return nil
}

// runEpoch returns the mean loss.
func runEpoch(ctx context.Context, m *model, train inputs.Examples, log io.Writer, times *stepTimes) (float64, error) {
	total := 0.0
	for _, batch := range train.Batches() {
		start := time.Now()
		loss, err := m.step(ctx, batch)
		if err != nil {
			return 0, err
		}
		times.add(time.Since(start))
		fmt.Fprintf(log, "%.9g\n", loss)
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return 0, fmt.Errorf("the loss is %g at step %d; try a lower --lr", loss, times.total)
		}
		total += loss * float64(batch.Count())
	}
	return total / float64(train.Count()), nil
}

func (s settings) createLossesFile() (*os.File, error) {
	if output, err := os.Stat(s.lossesFile); err == nil {
		for _, path := range []string{s.dataFile, s.weightsFile} {
			if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
				return nil, errors.New("--losses would overwrite the input " + path)
			}
		}
	}
	file, err := os.OpenFile(s.lossesFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, s.cannotWrite(err)
	}
	return file, nil
}

func (s settings) cannotWrite(pathError error) error {
	return fmt.Errorf("cannot write %s: %w", s.lossesFile, errors.Unwrap(pathError))
}

// stepTimes counts microseconds by their first three digits, so that a run of any length needs
// little memory.
type stepTimes struct {
	counts map[int64]int
	total  int
}

func (t *stepTimes) add(elapsed time.Duration) {
	micros, unit := elapsed.Microseconds(), int64(1)
	for micros/unit >= 1000 {
		unit *= 10
	}
	t.counts[micros/unit*unit]++
	t.total++
}

func (t *stepTimes) median() int64 {
	var times []int64
	for micros := range t.counts {
		times = append(times, micros)
	}
	sort.Slice(times, func(i, j int) bool { return times[i] < times[j] })
	seen := 0
	for _, micros := range times {
		if seen += t.counts[micros]; 2*seen >= t.total {
			return micros
		}
	}
	return 0
}
