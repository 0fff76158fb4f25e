// Package weft makes a Go program a Tensorweft worker: it calls functions on other workers, serves
// calls with Go functions, holds references to remote values, and backpropagates across processes.
//
// It needs cgo and the native library, which pkg-config must know as "weft".
//
// # Values
//
// Arguments and results convert by their Go type:
//
//	none         nil, or a nil pointer
//	bool         bool
//	int          any integer type           int64 when read as any
//	float        float32, float64           float64 when read as any
//	string       string
//	bytes        []byte
//	list         a slice or an array        []any when read as any
//	tuple        Tuple, or a struct whose fields are all exported
//	dict         a map, or Dict             Dict when read as any
//	tensor       *Tensor
//	reference    *RRef
//	object       an Object, which stays on its worker
//
// # Ownership
//
// The garbage collector cannot see native memory, so tensors, references and futures are closed
// explicitly. What is made through a [Scope] is closed with it, and what is made through a [Worker]
// is yours to close. Close may be repeated, and may race with any use, which then either completes
// or fails. Whatever is forgotten is freed some time after it has become unreachable.
//
// Every type is safe for concurrent use. A nil or closed one gives errors, and never panics.
//
// # Compatibility
//
// Later releases only add. A struct may gain fields, so name them in its literals. Of the conversions
// that Go allows between the types that stand for native values, only those to [*Opaque], and between
// [*RemoteModel] and [*RRef], are supported.
package weft
