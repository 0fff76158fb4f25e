package weft

import (
	"context"
	"errors"
	"fmt"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Code is the kind of a failure, numbered as in gRPC. It is an error itself, to be tested with
// [errors.Is], and to be wrapped by a handler that wants its caller to see it.
type Code int

// The codes. The manual's concepts page lists their causes. Using what is nil or closed is
// ErrInvalidArgument, except that a worker that is not running is ErrFailedPrecondition.
const (
	ErrCanceled Code = iota + 1
	ErrUnknown
	ErrInvalidArgument
	ErrDeadlineExceeded
	ErrNotFound
	ErrAlreadyExists
	ErrPermissionDenied
	ErrResourceExhausted
	ErrFailedPrecondition
	ErrAborted
	ErrOutOfRange
	ErrUnimplemented
	ErrInternal
	ErrUnavailable
	ErrDataLoss
	ErrUnauthenticated
)

var codeNames = [...]string{
	"canceled", "unknown", "invalid argument", "deadline exceeded", "not found",
	"already exists", "permission denied", "resource exhausted", "failed precondition", "aborted",
	"out of range", "unimplemented", "internal", "unavailable", "data loss", "unauthenticated",
}

func (c Code) isKnown() bool { return c >= ErrCanceled && c <= ErrUnauthenticated }

func (c Code) Error() string {
	if !c.isKnown() {
		return fmt.Sprintf("code %d", int(c))
	}
	return codeNames[c-1]
}

// Is makes ErrCanceled and ErrDeadlineExceeded match their namesakes in package context.
func (c Code) Is(target error) bool {
	return c == ErrCanceled && target == context.Canceled ||
		c == ErrDeadlineExceeded && target == context.DeadlineExceeded
}

// An Error is any failure that this package reports.
type Error struct {
	Code Code
	// Message is the text as it was raised.
	Message string
	// Worker and Function say where a remote failure arose. They are empty for any other.
	Worker, Function string
	// Injected says that it began, on any worker, as a fault that [Worker.InjectFaults] asked for.
	Injected bool
	// DidNotRun says that the call certainly never started, so that it is safe to make again. After any
	// other failure the function may have run.
	DidNotRun bool

	description string
}

func (e *Error) Error() string {
	if e.description != "" {
		return e.description
	}
	return e.Message
}

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

func errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// asError keeps the code of whatever err wraps.
func asError(err error) *Error {
	if whole, ok := err.(*Error); ok && whole.Code.isKnown() {
		return whole
	}
	var code Code
	switch {
	case errors.As(err, &code) && code.isKnown():
	case errors.Is(err, context.Canceled):
		code = ErrCanceled
	case errors.Is(err, context.DeadlineExceeded):
		code = ErrDeadlineExceeded
	default:
		code = ErrUnknown
	}
	return &Error{Code: code, Message: err.Error()}
}

// check consumes the result of a native function.
func check(failure handle) error {
	if failure == 0 {
		return nil
	}
	defer free(failure)
	text := func(part int) string {
		buffer := make([]byte, raw.WeftErrorText(failure, part, nil))
		raw.WeftErrorText(failure, part, buffer)
		return string(buffer)
	}
	return &Error{
		Code:        Code(raw.WeftErrorCode(failure)),
		Message:     text(raw.WEFT_ERROR_MESSAGE),
		Worker:      text(raw.WEFT_ERROR_WORKER),
		Function:    text(raw.WEFT_ERROR_FUNCTION),
		Injected:    raw.WeftErrorIsInjected(failure) != 0,
		DidNotRun:   raw.WeftErrorDidNotRun(failure) != 0,
		description: text(raw.WEFT_ERROR_DESCRIPTION),
	}
}

func (e *Error) toNative() handle {
	return raw.WeftErrorNew(int(e.Code), e.Message, e.Worker, e.Function)
}
