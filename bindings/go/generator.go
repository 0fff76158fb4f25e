package weft

import (
	"runtime"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Generator is a seeded source of random numbers. Goroutines may share one.
type Generator Opaque

// NewGenerator returns one whose numbers follow from seed. It is yours to close.
func NewGenerator(seed int64) (*Generator, error) {
	g, err := ask[*Opaque](nowhere, "weft::generator", seed)
	return (*Generator)(g), err
}

// CopyStateFrom makes g go on as other would from here.
func (g *Generator) CopyStateFrom(other *Generator) error {
	_, err := ask[any](nowhere, "weft::generator_copy_state_from", (*Opaque)(g), (*Opaque)(other))
	return err
}

// Close gives it up. Scopes that draw from it still do.
func (g *Generator) Close() error { return (*Opaque)(g).Close() }

// WithGenerator returns a new scope like s whose operators and models draw from g, and not from the
// process's own. That does not reach a callee.
func (s *Scope) WithGenerator(g *Generator) *Scope {
	defer runtime.KeepAlive(g)
	h, err := (*Opaque)(g).borrow("generator")
	if err != nil {
		child := s.NewScope()
		child.fail(err)
		return child
	}
	return s.derive(func(parent handle, out *handle) handle {
		return raw.WeftContextWithGenerator(parent, h, out)
	})
}
