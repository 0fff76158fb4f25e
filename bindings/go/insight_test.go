package weft_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func didNotRun(err error) bool {
	var failure *weft.Error
	return errors.As(err, &failure) && failure.DidNotRun
}

// alone returns a group of one that serves the gate as "hold".
func alone(t *testing.T, options weft.WorkerOptions) (*weft.Worker, gate) {
	testgroup.ExpectNoLeak(t)
	w, g := must(weft.NewWorker(options)), newGate()
	t.Cleanup(func() { w.Close() })
	testgroup.Check(t, w.Register("hold", g.hold))
	testgroup.Check(t, w.Start(background))
	return w, g
}

// X20, X35
func TestCallsThatWaitForRoomHoldNoThreadAndHeedTheirContext(t *testing.T) {
	w, g := alone(t, weft.WorkerOptions{MaxQueuedCalls: 1})
	held := func(count int64) func() bool {
		return func() bool { return must(w.Metrics()).Gauges["held_calls"] == count }
	}
	first := weft.CallAsync[any](background, w, 0, "hold")
	defer first.Close()
	<-g.entered

	ctx, cancel := context.WithCancel(background)
	returned := make(chan *weft.Future[any])
	go func() { returned <- weft.CallAsync[any](ctx, w, 0, "hold") }()
	testgroup.Eventually(t, "it is held", held(1))
	select {
	case <-returned:
		t.Fatal("CallAsync returned while its call was held")
	default:
	}
	cancel()
	abandoned := <-returned
	defer abandoned.Close()
	expectError(t, errorOf(abandoned.Wait(background)), weft.ErrCanceled, "")

	const crowd = 1000
	threads, done := testgroup.ProcessStatus("Threads"), make(chan struct{})
	go func() {
		defer close(done)
		testgroup.InParallel(crowd, func(int) { must(weft.Call[any](background, w, 0, "hold")) })
	}()
	testgroup.Eventually(t, "all are held", held(crowd))
	expectEqual(t, testgroup.ProcessStatus("Threads") < threads+100, true)
	close(g.opened)
	<-done
	expectEqual(t, len(g.entered), crowd)
}

// X14, X20, P2, X29
func TestARefusedCallDidNotRunAndShowsInTheMetrics(t *testing.T) {
	w, g := alone(t, weft.WorkerOptions{MaxQueuedCalls: 1, OnOverload: "refuse"})
	expectEqual(t, w.Options().OnOverload, "refuse")
	first := weft.CallAsync[any](background, w, 0, "hold")
	defer first.Close()
	<-g.entered
	refused := errorOf(weft.Call[any](background, w, 0, "hold"))
	expectError(t, refused, weft.ErrResourceExhausted, "overloaded")
	expectEqual(t, didNotRun(refused), true)
	oldest := must(w.Holdings(1))[0]
	expectEqual(t, oldest, weft.Holding{Kind: "call", Name: "hold", Peer: "worker0", State: "sent", Age: oldest.Age})
	expectEqual(t, oldest.Age > 0 && oldest.Age < time.Hour, true)
	close(g.opened)
	must(first.Wait(background))
	expectEqual(t, didNotRun(errorOf(weft.Call[any](background, w, 0, "absent"))), false)

	metrics := must(w.Metrics())
	counts := metrics.Called["hold"]
	expectEqual(t, []int64{counts.Calls, counts.Errors, metrics.Overloaded}, []int64{2, 1, 1})
	expectEqual(t, len(counts.Buckets), 28)
	expectEqual(t, metrics.Worker, must(w.Info()))
	expectEqual(t, strings.Contains(must(w.Prometheus()), `weft_overloaded_total{worker="worker0"} 1`), true)
}

// P6, P7
func TestAProfileHasTheHandlersOperatorsAndRanges(t *testing.T) {
	a, _ := startPair(t, handlers{"rectify": func(s *weft.Scope, x *weft.Tensor) *weft.Tensor {
		defer s.BeginRange("inside")()
		return ops.Relu(s, x)
	}})
	profile := closing(t, a.BeginProfile(weft.ProfileOptions{Shapes: true}))
	x := must(weft.Invoke[*weft.Tensor](background, profile, "aten::ones", []int{2, 3}))
	must(weft.Call[any](background, profile, "b", "rectify", x))
	must(weft.Call[*weft.Tensor](background, a, "b", "aten::neg", x)).Close()
	var trace struct {
		TraceEvents []struct {
			Name, Cat string
			Args      struct {
				Worker string
				Shapes [][]int
			}
		}
	}
	testgroup.Check(t, json.Unmarshal(must(profile.FinishProfile()), &trace))
	shapes := map[string][][]int{}
	for _, event := range trace.TraceEvents {
		if event.Cat == "operator" || event.Cat == "range" {
			shapes[event.Args.Worker+" "+event.Name] = event.Args.Shapes
		}
	}
	expectEqual(t, shapes["b aten::relu"], [][]int{{2, 3}})
	for name, wanted := range map[string]bool{"a aten::ones": true, "b inside": true, "b aten::neg": false} {
		if _, found := shapes[name]; found != wanted {
			t.Errorf("%s: found is %v", name, found)
		}
	}
}

// X29
func TestLogsGoToTheProgramsLoggerAndAMemberMayLeave(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	messages := make(chan string, 10)
	testgroup.Check(t, weft.SetLogger(func(level weft.LogLevel, text string) { messages <- string(level) + ": " + text }))
	defer func() { testgroup.Check(t, weft.SetLogger(nil)) }()
	store := must(weft.NewMemoryStore())
	defer store.Close()
	a, b := must(weft.Join(background, weft.WorkerOptions{Store: store})), must(weft.Join(background, weft.WorkerOptions{Store: store}))
	defer a.Close()
	kept := must(weft.Remote(background, a, 1, "aten::ones", []int{1}))
	defer kept.Close()
	testgroup.Check(t, kept.Created(background))
	testgroup.Check(t, b.Leave(background))
	expectEqual(t, strings.HasPrefix(<-messages, `warning: worker "worker1" shut down with 1 of its values`), true)
}

func TestTLSFilesAreChecked(t *testing.T) {
	_, err := weft.NewWorker(weft.WorkerOptions{TLSCertificate: "absent.pem", TLSKey: "k", TLSAuthority: "a"})
	expectError(t, err, weft.ErrInvalidArgument, "absent.pem as the TLS certificate")
}
