package weft

import (
	"context"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A DeviceMap says on which of the callee's devices the tensors of each of the caller's arrive, by
// names such as "cuda:0" and "cpu". Replies and gradients come back the other way.
type DeviceMap map[string]string

// A Stream is a queue of work on each device, which runs while the goroutine goes on. Work on
// another stream that uses the same tensors waits for it by itself. Zero is the default stream.
type Stream int

// DeviceCount returns how many CUDA devices there are: none in the CPU build, or without a driver.
func DeviceCount() (int, error) { return ask[int](nowhere, "weft::device_count") }

// NewStream returns each of 16 streams in turn. None needs closing.
func NewStream() (Stream, error) {
	number, err := ask[int](nowhere, "weft::new_stream")
	return Stream(number), err
}

// WithStream returns a new scope like s whose work on devices is queued on that stream.
func (s *Scope) WithStream(stream Stream) *Scope {
	return s.derive(func(parent handle, out *handle) handle {
		return raw.WeftContextWithStream(parent, int(stream), out)
	})
}

// WithDeviceMap returns a new scope like s whose calls use devices in place of the callee's map.
func (s *Scope) WithDeviceMap(devices DeviceMap) *Scope {
	e := newEncoder()
	defer e.release()
	encoded, err := e.encode(map[string]string(devices), 0)
	child := s.derive(func(parent handle, out *handle) handle {
		return raw.WeftContextWithDeviceMap(parent, encoded, out)
	})
	child.fail(err)
	return child
}

// Synchronize waits for what the stream of c has queued on the device.
func Synchronize(ctx context.Context, c Caller, device string) error {
	_, err := Invoke[any](ctx, c, "weft::synchronize", device)
	return err
}

// Device returns where the elements are, such as "cpu" or "cuda:0", or "" if the tensor is nil or
// closed.
func (t *Tensor) Device() string {
	device, _ := ask[string](nowhere, "weft::device", t)
	return device
}

// To returns the tensor on a device, and leaves any error in s. Gradients flow back.
func (t *Tensor) To(s *Scope, device string) *Tensor {
	return Apply[*Tensor](s, "aten::to.dtype_layout", t, Kw("device", device))
}

// DeviceMemory is how many bytes of a device are taken: Used by tensors, and Reserved by those and
// by the cache of what they had.
type DeviceMemory struct{ Used, Reserved int64 }

// DeviceMemoryOf returns what is taken of a device, or for "cpu" of pinned memory.
func DeviceMemoryOf(device string) (DeviceMemory, error) {
	return ask[DeviceMemory](nowhere, "weft::device_memory", device)
}

// ReleaseDeviceCache gives the driver what the device's cache keeps.
func ReleaseDeviceCache(device string) error {
	_, err := ask[any](nowhere, "weft::release_device_cache", device)
	return err
}

// A DeviceEvent is a point in a stream, for ordering work that no tensor connects.
type DeviceEvent Opaque

// RecordEvent returns one that finishes with what the stream of c has queued on the device.
func RecordEvent(c Caller, device string) (*DeviceEvent, error) {
	e, err := ask[*Opaque](c, "weft::record_event", device)
	return (*DeviceEvent)(e), err
}

// AwaitOn holds back what the stream of c queues on the device from now on, until e has finished.
func (e *DeviceEvent) AwaitOn(c Caller, device string) error {
	_, err := ask[any](c, "weft::await_event", (*Opaque)(e), device)
	return err
}

// Synchronize waits until e has finished.
func (e *DeviceEvent) Synchronize(ctx context.Context) error {
	_, err := Invoke[any](ctx, nowhere, "weft::synchronize_event", (*Opaque)(e))
	return err
}

// Close frees it. Streams that await it still do.
func (e *DeviceEvent) Close() error { return (*Opaque)(e).Close() }

// Devices returns those of its options, or else those in its maps and in the members' maps to it.
func (w *Worker) Devices() ([]string, error) { return ask[[]string](w, "weft::devices") }

// DeviceChannelTo returns what carries tensors from and to devices, or "" until the link is open.
func (w *Worker) DeviceChannelTo(target any) (string, error) {
	return ask[string](w, "weft::device_channel_to", nameOf(target))
}
