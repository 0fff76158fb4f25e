package weft

import (
	"runtime"
	"unsafe"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// Adopt is like [FromSlice], but the tensor uses data itself. The rules of cgo allow that for memory
// from outside Go's heap, such as a mapped file, or for what a runtime.Pinner holds. It must be
// writable, or an operator that works in place ends the process: map a file that is not to change
// with PROT_WRITE and MAP_PRIVATE.
//
// Keep data valid until release has been called, on a goroutine of its own, which may be well after
// the tensor has been closed. If Adopt returns nil, it is never called. It may be nil.
func Adopt[T Element](s *Scope, data []T, release func(), shape ...int) *Tensor {
	if s.Err() != nil {
		return nil
	}
	released := callback(func() {
		runtime.KeepAlive(data)
		if release != nil {
			go release()
		}
	})
	var made handle
	err := notices.listen(released, func(queue handle, tag uint64) handle {
		return raw.WeftTensorAdopt(int(dtypeOf[T]()), sizesOf(shape), bytesOf(data), queue, tag, &made)
	})
	return s.ownTensor(made, err)
}

// FromDLPack returns a tensor that shares the elements of another native library's, and leaves any
// error in s. Unless it returns nil, it takes over managed, which points to a DLManagedTensor,
// and calls its deleter on whichever thread uses the elements last.
func FromDLPack(s *Scope, managed unsafe.Pointer) *Tensor {
	if s.Err() != nil {
		return nil
	}
	var made handle
	err := check(raw.WeftTensorFromDlpack(managed, &made))
	return s.ownTensor(made, err)
}

// ToDLPack returns a DLManagedTensor that shares the elements. They stay valid until whoever takes
// it over calls its deleter.
func (t *Tensor) ToDLPack() (managed unsafe.Pointer, err error) {
	defer runtime.KeepAlive(t)
	h, err := (*Opaque)(t).borrow("tensor")
	if err == nil {
		err = check(raw.WeftTensorToDlpack(h, &managed))
	}
	return managed, err
}
