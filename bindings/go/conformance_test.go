package weft_test

// An interpreter for the programs that tests/conformance/README.md describes.

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/bindings/go/internal/testgroup"
	"github.com/tensorweft/tensorweft/bindings/go/ops"
)

func TestConformance(t *testing.T) {
	programs := must(filepath.Glob("../../tests/conformance/programs/*.txt"))
	if len(programs) == 0 {
		t.Fatal("found no programs")
	}
	for _, path := range programs {
		t.Run(filepath.Base(path), func(t *testing.T) {
			withoutCollector(t)
			m := machine{t: t, variables: map[string]any{}}
			m.workers = testgroup.Start(t, conformanceHandlers(), "a", "b", "c")
			m.begin(m.workers[0].NewScope(), 0)
			for number, line := range strings.Split(string(must(os.ReadFile(path))), "\n") {
				if err := m.runLine(strings.TrimSpace(line)); err != nil {
					t.Fatalf("line %d: %v", number+1, err)
				}
			}
			expectEqual(t, len(m.stack), 0)
			testgroup.Shutdown(t, m.workers)
		})
	}
}

type layer struct {
	weight *weft.Tensor
	calls  atomic.Int64
}

func (*layer) ClassName() string { return "Layer" }
func (l *layer) Close() error    { return l.weight.Close() }

func conformanceHandlers() handlers {
	g := newGate()
	var release sync.Once
	told := make(chan struct{}, 64)
	begun := make(chan struct{}, 64)
	return handlers{
		"echo(Any value) -> Any": func(value any) any { return value },
		"pack":                   func(values ...any) []any { return values },
		"scale(Tensor x, float by=2) -> Tensor": func(s *weft.Scope, x *weft.Tensor, by float64) any {
			return ops.MulScalar(s, x, by)
		},
		"fail(int code, str message) -> ()": func(code weft.Code, message string) error {
			return &weft.Error{Code: code, Message: message}
		},
		"names() -> str[]": func(s *weft.Scope) []string {
			return []string{s.Worker().Options().Name, must(s.Caller()).Name}
		},
		"relay(str target, str function, Any value) -> Any": func(
			ctx context.Context, s *weft.Scope, target, function string, value any,
		) (any, error) {
			return weft.Call[any](ctx, s, target, function, value)
		},
		"fetch(RRef reference) -> Any": func(ctx context.Context, s *weft.Scope, r *weft.RRef) (any, error) {
			return weft.ToHere[any](ctx, s, r)
		},
		"hold() -> ()":    g.hold,
		"release() -> ()": func() { release.Do(func() { close(g.opened) }) },
		"linger": func(ctx context.Context, _ ...any) error {
			begun <- struct{}{}
			<-ctx.Done()
			told <- struct{}{}
			return ctx.Err()
		},
		"await_begun() -> ()": func() { <-begun },
		"await_told() -> ()":  func() { <-told },
		"has_deadline": func(ctx context.Context, _ ...any) bool {
			_, limited := ctx.Deadline()
			return limited
		},
		"detach(str target, str function) -> Any": func(s *weft.Scope, target, function string) (any, error) {
			detached := s.Detached()
			defer detached.Close()
			return weft.Call[any](background, detached, target, function)
		},
		"Layer.reread(Layer self) -> Tensor[]": func(s *weft.Scope, l *layer) []*weft.Tensor {
			before := ops.Clone(s, l.weight)
			begun <- struct{}{}
			<-g.opened
			return []*weft.Tensor{before, ops.Clone(s, l.weight)}
		},
		"make_layer(Tensor weight) -> Any": func(s *weft.Scope, weight *weft.Tensor) (*layer, error) {
			kept := must(weft.Keep(ops.Clone(s, weight)))
			return &layer{weight: kept}, kept.RequireGrad()
		},
		"Layer.forward(Layer self, Tensor x) -> Tensor": func(s *weft.Scope, l *layer, x *weft.Tensor) any {
			l.calls.Add(1)
			return ops.Mul(s, x, l.weight)
		},
		"Layer.calls(Layer self) -> int":     func(l *layer) int64 { return l.calls.Load() },
		"Layer.weight(Layer self) -> Tensor": func(l *layer) any { return l.weight },
		"Layer.gradient(Layer self) -> Tensor?": func(s *weft.Scope, l *layer) (any, error) {
			return s.Gradient(l.weight)
		},
	}
}

type block struct {
	scope   *weft.Scope
	timeout time.Duration
}

type machine struct {
	t         *testing.T
	workers   []*weft.Worker
	blocks    []block
	stack     []any
	variables map[string]any
	failure   *weft.Error
}

func (m *machine) begin(s *weft.Scope, timeout time.Duration) {
	m.blocks = append(m.blocks, block{closing(m.t, s), timeout})
}

