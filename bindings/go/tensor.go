package weft

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A DType is the type of a tensor's elements.
type DType int32

// The types of elements.
const (
	Uint8    DType = 0
	Int8     DType = 1
	Int16    DType = 2
	Int32    DType = 3
	Int64    DType = 4
	Float16  DType = 5
	Float32  DType = 6
	Float64  DType = 7
	Bool     DType = 11
	BFloat16 DType = 15
)

var dtypes = map[DType]struct {
	name string
	size int
}{
	Uint8: {"uint8", 1}, Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
	Bool: {"bool", 1},
}

func (d DType) String() string {
	if known, ok := dtypes[d]; ok {
		return known.name
	}
	return fmt.Sprintf("DType(%d)", int32(d))
}

// Size returns the bytes of one element, or 0 if d is none of the types.
func (d DType) Size() int { return dtypes[d].size }

// IsFloating reports whether the elements are floating-point numbers.
func (d DType) IsFloating() bool {
	return d == Float16 || d == BFloat16 || d == Float32 || d == Float64
}

// Float16Bits is an element of type [Float16], which Go cannot compute with.
type Float16Bits uint16

// BFloat16Bits is an element of type [BFloat16], which Go cannot compute with.
type BFloat16Bits uint16

// Element is the set of Go types that a tensor's elements can have.
type Element interface {
	uint8 | int8 | int16 | int32 | int64 | float32 | float64 | bool | Float16Bits | BFloat16Bits
}

func dtypeOf[T Element]() DType {
	switch any(*new(T)).(type) {
	case uint8:
		return Uint8
	case int8:
		return Int8
	case int16:
		return Int16
	case int32:
		return Int32
	case int64:
		return Int64
	case Float16Bits:
		return Float16
	case BFloat16Bits:
		return BFloat16
	case float32:
		return Float32
	case float64:
		return Float64
	}
	return Bool
}

// A Tensor is an array of numbers in native memory. Package ops computes with them.
type Tensor Opaque

// FromSlice returns a tensor with a copy of data, which is its elements in row-major order, and
// leaves any error in s. With no shape it is a scalar. To fill a large tensor without a copy, make
// it with ops.Zeros and use [Update].
func FromSlice[T Element](s *Scope, data []T, shape ...int) *Tensor {
	if s.Err() != nil {
		return nil
	}
	var made handle
	err := check(raw.WeftTensorNew(int(dtypeOf[T]()), sizesOf(shape), bytesOf(detached(data)), &made))
	return s.ownTensor(made, err)
}

func sizesOf(shape []int) []int64 {
	sizes := make([]int64, len(shape))
	for i, size := range shape {
		sizes[i] = int64(size)
	}
	return sizes
}

func (s *Scope) ownTensor(made handle, err error) *Tensor {
	t, err := decodeAs[*Tensor](made, err, s.owner())
	s.fail(err)
	return t
}

// detached copies a user's slice. It might be part of a struct that holds pointers, in which case
// cgo would panic rather than show it to C.
func detached[T any](data []T) []T { return append([]T(nil), data...) }

func bytesOf[T Element](data []T) []byte {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*int(unsafe.Sizeof(data[0])))
}

// ToSlice returns a copy of the elements in row-major order. T must be their type.
func ToSlice[T Element](t *Tensor) (data []T, err error) {
	read := func(elements []T) error {
		data = append(make([]T, 0, len(elements)), elements...)
		return nil
	}
	if err = View(t, read); !errors.Is(err, ErrFailedPrecondition) {
		return data, err
	}
	// An expanded tensor may stand for more than any machine holds. The library can refuse that,
	// whereas Go would end the process.
	dense, err := ask[*Tensor](nowhere, "aten::_to_copy", t,
		Kw("device", "cpu"), Kw("memory_format", contiguousFormat))
	if err != nil {
		return nil, err
	}
	defer dense.Close()
	err = View(dense, read)
	return data, err
}

const contiguousFormat = 0

// View calls read with the tensor's own elements, and returns its error. T must be their type, and
// the tensor contiguous and on the CPU. The slice is valid until read returns, even if the tensor
// is closed meanwhile, and must be neither kept nor changed.
func View[T Element](t *Tensor, read func(elements []T) error) error { return view(t, 0, read) }

