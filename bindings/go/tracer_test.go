package weft_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

// B3
func TestTracerFollowsThisProgramOrRunsFiles(t *testing.T) {
	s := localScope(t)
	tracer := must(weft.NewTracer())
	defer tracer.Close()
	expectEqual(t, strings.Contains(must(tracer.Trace()), "aten::sin"), false)
	ops.Sin(s, weft.FromSlice(s, []float32{1}, 1))
	expectEqual(t, strings.Contains(must(tracer.Trace()), "  - aten::sin\n"), true)

	script := filepath.Join(t.TempDir(), "traced.py")
	expectError(t, errorOf(weft.TraceFiles([]string{script})), weft.ErrNotFound, "traced.py")
	expectEqual(t, os.WriteFile(script, []byte("def main(): return torch.cos(torch.ones(1))"), 0o600), nil)
	expectEqual(t, strings.Contains(must(weft.TraceFiles([]string{script})), "  - aten::cos\n"), true)
	expectError(t, errorOf(weft.TraceFiles([]string{script}, weft.Kw("workers", 0))), weft.ErrInvalidArgument, "not 0")
}
