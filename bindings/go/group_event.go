package weft

import "context"

// A GroupEvent is a change in the group, as one worker saw it. Clients cause none.
type GroupEvent struct {
	// Number counts the worker's events, from 1.
	Number int64
	Kind   GroupEventKind
	Member WorkerInfo
	// Cause is empty for a member that joined or left.
	Cause string
}

// A GroupEventKind says what happened.
type GroupEventKind string

// The kinds of [GroupEvent].
const (
	GroupJoined GroupEventKind = "joined"
	GroupLeft   GroupEventKind = "left"
	GroupDied   GroupEventKind = "died"
	// GroupExpelled means that the member has declared this worker dead, and will never deal with it again.
	GroupExpelled GroupEventKind = "expelled"
)

// NextGroupEvent waits for the first event since the worker started whose number is above after. So a
// loop that passes each event's number back sees each once, in order. The latest 4,096 are kept.
// Only ctx limits the wait. Asking opens a link to every member.
func (w *Worker) NextGroupEvent(ctx context.Context, after int64) (GroupEvent, error) {
	parts, err := Invoke[Tuple](ctx, w, "weft::next_group_event", after)
	if err != nil {
		return GroupEvent{}, err
	}
	member := parts[2].(Tuple)
	return GroupEvent{
		Number: parts[0].(int64),
		Kind:   GroupEventKind(parts[1].(string)),
		Member: WorkerInfo{Name: member[0].(string), Rank: int(member[1].(int64))},
		Cause:  parts[3].(string),
	}, nil
}