// Update is like [View], but write may change the elements. Order that with other uses of the
// tensor. A backward that needs the old elements will fail.
func Update[T Element](t *Tensor, write func(elements []T) error) error { return view(t, 1, write) }

func view[T Element](t *Tensor, forWriting int, use func([]T) error) error {
	defer runtime.KeepAlive(t)
	h, dtype, _, err := t.describe(0)
	switch {
	case err != nil:
		return err
	case dtype != dtypeOf[T]():
		return errorf(ErrInvalidArgument, "the tensor holds %v, not %v", dtype, dtypeOf[T]())
	case use == nil:
		return errorf(ErrInvalidArgument, "the function is nil")
	}
	var (
		address unsafe.Pointer
		size    int
		mapping handle
	)
	if err := check(raw.WeftTensorMap(h, forWriting, &address, &size, &mapping)); err != nil {
		return err
	}
	defer free(mapping)
	return use(unsafe.Slice((*T)(address), size/int(unsafe.Sizeof(*new(T)))))
}

// describe gives up to maxRank of the sizes.
func (t *Tensor) describe(maxRank int) (h handle, dtype DType, shape []int, err error) {
	defer runtime.KeepAlive(t)
	if h, err = (*Opaque)(t).borrow("tensor"); err != nil {
		return 0, -1, nil, err
	}
	sizes, number, rank := make([]int64, maxRank), int32(0), 0
	if err = check(raw.WeftTensorDescribe(h, sizes, &number, &rank)); err != nil {
		return 0, -1, nil, err
	}
	shape = []int{}
	for i := 0; i < rank && i < maxRank; i++ {
		shape = append(shape, int(sizes[i]))
	}
	return h, DType(number), shape, nil
}

// Shape returns the sizes, or nil if the tensor is nil or closed.
func (t *Tensor) Shape() []int {
	_, _, shape, _ := t.describe(raw.WEFT_MAX_RANK)
	return shape
}

// Numel returns how many elements there are, or 0 if the tensor is nil or closed.
func (t *Tensor) Numel() int {
	shape := t.Shape()
	if shape == nil {
		return 0
	}
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// DType returns the type of the elements, or -1 if the tensor is nil or closed.
func (t *Tensor) DType() DType {
	_, dtype, _, _ := t.describe(0)
	return dtype
}

// String returns the type and the shape, as in "float32[2 3]".
func (t *Tensor) String() string {
	_, dtype, shape, err := t.describe(raw.WEFT_MAX_RANK)
	if err != nil {
		return "<" + err.Error() + ">"
	}
	if device := t.Device(); device != "cpu" {
		return fmt.Sprintf("%v%v on %s", dtype, shape, device)
	}
	return fmt.Sprintf("%v%v", dtype, shape)
}

// Item returns the one element of the tensor.
func (t *Tensor) Item() (float64, error) { return ask[float64](nowhere, "weft::item", t) }

// Close gives up this reference to the tensor. Its memory goes with its last use.
func (t *Tensor) Close() error { return (*Opaque)(t).Close() }

// LoadSafetensors reads a file of named tensors into s.
func LoadSafetensors(s *Scope, path string) (map[string]*Tensor, error) {
	return ask[map[string]*Tensor](s, "weft::load_safetensors", path)
}

// ParseSafetensors is like [LoadSafetensors], given the contents of the file.
func ParseSafetensors(s *Scope, contents []byte) (map[string]*Tensor, error) {
	return ask[map[string]*Tensor](s, "weft::parse_safetensors", contents)
}

// SaveSafetensors replaces the file at path with one that holds tensors, wholly or not at all.
// The metadata may be nil.
func SaveSafetensors(path string, tensors map[string]*Tensor, metadata map[string]string) error {
	_, err := ask[any](nowhere, "weft::save_safetensors", path, tensors, metadata)
	return err
}

// SerializeSafetensors returns the contents of such a file.
func SerializeSafetensors(tensors map[string]*Tensor, metadata map[string]string) ([]byte, error) {
	return ask[[]byte](nowhere, "weft::serialize_safetensors", tensors, metadata)
}
