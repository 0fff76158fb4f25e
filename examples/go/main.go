// Digits trains a perceptron on handwritten digits, split across two processes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/examples/go/launch"
)

func main() {
	s, err := parseFlags(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		os.Stdout.WriteString(usage)
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "digits: %v\nTry digits --help.\n", err)
		os.Exit(2)
	} else if err := run(s); err != nil {
		fmt.Fprintln(os.Stderr, "digits:", err)
		os.Exit(1)
	}
}

func run(s settings) error {
	if err := launch.EnterUsersDirectory(); err != nil {
		return err
	}
	rank, err := weft.LauncherRank()
	if err != nil {
		return err
	}
	// In a larger group the other ranks have nothing to do, and keep their default names.
	options := weft.WorkerOptions{Name: map[int]string{weft.NoRank: "trainer", 0: "trainer", 1: "server"}[rank]}
	if s.transport != "" {
		options.Transports = []string{s.transport}
	}
	if rank != weft.NoRank {
		return join(options, s)
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	server := launch.Peer{Label: "server", Command: append([]string{program}, os.Args[1:]...)}
	return launch.Run(options, []launch.Peer{server}, s.train)
}

// join takes part in a group that another program has launched.
func join(options weft.WorkerOptions, s settings) error {
	worker, err := weft.NewWorker(options)
	if err != nil {
		return err
	}
	defer worker.Close()
	if err := serveHead(worker); err != nil {
		return err
	}
	if err := worker.Start(context.Background()); err != nil {
		return err
	}
	if rank := worker.Options().Rank; rank != nil && *rank == 0 {
		err = s.train(worker)
	}
	return launch.Finish(worker, err)
}
