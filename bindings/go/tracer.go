package weft

// A Tracer finds what a program needs of Tensorweft, for a selective build. Until it is closed it
// hears the whole process, so make it before loading models and scripts.
type Tracer Opaque

// NewTracer returns one that is listening, which is yours to close.
func NewTracer() (*Tracer, error) {
	t, err := ask[*Opaque](nowhere, "weft::tracer")
	return (*Tracer)(t), err
}

// Trace returns the trace so far, as YAML.
func (t *Tracer) Trace() (string, error) {
	return ask[string](nowhere, "weft::trace_so_far", (*Opaque)(t))
}

// Close stops it.
func (t *Tracer) Close() error { return (*Opaque)(t).Close() }

// TraceFiles runs models and scripts as `weft trace` does, and returns their trace as YAML. The
// keyword is "workers" (2), the size of the group that runs a script.
func TraceFiles(paths []string, options ...Keyword) (string, error) {
	return ask[string](nowhere, "weft::trace_files", withKeywords(options, paths)...)
}
