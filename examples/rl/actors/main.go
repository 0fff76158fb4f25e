// Rl solves cart-pole with actors in Go and a learner in Java. Each actor asks the learner for every
// move, and the learner answers all of them from one batch.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand"
	"os"
	"strconv"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/examples/go/launch"
)

const (
	actorCount    = 16
	stepsPerRound = 250
	mostRounds    = 200
	// The mean is over this many of the latest episodes.
	episodesCounted = 100
)

var goal = flag.Float64("goal", 475, "stop at this mean `return`")

func main() {
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "rl: unexpected argument %q\n", flag.Arg(0))
		os.Exit(2)
	}
	learner := launch.Peer{Label: "learner", Command: []string{launch.Bundled("examples/rl/learner"), strconv.Itoa(actorCount)}}
	if err := launch.Run(weft.WorkerOptions{Name: "actors"}, []launch.Peer{learner}, play); err != nil {
		fmt.Fprintln(os.Stderr, "rl:", err)
		os.Exit(1)
	}
}

type actor struct {
	number int
	random *rand.Rand
	world  cartPole
	// How its last move turned out: "stood", "fell" or "lasted" to the end of the episode.
	outcome string
	// Of the episodes that it has ended in this round.
	returns []int
}

func (a *actor) playRound(ctx context.Context, worker *weft.Worker) error {
	a.returns = nil
	for step := 0; step < stepsPerRound; step++ {
		right, err := weft.Call[bool](ctx, worker, "learner", "act", a.number, a.outcome, a.world.observe())
		if err != nil {
			return err
		}
		switch a.world.push(right); {
		case a.world.hasFallen():
			a.outcome = "fell"
		case a.world.steps == longestEpisode:
			a.outcome = "lasted"
		default:
			a.outcome = "stood"
			continue
		}
		a.returns = append(a.returns, a.world.steps)
		a.world = newCartPole(a.random)
	}
	return nil
}

func play(worker *weft.Worker) error {
	// One actor's failure leaves the others in a batch that will never fill.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	actors := make([]*actor, actorCount)
	for i := range actors {
		random := rand.New(rand.NewSource(int64(i)))
		actors[i] = &actor{number: i, random: random, world: newCartPole(random), outcome: "stood"}
	}
	var returns []int
	for round := 1; round <= mostRounds; round++ {
		outcomes := make(chan error, actorCount)
		for _, a := range actors {
			go func(a *actor) { outcomes <- a.playRound(ctx, worker) }(a)
		}
		for range actors {
			if err := <-outcomes; err != nil {
				return err
			}
		}
		for _, a := range actors {
			returns = append(returns, a.returns...)
		}
		if len(returns) < episodesCounted {
			continue
		}
		returns = returns[len(returns)-episodesCounted:]
		mean := 0.0
		for _, each := range returns {
			mean += float64(each) / episodesCounted
		}
		fmt.Printf("%d steps: mean return %.1f\n", round*stepsPerRound*actorCount, mean)
		if mean >= *goal {
			fmt.Printf("solved: %.1f of %d over the last %d episodes\n", mean, longestEpisode, episodesCounted)
			return nil
		}
	}
	return fmt.Errorf("the mean return has not reached %g", *goal)
}
