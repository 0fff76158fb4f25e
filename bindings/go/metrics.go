package weft

import "time"

// Metrics are what a worker holds now, and what it has done since it started. The runtime's own
// housekeeping is left out.
type Metrics struct {
	Worker WorkerInfo
	// Address is where it listens.
	Address string
	// Gauges are by the names that the manual's page on observing lists.
	Gauges map[string]int64
	// Peers and Called count the calls that it made, by callee and by function.
	Peers, Called map[string]CallCounts
	// Served counts those that it served, by function, timed from arrival to reply.
	Served map[string]CallCounts
	// HandlerWait is the mean time from the arrival of a request until it was ready for a handler, over
	// HandlerWaits requests.
	HandlerWait  time.Duration
	HandlerWaits int64
	// Overloaded counts its own calls that failed for want of room.
	Overloaded int64
}

// CallCounts describe calls that have ended.
type CallCounts struct {
	Calls, Errors, BytesSent, BytesReceived int64
	// Total is their time in all. P50 and P99 are estimated from Buckets.
	Total, P50, P99 time.Duration
	// Buckets[i] counts those that took at most 2^i microseconds and more than half of that. The first
	// has all that were shorter, and the last all that were longer.
	Buckets []int64
}

// A Holding is something that a worker has in flight or keeps.
type Holding struct {
	// Kind is "call" or "request", for one that it made or is serving; "pass"; "rref" for a value that
	// it keeps for others, or "fork" for its reference to another's.
	Kind string
	// Name is the function, or the id.
	Name string
	// Peer is the callee, the caller, the origin, one of the holders, or the owner.
	Peer  string
	State string
	Age   time.Duration
}

// Metrics returns them as they are now.
func (w *Worker) Metrics() (Metrics, error) {
	whole, err := ask[Dict](w, "weft::metrics")
	if err != nil {
		return Metrics{}, err
	}
	fields := fieldsOf(whole)
	wait := fieldsOf(fields["handler_wait"])
	m := Metrics{
		Worker:       WorkerInfo{fields["name"].(string), int(fields["rank"].(int64))},
		Address:      fields["address"].(string),
		Gauges:       map[string]int64{},
		Peers:        callCountsIn(fields["peers"]),
		Called:       callCountsIn(fields["called"]),
		Served:       callCountsIn(fields["served"]),
		HandlerWait:  durationOf(wait["mean"].(float64)),
		HandlerWaits: wait["count"].(int64),
		Overloaded:   fields["overloaded"].(int64),
	}
	for name, value := range fieldsOf(fields["gauges"]) {
		m.Gauges[name] = value.(int64)
	}
	return m, nil
}

// Prometheus returns the metrics in that program's text format.
func (w *Worker) Prometheus() (string, error) { return ask[string](w, "weft::prometheus") }

// Holdings returns its calls in flight, passes and references: the oldest limit of each kind.
func (w *Worker) Holdings(limit int) ([]Holding, error) {
	rows, err := ask[[]map[string]any](w, "weft::holdings", limit)
	var holdings []Holding
	for _, row := range rows {
		holdings = append(holdings, Holding{
			row["kind"].(string), row["name"].(string), row["peer"].(string), row["state"].(string),
			durationOf(row["age"].(float64)),
		})
	}
	return holdings, err
}

func fieldsOf(dict any) map[string]any {
	fields := map[string]any{}
	for _, entry := range dict.(Dict) {
		fields[entry.Key.(string)] = entry.Value
	}
	return fields
}

func callCountsIn(table any) map[string]CallCounts {
	rows := map[string]CallCounts{}
	for name, row := range fieldsOf(table) {
		fields := fieldsOf(row)
		counts := CallCounts{
			Calls:         fields["calls"].(int64),
			Errors:        fields["errors"].(int64),
			BytesSent:     fields["bytes_sent"].(int64),
			BytesReceived: fields["bytes_received"].(int64),
			Total:         durationOf(fields["seconds"].(float64)),
			P50:           durationOf(fields["p50"].(float64)),
			P99:           durationOf(fields["p99"].(float64)),
		}
		for _, count := range fields["buckets"].([]any) {
			counts.Buckets = append(counts.Buckets, count.(int64))
		}
		rows[name] = counts
	}
	return rows
}
