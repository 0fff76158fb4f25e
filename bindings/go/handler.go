package weft

import (
	"context"
	"reflect"
	"strings"
)

var (
	contextType = reflect.TypeOf((*context.Context)(nil)).Elem()
	errorType   = reflect.TypeOf((*error)(nil)).Elem()
	scopeType   = reflect.TypeOf((*Scope)(nil))
)

// A handler is a Go function of any signature that Register allows.
type handler struct {
	function                 reflect.Value
	takesContext, takesScope bool
	// The types of the call's own arguments, and of any that may follow them.
	parameters   []reflect.Type
	rest         reflect.Type
	returnsError bool
}

func newHandler(function any) (*handler, error) {
	h := &handler{function: reflect.ValueOf(function)}
	if h.function.Kind() != reflect.Func || h.function.IsNil() {
		return nil, errorf(ErrInvalidArgument, "a handler must be a function, not %#v", function)
	}
	t := h.function.Type()
	for i := 0; i < t.NumIn(); i++ {
		switch in := t.In(i); {
		case in == contextType && i == 0:
			h.takesContext = true
		case in == scopeType && !h.takesScope && h.parameters == nil:
			h.takesScope = true
		case in == contextType || in == scopeType:
			return nil, errorf(ErrInvalidArgument,
				"a handler's context and then its scope come first, which they do not in %s", t)
		case t.IsVariadic() && i == t.NumIn()-1:
			h.rest = in.Elem()
		default:
			h.parameters = append(h.parameters, in)
		}
	}
	h.returnsError = t.NumOut() > 0 && t.Out(t.NumOut()-1) == errorType
	return h, nil
}

// checkAgainst refuses a schema under which no call could reach the function.
func (h *handler) checkAgainst(schema string) error {
	if !strings.Contains(schema, "(") {
		return nil
	}
	parsed, err := ask[map[string]any](nowhere, "weft::parse_schema", schema)
	if err != nil {
		return err
	}
	names, _ := parsed["parameters"].([]any)
	if len(names) < len(h.parameters) && parsed["variadic"] != true ||
		len(names) > len(h.parameters) && h.rest == nil {
		return errorf(ErrInvalidArgument, "%s has %d parameters, but a Go %s takes %d", schema,
			len(names), h.function.Type(), len(h.parameters))
	}
	return nil
}

// call consumes args.
func (h *handler) call(ctx *context.Context, s *Scope, args []handle) (any, error) {
	if len(args) < len(h.parameters) || len(args) > len(h.parameters) && h.rest == nil {
		freeAll(args)
		return nil, errorf(ErrInvalidArgument, "got %d arguments for a Go %s", len(args),
			h.function.Type())
	}
	in := make([]reflect.Value, 0, 8)
	if h.takesContext {
		in = append(in, reflect.ValueOf(ctx).Elem()) // As an interface, it needs no conversion.
	}
	if h.takesScope {
		in = append(in, reflect.ValueOf(s))
	}
	d := decoder{owner: s.owner()}
	err := d.decodeEach(args, func(i int) reflect.Value {
		t := h.rest
		if i < len(h.parameters) {
			t = h.parameters[i]
		}
		in = append(in, reflect.New(t).Elem())
		return in[len(in)-1]
	})
	if err != nil {
		return nil, err
	}
	return h.resultOf(h.function.Call(in))
}

func (h *handler) resultOf(out []reflect.Value) (any, error) {
	if h.returnsError {
		last := out[len(out)-1]
		if !last.IsNil() {
			return nil, last.Interface().(error)
		}
		out = out[:len(out)-1]
	}
	switch len(out) {
	case 0:
		return nil, nil
	case 1:
		return out[0].Interface(), nil
	}
	results := make(Tuple, len(out))
	for i, result := range out {
		results[i] = result.Interface()
	}
	return results, nil
}