func (m *machine) take(count int) []any {
	rest := len(m.stack) - count
	items := append([]any{}, m.stack[rest:]...)
	m.stack = m.stack[:rest]
	return items
}

func (m *machine) pop() any { return m.take(1)[0] }

func (m *machine) tensor() *weft.Tensor { return m.pop().(*weft.Tensor) }

func (m *machine) push(value any, err error) error {
	if err == nil {
		m.stack = append(m.stack, value)
	}
	return err
}

func (m *machine) runLine(line string) error {
	if strings.HasPrefix(line, "#") {
		return nil
	}
	for _, instruction := range strings.Split(line, ";") {
		if words := strings.Fields(instruction); len(words) > 0 {
			if err := m.run(words[0], words[1:]); err != nil {
				return fmt.Errorf("%s: %w", instruction, err)
			}
		}
	}
	return nil
}

func (m *machine) run(name string, words []string) error {
	here, word := m.blocks[len(m.blocks)-1], strings.Join(words, "")
	if value, ok := m.literal(here.scope, name, words); ok {
		return m.push(value, here.scope.Err())
	}
	switch name {
	case "set":
		m.variables[word] = m.pop()
	case "get":
		return m.push(m.variables[word], nil)
	case "drop":
		m.pop()
	case "on":
		m.begin(m.workers[word[0]-'a'].NewScope(), 0)
	case "pass":
		m.begin(here.scope.BeginPass(), here.timeout)
	case "no_grad":
		m.begin(here.scope.WithoutGrad(), here.timeout)
	case "timeout":
		m.begin(here.scope.NewScope(), must(time.ParseDuration(word+"ms")))
	case "end":
		m.blocks = m.blocks[:len(m.blocks)-1]
		return here.scope.Close()
	case "expect":
		if pair := m.take(2); !conforms(pair[0], pair[1]) {
			return fmt.Errorf("got %v, want %v", pair[0], pair[1])
		}
	case "fails":
		code := strings.NewReplacer("_", " ", "cancelled", "canceled").Replace(strings.ToLower(words[0]))
		if err := m.run(words[1], words[2:]); !errors.As(err, &m.failure) || m.failure.Code.Error() != code {
			return fmt.Errorf("got the error %v", err)
		}
	case "failure":
		return m.push([]any{m.failure.Message, m.failure.Worker, m.failure.Function}, nil)
	case "injected":
		return m.push(m.failure.Injected, nil)
	case "origin":
		return m.push([]any{m.failure.Worker, m.failure.Function}, nil)
	default:
		ctx := background
		if here.timeout != 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, here.timeout)
			m.t.Cleanup(cancel)
		}
		return m.act(ctx, here.scope, name, words)
	}
	return nil
}

func (m *machine) literal(s *weft.Scope, name string, words []string) (any, bool) {
	switch word := strings.Join(words, ""); name {
	case "none":
		return nil, true
	case "bool":
		return word == "true", true
	case "int":
		return must(strconv.ParseInt(word, 10, 64)), true
	case "float":
		return must(strconv.ParseFloat(word, 64)), true
	case "string":
		return must(url.PathUnescape(word)), true
	case "path":
		return "../../" + word, true
	case "bytes":
		return must(hex.DecodeString(word)), true
	case "tensor":
		return elementTypes[words[0]].parse(s, words[1], words[2:]), true
	case "list":
		return m.take(must(strconv.Atoi(word))), true
	case "tuple":
		return weft.Tuple(m.take(must(strconv.Atoi(word)))), true
	case "dict":
		dict := weft.Dict{}
		for items := m.take(2 * must(strconv.Atoi(word))); len(items) > 0; items = items[2:] {
			dict = append(dict, weft.Entry{Key: items[0], Value: items[1]})
		}
		return dict, true
	}
	return nil, false
}

func (m *machine) arguments(words []string) []any {
	count, keywords := must(strconv.Atoi(words[1])), words[2:]
	args := m.take(count + len(keywords))
	for i, name := range keywords {
		args[count+i] = weft.Kw(name, args[count+i])
	}
	return args
}

