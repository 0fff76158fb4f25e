// Rank 0 fits w in (2 * w - 6)^2, where rank 1 does the doubling.
package main

import (
	"context"
	"fmt"
	"log"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func train(ctx context.Context, worker *weft.Worker) {
	model := worker.NewScope()
	defer model.Close()
	w := weft.FromSlice(model, []float32{0}, 1)
	check(w.RequireGrad())
	optimizer := must(weft.NewDistOptimizer(ctx, model, weft.SGD(0.1), must(weft.Share(model, w))))
	for step := 0; step < 20; step++ {
		pass := worker.BeginPass()
		miss := ops.SubScalar(pass, must(weft.Call[*weft.Tensor](ctx, pass, 1, "twice", w)), 6)
		check(optimizer.Minimize(ctx, pass, ops.Mul(pass, miss, miss)))
		check(pass.Close())
	}
	fmt.Printf("w = %.3f\n", must(w.Item()))
}

func main() {
	ctx := context.Background()
	worker := must(weft.NewWorker(weft.WorkerOptions{}))
	defer worker.Close()
	check(worker.Register("twice", func(s *weft.Scope, x *weft.Tensor) *weft.Tensor {
		return ops.MulScalar(s, x, 2)
	}))
	check(worker.Start(ctx))
	if must(worker.Info()).Rank == 0 {
		train(ctx, worker)
	}
	check(worker.Shutdown(ctx))
}
