// Package launch lets a program start the rest of its own group on this machine.
package launch

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
)

// A Peer is a program to start. What it prints goes to stderr, after its label.
type Peer struct {
	Label   string
	Command []string
}

// Run starts peers as ranks 1 and up, and joins them as rank 0. It then calls work, shuts the group
// down, and waits for them. None outlives this process.
func Run(options weft.WorkerOptions, peers []Peer, work func(*weft.Worker) error) error {
	store, err := weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{})
	if err != nil {
		return err
	}
	defer store.Close()
	options.Rank, options.WorldSize = weft.Ptr(0), 1+len(peers)
	options.StoreHost, options.StorePort, options.HostsStore = "127.0.0.1", store.Port(), new(bool)
	worker, err := weft.NewWorker(options)
	if err != nil {
		return err
	}
	defer worker.Close()

	joining, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	exits := make(chan error, len(peers))
	for i, peer := range peers {
		go func(rank int, peer Peer) {
			exits <- peer.run(rank, options)
			giveUp()
		}(i+1, peer)
	}
	if err := worker.Start(joining); err != nil {
		if joining.Err() != nil {
			return fmt.Errorf("a peer ended before it joined: %v", <-exits)
		}
		return err
	}
	if err := Finish(worker, work(worker)); err != nil {
		return err
	}
	for range peers {
		if err := <-exits; err != nil {
			return err
		}
	}
	return nil
}

// Finish shuts worker down after work whose outcome was failure, and returns the first error.
func Finish(worker *weft.Worker, failure error) error {
	if failure == nil {
		return worker.Shutdown(context.Background())
	}
	// The others need not fail over our bad input.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	worker.Shutdown(ctx)
	return failure
}

func (p Peer) run(rank int, group weft.WorkerOptions) error {
	command := exec.Command(p.Command[0], p.Command[1:]...)
	command.Env = append(os.Environ(),
		fmt.Sprint("RANK=", rank), fmt.Sprint("WORLD_SIZE=", group.WorldSize),
		"MASTER_ADDR="+group.StoreHost, fmt.Sprint("MASTER_PORT=", group.StorePort))
	// The signal comes when the starting thread ends, so that is kept until the peer has.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	output, err := command.StdoutPipe()
	if err == nil {
		command.Stderr = command.Stdout
		err = command.Start()
	}
	if err == nil {
		for lines := bufio.NewReader(output); ; {
			line, ended := lines.ReadString('\n')
			if line != "" {
				fmt.Fprintf(os.Stderr, "[%s] %s\n", p.Label, strings.TrimSuffix(line, "\n"))
			}
			if ended != nil {
				break
			}
		}
		err = command.Wait()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.Label, err)
	}
	return nil
}

// Bundled returns the path of a file of the repository that Bazel keeps beside the program, or
// beside the test that runs it.
func Bundled(name string) string {
	program, _ := os.Executable()
	own := filepath.Join(program+".runfiles", "tensorweft", name)
	if _, err := os.Stat(own); err != nil && os.Getenv("RUNFILES_DIR") != "" {
		return filepath.Join(os.Getenv("RUNFILES_DIR"), "tensorweft", name)
	}
	return own
}

// EnterUsersDirectory returns to where the user typed `bazel run`, so that relative paths mean what
// they expect.
func EnterUsersDirectory() error {
	if directory := os.Getenv("BUILD_WORKING_DIRECTORY"); directory != "" {
		return os.Chdir(directory)
	}
	return nil
}
