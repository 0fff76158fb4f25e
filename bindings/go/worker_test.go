package weft_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
)

func TestOptionsReachTheLibraryAndComeBack(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	given := weft.WorkerOptions{
		Name: "w", Rank: weft.Ptr(1), WorldSize: 3, StoreHost: "localhost", StorePort: 1, HostsStore: new(bool),
		Group: "g", Transports: []string{"tcp"}, Threads: 3, ComputeThreads: 5,
		CallTimeout: -1, JoinTimeout: time.Second, HeartbeatTimeout: time.Minute,
		Channels: []string{"basic"}, Deterministic: true, OnLeak: "error",
		Token: "sesame", Insecure: new(bool), PlainStore: new(bool),
		Bind: "lo", Advertise: "node1:9", Port: 7, LastPort: 8,
		MaxQueuedCalls: 9, MaxQueuedBytes: 10, OnOverload: "refuse", Metrics: new(bool),
	}
	w := must(weft.NewWorker(given))
	defer w.Close()
	shown := fmt.Sprintf("%v %+v %#v %s", given, given, given, must(json.Marshal(given)))
	expectEqual(t, strings.Contains(shown, "sesame"), false)
	given.Token = ""
	expectEqual(t, w.Options(), given)
	expectError(t, errorOf(w.Members()), weft.ErrFailedPrecondition, "not been started")
	expectError(t, errorOf(weft.NewWorker(weft.WorkerOptions{Transports: []string{"udp"}})),
		weft.ErrInvalidArgument, "udp")
}

func TestAWorkerWithASecretRefusesAStoreWithNone(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	store := must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	defer store.Close()
	w := must(weft.NewWorker(weft.WorkerOptions{StoreHost: fmt.Sprint("tcp://localhost:", store.Port()), Token: "sesame"}))
	defer w.Close()
	expectError(t, w.Start(background), weft.ErrUnauthenticated, "WEFT_TOKEN")
}

func TestAWorkerKnowsItsGroup(t *testing.T) {
	a, _ := startPair(t, handlers{})
	members := must(a.Members())
	expectEqual(t, members, []weft.WorkerInfo{{Name: "a"}, {Name: "b", Rank: 1}})
	expectEqual(t, must(a.InfoOf(1)), members[1])
	expectEcho(t, a, 1)
	expectEqual(t, must(a.TransportTo(members[1])), "shm")
}

// X35
func TestTheEndOfAContextEndsAStart(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	store := must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	defer store.Close()
	w := must(weft.NewWorker(weft.WorkerOptions{Rank: weft.Ptr(0), WorldSize: 2, StorePort: store.Port(), HostsStore: new(bool)}))
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	expectError(t, w.Start(ctx), context.DeadlineExceeded, "")
	expectError(t, w.Start(background), weft.ErrFailedPrecondition, "closed")
}

// X35
func TestALateShutdownNamesWhomItAwaited(t *testing.T) {
	a, b := startPair(t, handlers{})
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	expectError(t, a.Shutdown(ctx), context.DeadlineExceeded, `waiting for "b"`)
	expectError(t, errorOf(weft.Call[any](background, b, "a", "echo", 1)), weft.ErrUnavailable, `"a"`)
}

// X35
func TestCancelingAShutdownStopsTheWorker(t *testing.T) {
	a, _ := startPair(t, handlers{})
	ctx, cancel := context.WithCancel(background)
	time.AfterFunc(time.Millisecond, cancel)
	expectError(t, a.Shutdown(ctx), context.Canceled, "")
	expectError(t, errorOf(a.Members()), weft.ErrFailedPrecondition, "closed")
}

// X32, X37
func TestShutdownAnswersEveryCallAndLeavesNoHandler(t *testing.T) {
	var served atomic.Int32
	goroutines := runtime.NumGoroutine()
	workers := testgroup.Start(t, handlers{"count": func() { served.Add(1) }}, "a", "b")
	for i := 0; i < 500; i++ {
		weft.CallAsync[any](background, workers[0], "b", "count").Close()
	}
	testgroup.Shutdown(t, workers)
	expectEqual(t, served.Load(), 500)
	expectEqual(t, weft.LiveHandles(), 1) // The store.
	testgroup.Eventually(t, "only the reader of notices is left", func() bool {
		return runtime.NumGoroutine() <= goroutines+1
	})
	testgroup.Check(t, workers[0].Shutdown(background))
}

func TestCloseFailsPendingCallsAndEndsTheHandlersContext(t *testing.T) {
	g, ended := newGate(), make(chan struct{})
	a, b := startPair(t, handlers{"hold": func(ctx context.Context) { g.hold(ctx); close(ended) }})
	testgroup.Check(t, b.Register("quit", b.Close))
	pending := weft.CallAsync[any](background, closing(t, a.NewScope()), "b", "hold")
	<-g.entered
	expectError(t, errorOf(weft.Call[any](background, a, "b", "quit")), weft.ErrUnavailable, `"b"`)
	expectError(t, errorOf(pending.Wait(background)), weft.ErrUnavailable, `"b"`)
	<-ended
}

// X30
func TestWaitsSurviveSignalsAndFaultsStillPanic(t *testing.T) {
	a, _ := startPair(t, handlers{"signal": func() {
		for _, thread := range must(os.ReadDir("/proc/self/task")) {
			syscall.Tgkill(os.Getpid(), must(strconv.Atoi(thread.Name())), syscall.SIGURG)
		}
	}})
	for i := 0; i < 200; i++ {
		must(weft.Call[any](background, a, "b", "signal"))
	}
	defer func() { expectEqual(t, recover() != nil, true) }()
	var nowhere *int
	t.Error(*nowhere)
}

// X32, X37
func TestAProcessExitsInTheMiddleOfCalls(t *testing.T) {
	const variable, status = "WEFT_TEST_EXIT", 7
	if os.Getenv(variable) != "" {
		g := newGate()
		a, _ := startPair(t, handlers{"hold": g.hold})
		go func() {
			for {
				expectEcho(t, a, 1)
			}
		}()
		weft.CallAsync[any](background, a, "b", "hold")
		<-g.entered
		os.Exit(status)
	}
	ctx, cancel := context.WithTimeout(background, testgroup.Limit)
	defer cancel()
	child := exec.CommandContext(ctx, must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	output, _ := child.CombinedOutput()
	expectEqual(t, string(output), "")
	expectEqual(t, child.ProcessState.ExitCode(), status)
}
