// Package raw is weft.h as SWIG renders it in Go. Refresh it with
// `./bazelw run //bindings/go:regenerate`.
package raw

// #cgo pkg-config: weft
import "C"
