// Bench measures what Go adds to a call between two processes, in the line format of `weft bench`.
//
//	weft.T.small         a blocking echo of 64 bytes, from C++ to C++, over the transport T
//	go.T.small           the same from Go, served natively
//	go.T.small_handler   the same from Go, served by a Go handler
//	go.64MiB_in, _out    reaching a large tensor's elements, to write them and to read them
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"sort"
	"strconv"
	"syscall"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

var (
	command   = flag.String("weft", "weft", "the weft `command`, which measures C++")
	rounds    = flag.Int("rounds", 50000, "how many calls to time for each figure")
	storePort = flag.Int("serve", 0, "be the peer of the bench whose store is on this `port`")
	only      = flag.String("transport", "", "measure only this `transport`")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	if *storePort != 0 {
		check(join(1, *storePort, *only).Shutdown(context.Background()))
		return
	}
	transports := []string{"shm", "tcp"}
	if *only != "" {
		transports = []string{*only}
	}
	for _, transport := range transports {
		check(start(*command, "bench", "--only", "^weft."+transport+".small$").Wait())
		measureCalls(transport)
	}
	measureViews()
}

func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func start(program string, args ...string) *exec.Cmd {
	child := exec.Command(program, args...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(child.Start())
	return child
}

func join(rank, port int, transport string) *weft.Worker {
	w := must(weft.NewWorker(weft.WorkerOptions{
		Name: []string{"bench", "peer"}[rank], Rank: weft.Ptr(rank), WorldSize: 2, Transports: []string{transport},
		StoreHost: "127.0.0.1", StorePort: port, HostsStore: new(bool),
	}))
	check(w.Register("echo", func(x *weft.Tensor) *weft.Tensor { return x }))
	check(w.Start(context.Background()))
	return w
}

// report prints the median time of timed, which is followed each time by untimed.
func report(name string, rounds int, timed, untimed func()) {
	times := make([]time.Duration, rounds)
	for i := range times {
		began := time.Now()
		timed()
		times[i] = time.Since(began)
		untimed()
	}
	sort.Slice(times, func(i, j int) bool { return times[i] < times[j] })
	micros, decimals := times[rounds/2].Seconds()*1e6, 2
	if micros < 1 {
		decimals = 4
	}
	fmt.Printf("%-36s %12.*f us\n", name, decimals, micros)
}

func measureCalls(transport string) {
	ctx := context.Background()
	store := must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
	defer store.Close()
	peer := start(must(os.Executable()), "-serve", strconv.Itoa(store.Port()), "-transport", transport)
	w := join(0, store.Port(), transport)
	var s weft.Scope
	defer s.Close()
	x := ops.Zeros(&s, []int{16})

	for _, figure := range [][2]string{{"small", "aten::detach"}, {"small_handler", "echo"}} {
		var echo *weft.Tensor
		report("go."+transport+"."+figure[0], *rounds,
			func() { echo = must(weft.Call[*weft.Tensor](ctx, w, "peer", figure[1], x)) },
			func() {
				check(checkAndChange(x, echo))
				echo.Close()
			})
	}
	if used := must(w.TransportTo("peer")); used != transport {
		check(fmt.Errorf("the link uses %q, not %s", used, transport))
	}
	check(w.Shutdown(ctx))
	check(peer.Wait())
}

// checkAndChange makes each round's tensor differ from the last.
func checkAndChange(sent, echo *weft.Tensor) error {
	return weft.Update(sent, func(ours []float32) error {
		return weft.View(echo, func(theirs []float32) error {
			if ours[0]++; len(theirs) != len(ours) || theirs[0] != ours[0]-1 {
				return errors.New("an echo differs from what was sent, or shares its memory")
			}
			return nil
		})
	})
}

func measureViews() {
	const count, rounds = 16 << 20, 1000
	var s weft.Scope
	defer s.Close()
	x := ops.Zeros(&s, []int{count})
	check(s.Err())
	var last *float32
	report("go.64MiB_in", rounds, func() {
		check(weft.Update(x, func(elements []float32) error {
			last = &elements[count-1]
			*last++
			return nil
		}))
	}, func() {})
	report("go.64MiB_out", rounds, func() {
		check(weft.View(x, func(elements []float32) error {
			if &elements[count-1] != last || elements[count-1] != rounds {
				return errors.New("the elements were copied")
			}
			return nil
		}))
	}, func() {})
}