func (m *machine) act(ctx context.Context, s *weft.Scope, name string, words []string) error {
	switch name {
	case "script":
		schemas, err := m.workers[words[0][0]-'a'].LoadScript(m.pop().(string), "<script>")
		items := make([]any, len(schemas))
		for i, schema := range schemas {
			items[i] = schema
		}
		return m.push(items, err)
	case "op":
		return m.push(weft.Invoke[any](ctx, s, words[0], m.arguments(words)...))
	case "call":
		args := m.arguments(words)
		return m.push(weft.Call[any](ctx, s, m.pop(), words[0], args...))
	case "async":
		args := m.arguments(words)
		return m.push(weft.CallAsync[any](ctx, s, m.pop(), words[0], args...), nil)
	case "remote":
		args := m.arguments(words)
		return m.push(weft.Remote(ctx, s, m.pop(), words[0], args...))
	case "wait":
		return m.push(m.pop().(*weft.Future[any]).Wait(background))
	case "cancel":
		m.pop().(*weft.Future[any]).Cancel()
		return nil
	case "share":
		return m.push(weft.Share(s, m.pop()))
	case "fetch":
		return m.push(weft.ToHere[any](ctx, s, m.pop().(*weft.RRef)))
	case "owner":
		info, err := m.pop().(*weft.RRef).Info()
		return m.push(info.Owner.Name, err)
	case "parameter":
		x := m.tensor()
		return m.push(x, x.RequireGrad())
	case "requires_grad":
		return m.push(m.tensor().RequiresGrad(), nil)
	case "backward":
		if len(words) > 0 {
			return s.BackwardWith(ctx, weft.BackwardOptions{RetainGraph: true}, m.tensor())
		}
		return s.Backward(ctx, m.tensor())
	case "gradient":
		gradient, err := s.Gradient(m.tensor())
		if gradient == nil {
			return m.push(nil, err)
		}
		return m.push(gradient, err)
	case "optimizer":
		return m.push(weft.NewOptimizer(s, specOf(words), listOf[*weft.Tensor](m.pop())...))
	case "dist_optimizer":
		return m.push(weft.NewDistOptimizer(ctx, s, specOf(words), listOf[*weft.RRef](m.pop())...))
	case "step":
		optimizer := m.pop()
		if local, ok := optimizer.(*weft.Optimizer); ok {
			return local.Step()
		}
		return optimizer.(*weft.DistOptimizer).Step(ctx, s)
	}
	return errors.New("unknown instruction")
}

func specOf(words []string) weft.OptimizerSpec {
	spec := weft.OptimizerSpec{Algorithm: words[0]}
	for _, option := range words[1:] {
		name, value, _ := strings.Cut(option, "=")
		spec = spec.With(name, must(strconv.ParseFloat(value, 64)))
	}
	return spec
}

func listOf[T any](list any) (items []T) {
	for _, item := range list.([]any) {
		items = append(items, item.(T))
	}
	return items
}

var elementTypes = map[string]interface {
	parse(s *weft.Scope, shape string, words []string) *weft.Tensor
	agree(got, want *weft.Tensor) bool
}{
	"uint8": elements[uint8]{}, "int8": elements[int8]{}, "int16": elements[int16]{},
	"int32": elements[int32]{}, "int64": elements[int64]{}, "bool": elements[bool]{},
	"float32": elements[float32]{}, "float64": elements[float64]{},
}

type elements[T weft.Element] struct{}

func (elements[T]) parse(s *weft.Scope, shape string, words []string) *weft.Tensor {
	var sizes []int
	if shape != "scalar" {
		for _, size := range strings.Split(shape, "x") {
			sizes = append(sizes, must(strconv.Atoi(size)))
		}
	}
	data := make([]T, len(words))
	for i, word := range words {
		must(fmt.Sscan(word, &data[i]))
	}
	return weft.FromSlice(s, data, sizes...)
}

func (elements[T]) agree(got, want *weft.Tensor) bool {
	wanted := must(weft.ToSlice[T](want))
	for i, element := range must(weft.ToSlice[T](got)) {
		x, y := reflect.ValueOf(element), reflect.ValueOf(wanted[i])
		near := x.CanFloat() && (conforms(x.Float(), y.Float()) ||
			math.Abs(x.Float()-y.Float()) <= 1e-5*(1+math.Abs(y.Float())))
		if element != wanted[i] && !near {
			return false
		}
	}
	return true
}

func conforms(got, want any) bool {
	if reflect.TypeOf(got) != reflect.TypeOf(want) {
		return false
	}
	switch want := want.(type) {
	case float64:
		return got == any(want) || math.IsNaN(want) && math.IsNaN(got.(float64))
	case *weft.Tensor:
		got := got.(*weft.Tensor)
		return got.String() == want.String() && elementTypes[want.DType().String()].agree(got, want)
	case weft.Tuple:
		return conforms([]any(got.(weft.Tuple)), []any(want))
	case []any:
		same := len(got.([]any)) == len(want)
		for i := 0; same && i < len(want); i++ {
			same = conforms(got.([]any)[i], want[i])
		}
		return same
	case weft.Dict:
		found := 0
		for _, entry := range got.(weft.Dict) {
			for _, wanted := range want {
				if entry.Key == wanted.Key && conforms(entry.Value, wanted.Value) {
					found++
				}
			}
		}
		return found == len(want) && found == len(got.(weft.Dict))
	}
	return reflect.DeepEqual(got, want)
}
