package weft

import "time"

// A Fault is what to do to each message of one kind, to see how a program copes.
type Fault struct {
	// FailedSends attempts fail without being sent. LostReplies more are delivered, but their answers
	// are lost.
	FailedSends, LostReplies int
	// Delay holds each attempt back, while its timeout runs.
	Delay time.Duration
}

// Faults go by the kind of message. The runtime itself tries "fork", "accept", "delete" and "release"
// again, but not "call", "remote", "fetch", "backward" or "step".
type Faults map[string]Fault

type nativeFault struct {
	FailedSends, LostReplies int
	Seconds                  float64
}

// InjectFaults replaces what the worker does to the messages that it sends. See [Error.Injected].
func (w *Worker) InjectFaults(faults Faults) error {
	table := make(map[string]nativeFault, len(faults))
	for kind, f := range faults {
		table[kind] = nativeFault{f.FailedSends, f.LostReplies, f.Delay.Seconds()}
	}
	_, err := ask[any](w, "weft::inject_faults", table)
	return err
}

// Faults returns what InjectFaults last set.
func (w *Worker) Faults() (Faults, error) {
	table, err := ask[map[string]nativeFault](w, "weft::faults")
	if err != nil {
		return nil, err
	}
	faults := make(Faults, len(table))
	for kind, f := range table {
		faults[kind] = Fault{f.FailedSends, f.LostReplies, durationOf(f.Seconds)}
	}
	return faults, nil
}
