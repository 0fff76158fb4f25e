package weft_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A worker serves a function and calls it. Under `weft run`, its peers could too.
func Example() {
	ctx := context.Background()
	worker, err := weft.NewWorker(weft.WorkerOptions{Name: "server"})
	exitOn(err)
	defer worker.Close()
	exitOn(worker.Register("scale(Tensor x, float by=2) -> Tensor",
		func(s *weft.Scope, x *weft.Tensor, by float64) *weft.Tensor {
			return ops.MulScalar(s, x, by)
		}))
	exitOn(worker.Start(ctx))

	s := worker.NewScope()
	defer s.Close()
	x := weft.FromSlice(s, []float32{1, 2, 3}, 3)
	y, err := weft.Call[*weft.Tensor](ctx, s, "server", "scale", x, weft.Kw("by", 10))
	exitOn(err)
	fmt.Println(weft.ToSlice[float32](y))
	exitOn(worker.Shutdown(ctx))
	// Output: [10 20 30] <nil>
}

// A formula needs one check, at its end.
func ExampleScope() {
	var s weft.Scope
	defer s.Close()
	x := ops.Ones(&s, []int{2, 3})
	loss := ops.Sum(&s, ops.Relu(&s, ops.Mm(&s, x, x))) // The sizes do not fit.
	fmt.Println(loss == nil, errors.Is(s.Err(), weft.ErrInvalidArgument))
	// Output: true true
}

func ExampleCall_deadline() {
	worker, err := weft.Join(context.Background(), weft.WorkerOptions{Name: "solo"})
	exitOn(err)
	defer worker.Close()
	exitOn(worker.Register("stall", func(ctx context.Context) { <-ctx.Done() }))

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	_, err = weft.Call[any](ctx, worker, "solo", "stall")
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output: true
}

func ExampleCallAsync() {
	ctx := context.Background()
	worker, err := weft.Join(ctx, weft.WorkerOptions{Name: "solo"})
	exitOn(err)
	defer worker.Close()
	exitOn(worker.Register("square", func(n int) int { return n * n }))

	s := worker.NewScope()
	defer s.Close()
	first := weft.CallAsync[int](ctx, s, "solo", "square", 3)
	second := weft.CallAsync[int](ctx, s, "solo", "square", 4)
	fmt.Println(first.Wait(ctx))
	fmt.Println(second.Wait(ctx))
	// Output:
	// 9 <nil>
	// 16 <nil>
}

type Counter struct{ count atomic.Int64 }

func (*Counter) ClassName() string { return "Counter" }

func (c *Counter) Add(amount int64) int64 { return c.count.Add(amount) }

func ExampleObject() {
	ctx := context.Background()
	worker, err := weft.Join(ctx, weft.WorkerOptions{Name: "server"})
	exitOn(err)
	defer worker.Close()
	exitOn(worker.Register("make_counter", func() *Counter { return new(Counter) }))
	exitOn(worker.Register("Counter.add", (*Counter).Add))

	counter, err := weft.Remote(ctx, worker, "server", "make_counter")
	exitOn(err)
	defer counter.Close()
	fmt.Println(weft.Call[int](ctx, worker, counter, "add", 5))
	fmt.Println(weft.Call[int](ctx, worker, counter, "add", 2))
	// Output:
	// 5 <nil>
	// 7 <nil>
}

func ExampleDistOptimizer() {
	ctx := context.Background()
	worker, err := weft.Join(ctx, weft.WorkerOptions{Name: "server"})
	exitOn(err)
	defer worker.Close()
	model := worker.NewScope()
	defer model.Close()
	weight := weft.FromSlice(model, []float32{3})
	exitOn(weight.RequireGrad())
	shared, err := weft.Share(model, weight)
	exitOn(err)
	optimizer, err := weft.NewDistOptimizer(ctx, model, weft.SGD(0.25), shared)
	exitOn(err)

	step := func() error {
		pass := worker.BeginPass()
		defer pass.Close()
		square, err := weft.Call[*weft.Tensor](ctx, pass, "server", "aten::mul", weight, weight)
		if err != nil {
			return err
		}
		return optimizer.Minimize(ctx, pass, square)
	}
	exitOn(step())
	fmt.Println(weight.Item())
	// Output: 1.5 <nil>
}

// A large tensor is filled and read where it lies.
func ExampleUpdate() {
	var s weft.Scope
	defer s.Close()
	x := ops.Zeros(&s, []int{1000, 1000})
	exitOn(weft.Update(x, func(elements []float32) error {
		elements[len(elements)-1] = 7
		return nil
	}))
	exitOn(weft.View(ops.Neg(&s, x), func(elements []float32) error {
		fmt.Println(len(elements), elements[len(elements)-1])
		return nil
	}))
	// Output: 1000000 -7
}
