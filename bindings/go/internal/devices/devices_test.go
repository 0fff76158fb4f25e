// These run on two emulated devices, which takes a process of their own, or on any number of real ones.
package devices_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

var background = context.Background()

func init() {
	if _, set := os.LookupEnv("WEFT_EMULATED_DEVICES"); !set {
		os.Setenv("WEFT_EMULATED_DEVICES", "2")
	}
}

// fromTheEnd names the last device for 1, and the first that does not exist for 0.
func fromTheEnd(n int) string { return fmt.Sprint("cuda:", must(weft.DeviceCount())-n) }

func must[T any](value T, err error) T { return testgroup.Must(value, err) }

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func pairOn(s *weft.Scope, device string) *weft.Tensor {
	return weft.FromSlice(s, []float32{1, -2}, 2).To(s, device)
}

// D8
func TestStreamsOrderThemselvesByTheirTensors(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	if emulated := os.Getenv("WEFT_EMULATED_DEVICES"); emulated != "" {
		expectEqual(t, fmt.Sprint(must(weft.DeviceCount())), emulated)
	}
	last := fromTheEnd(1)
	s := new(weft.Scope)
	x := pairOn(s, last)
	expectEqual(t, x.String(), "float32[2] on "+last)
	stream := must(weft.NewStream())
	side := s.WithStream(stream)
	expectEqual(t, weft.Apply[int](side, "weft::stream"), int(stream))
	expectEqual(t, must(weft.ToSlice[float32](ops.Relu(s, ops.Neg(side, x)))), []float32{0, 2})
	event := must(weft.RecordEvent(side, last))
	testgroup.Check(t, event.AwaitOn(s, "cuda:0"))
	testgroup.Check(t, event.Synchronize(background))
	testgroup.Check(t, weft.Synchronize(background, side, last))
	expectEqual(t, must(weft.DeviceMemoryOf(last)).Used > 0, true)
	x.To(s, fromTheEnd(0))
	expectEqual(t, errors.Is(s.Err(), weft.ErrInvalidArgument), true)
	event.Close()
	side.Close()
	s.Close()
	testgroup.Check(t, weft.ReleaseDeviceCache(last))
	expectEqual(t, must(weft.DeviceMemoryOf(last)), weft.DeviceMemory{})
}

// D1, D2, D3, D6, D10
func TestTensorsFollowTheMaps(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	last := fromTheEnd(1)
	maps := map[string]weft.DeviceMap{"a": {"cuda:0": last}}
	w := must(weft.Join(background, weft.WorkerOptions{Name: "a", DeviceMaps: maps}))
	defer w.Close()
	testgroup.Check(t, w.Register("where", (*weft.Tensor).Device))
	expectEqual(t, w.Options().DeviceMaps, maps)
	s := w.NewScope()
	defer s.Close()
	x := pairOn(s, "cuda:0")
	expectEqual(t, must(weft.Call[string](background, s, "a", "where", x)), last)
	reply := must(weft.Call[*weft.Tensor](background, s, "a", "aten::neg", x))
	expectEqual(t, reply.Device(), "cuda:0")
	expectEqual(t, must(weft.ToSlice[float32](reply)), []float32{-1, 2})
	toHost := s.WithDeviceMap(weft.DeviceMap{"cuda:0": "cpu"})
	defer toHost.Close()
	expectEqual(t, must(weft.Call[string](background, toHost, "a", "where", x)), "cpu")
	if last != "cuda:0" {
		expectEqual(t, must(w.Devices()), []string{"cuda:0", last})
		_, err := weft.Call[string](background, s, "a", "where", pairOn(s, last))
		expectEqual(t, errors.Is(err, weft.ErrInvalidArgument), true)
	}
}

func TestModelsLoadOnTheirDevice(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	last := fromTheEnd(1)
	const path = "../../../../tests/oracle/models/mlp.pt2"
	expectEqual(t, len(must(weft.InspectModel(path))["forward"].ThroughHost), 0)
	model := must(weft.LoadModel(path, weft.ModelOptions{Device: last}))
	defer model.Close()
	expectEqual(t, model.Device(), last)
	s := new(weft.Scope)
	defer s.Close()
	expectEqual(t, must(model.Forward(s, must(model.SampleInputs(s, "forward"))...)).Device(), last)
}
