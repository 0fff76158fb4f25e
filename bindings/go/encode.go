package weft

import (
	"fmt"
	"math"
	"reflect"
	"sort"
	"sync"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

// A Tuple is a sequence that stays a tuple, where any other slice becomes a list.
type Tuple []any

// A Dict is a dict that keeps its order, and may have keys that a map cannot.
type Dict []Entry

// An Entry is one item of a [Dict].
type Entry struct{ Key, Value any }

// A Keyword is an argument given by name. It follows the positional ones.
type Keyword struct {
	name  string
	value any
}

// Kw returns the keyword argument name=value.
func Kw(name string, value any) Keyword { return Keyword{name, value} }

// The library's limit on nesting, which here also ends a value that contains itself.
const maxDepth = 64

// An encoder turns Go values into handles, which are valid until it is released and while those
// values are reachable.
type encoder struct {
	// Whatever C sees is an allocation of its own, because cgo refuses one that holds a Go pointer.
	out         *handle
	pending     []handle // The items of the containers that are being built.
	temporaries []handle
}

var encoders = sync.Pool{New: func() any { return &encoder{out: new(handle)} }}

func newEncoder() *encoder { return encoders.Get().(*encoder) }

func (e *encoder) release() {
	freeAll(e.temporaries)
	e.pending, e.temporaries = e.pending[:0], e.temporaries[:0]
	encoders.Put(e)
}

// made takes the result of a native function whose output was e.out.
func (e *encoder) made(failure handle) (handle, error) {
	if failure != 0 {
		return 0, check(failure)
	}
	e.temporaries = append(e.temporaries, *e.out)
	return *e.out, nil
}

// arguments returns the positional arguments, which are valid until the next encoding, and a dict
// of the keywords.
func (e *encoder) arguments(args []any) (positional []handle, keywords handle, err error) {
	var named Dict
	for i, arg := range args {
		if keyword, ok := arg.(Keyword); ok {
			named = append(named, Entry{keyword.name, keyword.value})
		} else if named != nil {
			return nil, 0, errorf(ErrInvalidArgument, "argument %d follows a keyword, but is none", i+1)
		} else if err = e.push(arg, 0); err != nil {
			return nil, 0, err
		}
	}
	if named != nil {
		keywords, err = e.encode(named, 0)
	}
	return e.pending, keywords, err
}

func (e *encoder) push(value any, depth int) error {
	h, err := e.encode(value, depth)
	e.pending = append(e.pending, h)
	return err
}

func (e *encoder) encode(value any, depth int) (handle, error) {
	if depth > maxDepth {
		return 0, errorf(ErrInvalidArgument, "containers cannot be nested more than %d deep", maxDepth)
	}
	switch v := value.(type) {
	case nil:
		return 0, nil
	case *Tensor:
		return borrowOrNone((*Opaque)(v), "tensor")
	case *RRef:
		return borrowOrNone((*Opaque)(v), "reference")
	case *Opaque:
		return borrowOrNone(v, "object")
	case *Model:
		return (*Opaque)(v).borrow("model")
	case *RemoteModel:
		return (*Opaque)(v).borrow("remote model")
	case ShardedTable:
		return e.encode(v.parts, depth)
	case anyFuture:
		return v.borrow()
	case Object:
		return e.object(v)
	case Tuple:
		return e.container(raw.WEFT_KIND_TUPLE, len(v), depth, func(i int) any { return v[i] })
	case Dict:
		return e.container(raw.WEFT_KIND_DICT, 2*len(v), depth, func(i int) any {
			if i%2 == 0 {
				return v[i/2].Key
			}
			return v[i/2].Value
		})
	}
	return e.encodeByKind(reflect.ValueOf(value), depth)
}

func borrowOrNone(o *Opaque, what string) (handle, error) {
	if o == nil {
		return 0, nil
	}
	return o.borrow(what)
}

func (e *encoder) encodeByKind(v reflect.Value, depth int) (handle, error) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return e.made(raw.WeftStringNew(v.String(), e.out))
	case kind == reflect.Bool && v.Bool():
		return e.made(raw.WeftBoolNew(1, e.out))
	case kind == reflect.Bool:
		return e.made(raw.WeftBoolNew(0, e.out))
	case v.CanInt():
		return e.made(raw.WeftIntNew(v.Int(), e.out))
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return 0, errorf(ErrInvalidArgument, "%d is too large for an int", v.Uint())
	case v.CanUint():
		return e.made(raw.WeftIntNew(int64(v.Uint()), e.out))
	case v.CanFloat():
		return e.made(raw.WeftFloatNew(v.Float(), e.out))
	case isBytes(v.Type()):
		return e.made(raw.WeftBytesNew(bytesOf(detached(v.Bytes())), e.out))
	case kind == reflect.Slice || kind == reflect.Array:
		return e.container(raw.WEFT_KIND_LIST, v.Len(), depth,
			func(i int) any { return v.Index(i).Interface() })
	case isRecord(v.Type()):
		return e.container(raw.WEFT_KIND_TUPLE, v.NumField(), depth,
			func(i int) any { return v.Field(i).Interface() })
	case kind == reflect.Map:
		return e.encode(sortedEntries(v), depth)
	case kind == reflect.Pointer && v.IsNil():
		return 0, nil
	case kind == reflect.Pointer:
		return e.encode(v.Elem().Interface(), depth+1)
	}
	return 0, errorf(ErrInvalidArgument, "a %s cannot be an argument or a result", v.Type())
}

func (e *encoder) container(kind, count, depth int, item func(int) any) (handle, error) {
	first := len(e.pending)
	defer func() { e.pending = e.pending[:first] }()
	for i := 0; i < count; i++ {
		if err := e.push(item(i), depth+1); err != nil {
			return 0, err
		}
	}
	return e.made(raw.WeftContainerNew(kind, e.pending[first:], e.out))
}

// sortedEntries gives a map an order that is the same in every run.
func sortedEntries(m reflect.Value) Dict {
	entries := make(Dict, 0, m.Len())
	for each := m.MapRange(); each.Next(); {
		entries = append(entries, Entry{each.Key().Interface(), each.Value().Interface()})
	}
	sort.Slice(entries, func(i, j int) bool {
		a, b := reflect.ValueOf(entries[i].Key), reflect.ValueOf(entries[j].Key)
		if a.CanInt() && b.CanInt() {
			return a.Int() < b.Int()
		}
		return fmt.Sprint(a) < fmt.Sprint(b)
	})
	return entries
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// isRecord reports whether t is a struct that stands for a tuple.
func isRecord(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for i := 0; i < t.NumField(); i++ {
		if !t.Field(i).IsExported() {
			return false
		}
	}
	return true
}
