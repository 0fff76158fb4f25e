package weft_test

import (
	"encoding/binary"
	"math"
	"reflect"
	"runtime"
	"syscall"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func expectEcho[T any](t *testing.T, c weft.Caller, value T) {
	t.Helper()
	expectEqual(t, must(weft.Call[T](background, c, "b", "echo", value)), value)
}

func TestGoTypesSurviveACall(t *testing.T) {
	a, _ := startPair(t, handlers{})
	seven := 7
	expectEcho(t, a, int8(-128))
	expectEcho(t, a, uint64(math.MaxInt64))
	expectEcho(t, a, float32(0.1))
	expectEcho(t, a, weft.BFloat16)
	expectEcho(t, a, "a text that is longer than the first guess at its size: 雪\x00")
	expectEcho(t, a, []byte{0, 255})
	expectEcho(t, a, []*int{&seven, nil})
	expectEcho(t, a, [2][]string{{"x"}, {"1", "2", "3", "4", "5"}})
	expectEcho(t, a, map[int]map[string]bool{3: {"yes": true, "no": false}})
	expectEcho(t, a, weft.WorkerInfo{Name: "n", Rank: 2})
	expectEcho(t, a, weft.Dict{{Key: "z", Value: weft.Tuple{int64(1), 2.0}}, {Key: "a"}})
	expectEqual(t, must(weft.Call[weft.Dict](background, a, 1, "echo", map[int]bool{10: true, 9: true})),
		weft.Dict{{Key: int64(9), Value: true}, {Key: int64(10), Value: true}})
}

func TestWhatCannotConvertIsAnErrorAndLeaksNothing(t *testing.T) {
	a, _ := startPair(t, handlers{})
	x := ops.Ones(closing(t, a.NewScope()), []int{2})
	cycle := []any{nil}
	cycle[0] = cycle
	var loop any
	loop = &loop
	for text, err := range map[string]error{
		"chan int":       errorOf(weft.Call[any](background, a, 1, "echo", []any{1, make(chan int)})),
		"time.Time":      errorOf(weft.Call[any](background, a, 1, "echo", time.Time{})),
		"too large":      errorOf(weft.Call[any](background, a, 1, "echo", uint64(math.MaxUint64))),
		"64 deep":        errorOf(weft.Call[any](background, a, 1, "echo", cycle)),
		"nested":         errorOf(weft.Call[any](background, a, 1, "echo", loop)),
		"keyword":        errorOf(weft.Call[any](background, a, 1, "echo", weft.Kw("k", 1), 2)),
		"300 does not":   errorOf(weft.Call[uint8](background, a, 1, "echo", 300)),
		"-1 does not":    errorOf(weft.Call[uint](background, a, 1, "echo", -1)),
		"none as":        errorOf(weft.Call[int](background, a, 1, "echo", nil)),
		"a tensor as":    errorOf(weft.Call[*weft.RRef](background, a, 1, "echo", x)),
		"a string as":    errorOf(weft.Call[[]*weft.Tensor](background, a, 1, "echo", []any{x, "s", x})),
		"3 items":        errorOf(weft.Call[[2]any](background, a, 1, "echo", []any{x, x, x})),
		"as a Go error":  errorOf(weft.Call[error](background, a, 1, "echo", x)),
		"cannot be a ke": errorOf(weft.Call[map[any]any](background, a, 1, "echo", weft.Dict{{Key: []int{1}, Value: x}})),
	} {
		expectError(t, err, weft.ErrInvalidArgument, text)
	}
}

func expectElements[T weft.Element](t *testing.T, s *weft.Scope, dtype weft.DType, data ...T) {
	t.Helper()
	x := weft.FromSlice(s, data, 1, len(data))
	expectEqual(t, x.DType(), dtype)
	expectEqual(t, x.Shape(), []int{1, len(data)})
	expectEqual(t, must(weft.ToSlice[T](x)), append([]T{}, data...))
}

func TestEveryElementTypeCrosses(t *testing.T) {
	s := localScope(t)
	expectElements[uint8](t, s, weft.Uint8, 0, 255)
	expectElements[int8](t, s, weft.Int8, -1, 2)
	expectElements[int16](t, s, weft.Int16, -300, 2)
	expectElements[int32](t, s, weft.Int32, 1<<30, 2)
	expectElements[int64](t, s, weft.Int64, 1<<60, 2)
	expectElements[float32](t, s, weft.Float32, 0.5, 2)
	expectElements[float32](t, s, weft.Float32)
	expectElements[float64](t, s, weft.Float64, 1e300, 2)
	expectElements[weft.Float16Bits](t, s, weft.Float16, 0x3c00)
	expectElements[weft.BFloat16Bits](t, s, weft.BFloat16, 0x3f80)
	expectElements(t, s, weft.Bool, true, false)
}

// X34
func TestSlicesAreCopiedEvenFromBesideAPointer(t *testing.T) {
	a, _ := startPair(t, handlers{})
	record := &struct {
		next   *int
		floats [2]float32
		bytes  [2]byte
	}{new(int), [2]float32{1, 2}, [2]byte{3, 4}}
	x := weft.FromSlice(closing(t, a.NewScope()), record.floats[:], 2)
	record.floats[0] = 9
	expectEqual(t, must(weft.ToSlice[float32](x)), []float32{1, 2})
	expectEcho(t, a, record.bytes[:])
}

func TestAViewIsTheTensorsOwnMemoryAndOutlastsClose(t *testing.T) {
	s := localScope(t)
	x := weft.FromSlice(s, []int32{1, 2, 3, 4}, 2, 2)
	transposed := ops.T(s, x)
	testgroup.Check(t, weft.Update(x, func(elements []int32) error {
		elements[1] = 20
		return nil
	}))
	expectEqual(t, must(weft.ToSlice[int32](transposed)), []int32{1, 3, 20, 4})
	expectError(t, weft.View(transposed, func([]int32) error { return nil }),
		weft.ErrFailedPrecondition, "not contiguous")
	expectError(t, errorOf(weft.ToSlice[float32](x)), weft.ErrInvalidArgument, "int32, not float32")

	expectError(t, weft.View(x, func(elements []int32) error {
		s.Close()
		expectEqual(t, weft.MemoryUsed() > 0, true)
		expectEqual(t, elements, []int32{1, 20, 3, 4})
		return weft.ErrAborted
	}), weft.ErrAborted, "")
}

func TestOnlyAnUpdateSpoilsABackward(t *testing.T) {
	s := localScope(t)
	x := weft.FromSlice(s, []float32{3})
	testgroup.Check(t, x.RequireGrad())
	square := ops.Mul(s, x, x)
	untouched := func([]float32) error { return nil }
	testgroup.Check(t, weft.View(x, untouched))
	testgroup.Check(t, s.BackwardWith(background, weft.BackwardOptions{RetainGraph: true}, square))
	expectEqual(t, must(must(s.Gradient(x)).Item()), 6)
	testgroup.Check(t, x.ClearGradient())
	expectEqual(t, must(s.Gradient(x)), nil)
	testgroup.Check(t, weft.Update(x, untouched))
	expectError(t, s.Backward(background, square), weft.ErrFailedPrecondition, "")
}

func TestAScopeKeepsItsFirstError(t *testing.T) {
	a, _ := startPair(t, handlers{})
	s := closing(t, a.NewScope())
	x := weft.FromSlice(s, []float32{1, 2, 3}, 2, 2)
	expectEqual(t, ops.Relu(s, x), nil)
	expectEqual(t, ops.Ones(s, []int{1}), nil)
	const first = "takes 4 elements (16 bytes), but the data has 3"
	expectError(t, s.Err(), weft.ErrInvalidArgument, first)
	expectError(t, errorOf(weft.Call[any](background, s, "b", "echo", x)), weft.ErrInvalidArgument, first)
	expectError(t, closing(t, s.WithoutGrad()).Err(), weft.ErrInvalidArgument, first)
}

func TestKeepOutlivesTheScope(t *testing.T) {
	s := localScope(t)
	tensors := map[string]*weft.Tensor{"x": weft.FromSlice(s, []float64{5})}
	kept := must(weft.Keep(tensors))
	defer kept["x"].Close()
	s.Close()
	expectError(t, errorOf(tensors["x"].Item()), weft.ErrInvalidArgument, "closed")
	expectEqual(t, must(kept["x"].Item()), 5)
}

func TestSafetensorsAreRead(t *testing.T) {
	s := localScope(t)
	header := `{"w":{"dtype":"I8","shape":[2],"data_offsets":[0,2]}}`
	file := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	file = append(append(file, header...), 1, 255)
	expectEqual(t, must(weft.ToSlice[int8](must(weft.ParseSafetensors(s, file))["w"])), []int8{1, -1})
	expectError(t, errorOf(weft.LoadSafetensors(s, t.TempDir()+"/absent")), weft.ErrNotFound, "absent")
}

// X33
func TestTheMemoryLimitGivesAnError(t *testing.T) {
	s := localScope(t)
	const limit = 1 << 20
	defer weft.SetMemoryLimit(weft.SetMemoryLimit(limit))
	small := ops.Zeros(s, []int{limit / 8})
	expectEqual(t, weft.MemoryUsed() >= limit/2, true)
	vast := ops.Expand(s, small, []int{1 << 20, limit / 8})
	expectError(t, errorOf(weft.ToSlice[float32](vast)), weft.ErrResourceExhausted, "")

	inner := closing(t, s.NewScope())
	weft.FromSlice(inner, make([]uint8, limit), limit)
	expectError(t, inner.Err(), weft.ErrResourceExhausted, "")
	expectEqual(t, must(ops.Sum(s, small).Item()), 0)
}

// X33
func TestWhatIsForgottenIsCollected(t *testing.T) {
	testgroup.ExpectNoLeak(t)
	survivor := ops.Ones(new(weft.Scope), nil)
	func() {
		must(weft.Keep(ops.Ones(new(weft.Scope), []int{100})))
		must(weft.StartStore("127.0.0.1", 0, weft.WorkerOptions{}))
		w := must(weft.NewWorker(weft.WorkerOptions{}))
		testgroup.Check(t, w.Register("self", func() string { return w.Options().Name }))
	}()
	testgroup.Eventually(t, "only the reachable tensor is left", func() bool {
		runtime.GC()
		return weft.LiveHandles() == 1
	})
	expectEqual(t, must(survivor.Item()), 1)
	survivor.Close()
}

func TestTensorsAndDTypesGiveTheirSizes(t *testing.T) {
	s := localScope(t)
	for _, dtype := range []weft.DType{
		weft.Uint8, weft.Int8, weft.Int16, weft.Int32, weft.Int64, weft.Bool,
		weft.Float16, weft.BFloat16, weft.Float32, weft.Float64,
	} {
		before := weft.MemoryUsed()
		x := ops.Zeros(s, []int{32, 128}, weft.Kw("dtype", dtype))
		expectEqual(t, x.Numel()*dtype.Size(), int(weft.MemoryUsed()-before))
		expectEqual(t, dtype.IsFloating(), x.RequireGrad() == nil)
	}
	expectEqual(t, ops.Ones(s, nil).Numel(), 1)
	expectEqual(t, (*weft.Tensor)(nil).Numel(), 0)
	expectEqual(t, weft.DType(-1).Size(), 0)
}

func TestAScalarStandsWhereTheNameSays(t *testing.T) {
	s := localScope(t)
	x := weft.FromSlice(s, []float32{3}, 1)
	expectEqual(t, floatsOf(ops.PowScalar(s, x, 2)), []float32{9})
	expectEqual(t, floatsOf(ops.ScalarPow(s, 2, x)), []float32{8})
}

func TestApplyReachesOperatorsThatHaveNoFunction(t *testing.T) {
	s := localScope(t)
	expectEqual(t, weft.Apply[int](s, "aten::sym_numel", ops.Ones(s, []int{2, 3})), 6)
	expectEqual(t, floatsOf(weft.Apply[*weft.Tensor](s, "aten::_softmax", ops.Ones(s, []int{2}), 0, false)), []float32{0.5, 0.5})
}

func TestTheKernelEngineCanBeChanged(t *testing.T) {
	expectEqual(t, must(weft.CurrentKernelEngine()), weft.KernelOneDNN)
	defer weft.SetKernelEngine(weft.KernelOneDNN)
	expectEqual(t, weft.SetKernelEngine(weft.KernelCompact), nil)
	expectEqual(t, must(weft.CurrentKernelEngine()), weft.KernelCompact)
	expectError(t, weft.SetKernelEngine("steam"), weft.ErrInvalidArgument, "steam")
}

func TestAScopeDrawsFromItsGenerator(t *testing.T) {
	s := localScope(t)
	draw := func(in *weft.Scope) []float32 { return must(weft.ToSlice[float32](ops.Rand(in, []int{4}))) }
	generator, fresh := must(weft.NewGenerator(7)), must(weft.NewGenerator(7))
	defer fresh.Close()
	own := closing(t, s.WithGenerator(generator))
	weft.Apply[any](s, "aten::manual_seed", 7)
	first := draw(own)
	expectEqual(t, reflect.DeepEqual(draw(own), first), false)
	expectEqual(t, draw(s), first)
	expectEqual(t, generator.CopyStateFrom(fresh), nil)
	generator.Close()
	expectEqual(t, draw(closing(t, own.WithoutGrad())), first)
	expectError(t, closing(t, s.WithGenerator(generator)).Err(), weft.ErrInvalidArgument, "closed")
}

func TestAdoptedMemoryIsReleasedAfterItsLastUse(t *testing.T) {
	s := localScope(t)
	page := must(syscall.Mmap(-1, 0, 4096, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	unmapped := make(chan error)
	x := weft.Adopt(s, page[:4], func() { unmapped <- syscall.Munmap(page) }, 2, 2)
	view := ops.Flatten(s, x)
	x.Close()
	page[3] = 9
	expectEqual(t, must(weft.ToSlice[uint8](view)), []uint8{0, 0, 0, 9})
	expectEqual(t, weft.Adopt(s, page[:3], func() { t.Error("released what it refused") }, 2, 2), nil)
	expectError(t, s.Err(), weft.ErrInvalidArgument, "the data has 3")
	view.Close()
	expectEqual(t, <-unmapped, nil)
}

func TestDlpackSharesTheElements(t *testing.T) {
	s := localScope(t)
	x := weft.FromSlice(s, []float32{1, 2}, 2)
	shared := weft.FromDLPack(s, must(x.ToDLPack()))
	weft.Apply[any](s, "aten::mul_", x, 3)
	x.Close()
	expectEqual(t, must(weft.ToSlice[float32](shared)), []float32{3, 6})
	expectError(t, errorOf(x.ToDLPack()), weft.ErrInvalidArgument, "closed")
	expectEqual(t, weft.FromDLPack(s, nil), nil)
	expectError(t, s.Err(), weft.ErrInvalidArgument, "null")
}
