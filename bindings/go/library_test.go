package weft

import (
	"strings"
	"testing"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

func TestAnOlderABIIsRefused(t *testing.T) {
	if err := checkABI("9.9.9", raw.WEFT_ABI_VERSION+1); err != nil {
		t.Error(err)
	}
	err := checkABI("0.0.1", raw.WEFT_ABI_VERSION-1)
	if err == nil || !strings.Contains(err.Error(), "0.0.1") {
		t.Errorf("got %v, which does not name the library's version", err)
	}
	if library := Version(); strings.Count(library, ".") != 2 {
		t.Errorf("the version is %q", library)
	}
}

func TestConstantsAreTheLibrarys(t *testing.T) {
	for code, native := range map[Code]int{
		ErrCanceled: raw.WEFT_CANCELLED, ErrUnknown: raw.WEFT_UNKNOWN,
		ErrInvalidArgument: raw.WEFT_INVALID_ARGUMENT, ErrDeadlineExceeded: raw.WEFT_DEADLINE_EXCEEDED,
		ErrNotFound: raw.WEFT_NOT_FOUND, ErrAlreadyExists: raw.WEFT_ALREADY_EXISTS,
		ErrPermissionDenied: raw.WEFT_PERMISSION_DENIED, ErrAborted: raw.WEFT_ABORTED,
		ErrResourceExhausted: raw.WEFT_RESOURCE_EXHAUSTED, ErrOutOfRange: raw.WEFT_OUT_OF_RANGE,
		ErrFailedPrecondition: raw.WEFT_FAILED_PRECONDITION, ErrInternal: raw.WEFT_INTERNAL,
		ErrUnimplemented: raw.WEFT_UNIMPLEMENTED, ErrUnavailable: raw.WEFT_UNAVAILABLE,
		ErrDataLoss: raw.WEFT_DATA_LOSS, ErrUnauthenticated: raw.WEFT_UNAUTHENTICATED,
	} {
		if int(code) != native {
			t.Errorf("%v is %d, not %d", code, int(code), native)
		}
	}
	for dtype, native := range map[DType]int{
		Uint8: raw.WEFT_UINT8, Int8: raw.WEFT_INT8, Int16: raw.WEFT_INT16, Int32: raw.WEFT_INT32,
		Int64: raw.WEFT_INT64, Float16: raw.WEFT_FLOAT16, Float32: raw.WEFT_FLOAT32,
		Float64: raw.WEFT_FLOAT64, Bool: raw.WEFT_BOOL, BFloat16: raw.WEFT_BFLOAT16,
	} {
		if int(dtype) != native {
			t.Errorf("%v is %d, not %d", dtype, int(dtype), native)
		}
	}
}
