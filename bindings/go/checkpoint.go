package weft

import "context"

// HostCheckpoints lets peers have w write and read its part of checkpoints, in root and the folders
// below it. Like [Worker.Register], it may come before Start.
func (w *Worker) HostCheckpoints(root string) error {
	_, err := ask[any](w, "weft::host_checkpoints", root)
	return err
}

// A TrainingState is what a checkpoint is of. All its owners must see the folder under the same path.
// Canceling a context ends the wait for them, but not their work.
type TrainingState struct {
	// Tensors each are a [*Tensor] of this worker, an [*RRef] to a tensor, or a [ShardedTable].
	Tensors map[string]any
	// Optimizers must have all their parameters among those.
	Optimizers []*DistOptimizer
}

// SaveCheckpoint has each owner write what it holds, and then makes that the folder's checkpoint. Until
// then, and after any failure, the last is whole. The notes are the program's own.
func SaveCheckpoint(ctx context.Context, c Caller, folder string, state TrainingState, notes map[string]string) error {
	_, err := Invoke[any](ctx, c, "weft::save_checkpoint", folder, state.Tensors, state.optimizers(), notes)
	return err
}

// RestoreCheckpoint copies the saved values into state, which may be a part of what was saved, and may
// be sharded differently. Nothing changes unless the files are whole and fit. It returns the notes.
func RestoreCheckpoint(ctx context.Context, c Caller, folder string, state TrainingState) (map[string]string, error) {
	return Invoke[map[string]string](ctx, c, "weft::restore_checkpoint", folder, state.Tensors, state.optimizers())
}

func (t TrainingState) optimizers() []*Opaque {
	objects := make([]*Opaque, len(t.Optimizers))
	for i, optimizer := range t.Optimizers {
		objects[i] = (*Opaque)(optimizer)
	}
	return objects
}

// CheckpointNotes returns the notes of the folder's checkpoint, and whether it has one.
func CheckpointNotes(folder string) (notes map[string]string, found bool, err error) {
	saved, err := ask[*map[string]string](nowhere, "weft::checkpoint_notes", folder)
	if saved == nil {
		return nil, false, err
	}
	return *saved, true, nil
}

// MergeCheckpoint writes the weights whose names start with prefix, without that and with each table
// whole, as one safetensors file that load_state_dict takes.
func MergeCheckpoint(folder, path, prefix string) error {
	_, err := ask[any](nowhere, "weft::merge_checkpoint", folder, path, prefix)
	return err
}
