package weft

import (
	"fmt"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

func init() {
	// Like a missing library, this stops the program as it loads rather than at some later call.
	if err := checkABI(versions()); err != nil {
		panic(err)
	}
}

func checkABI(library string, abi int) error {
	if abi < raw.WEFT_ABI_VERSION {
		return fmt.Errorf("weft: this package needs ABI version %d, but libweft.so %s has only %d",
			raw.WEFT_ABI_VERSION, library, abi)
	}
	return nil
}

// Version returns the version of the native library, such as "1.0.0". A program refuses to start with
// a library whose ABI is older than this package's.
func Version() string {
	library, _ := versions()
	return library
}

func versions() (library string, abi int) {
	var number int32
	library = raw.WeftVersion(&number)
	return library, int(number)
}

// LauncherRank returns the rank that a launcher gave this process, or [NoRank] if none started it. A
// program can choose its role by that before it makes a worker.
func LauncherRank() (int, error) {
	rank, err := ask[any](nowhere, "weft::launcher_rank")
	if number, ok := rank.(int64); ok {
		return int(number), nil
	}
	return NoRank, err
}

// MemoryUsed returns the bytes that the process's tensors take, none of which are on Go's heap.
func MemoryUsed() uint64 { return raw.WeftMemoryUsed() }

// SetMemoryLimit makes an allocation that would take [MemoryUsed] above limit fail with
// [ErrResourceExhausted]. Zero lifts the limit. It returns the limit that it replaces.
func SetMemoryLimit(limit uint64) uint64 { return raw.WeftMemorySetLimit(limit) }

// A KernelEngine computes float32 matrix products and convolutions. All agree but for rounding.
type KernelEngine string

// The kernel engines.
const (
	// KernelOneDNN is the faster, and the default where the build has it.
	KernelOneDNN KernelEngine = "onednn"
	// KernelCompact is in every build.
	KernelCompact KernelEngine = "compact"
)

// CurrentKernelEngine returns that of the whole process.
func CurrentKernelEngine() (KernelEngine, error) {
	return ask[KernelEngine](nowhere, "weft::kernel_engine")
}

// SetKernelEngine changes that. One that the build left out is [ErrUnimplemented].
func SetKernelEngine(engine KernelEngine) error {
	return onlyError(ask[any](nowhere, "weft::set_kernel_engine", engine))
}

// LiveHandles returns how many native objects the process holds, for finding leaks. It is zero once
// everything has been closed.
func LiveHandles() int {
	if _, err := notices.queue(); err != nil {
		return int(raw.WeftLiveHandles())
	}
	return int(raw.WeftLiveHandles()) - 1
}
