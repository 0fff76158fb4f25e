// Package ops has a function for each of Tensorweft's operators, which mean what their ATen
// namesakes in PyTorch do.
//
// Each runs in a [weft.Scope], which owns its results and keeps the first error. After an error
// they return zero values, so check the scope once, at the end of a formula.
//
// Parameters that have a default are given by name, as in Argmax(s, x, weft.Kw("dim", 1)), except
// that optional tensors, such as a bias, are parameters that may be nil. An overload's name follows
// the operator's, as in MulScalar, and "add_" is AddInPlace.
//
// [weft.Apply] reaches the operators that have no function: those whose names start with an
// underscore, and those that only exported programs use.
package ops

import weft "github.com/tensorweft/tensorweft/bindings/go"

// Scalar is the set of types that stand for one number.
type Scalar interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~float32 | ~float64
}

func with(options []weft.Keyword, args ...any) []any {
	for _, option := range options {
		args = append(args, option)
	}
	return args
}
