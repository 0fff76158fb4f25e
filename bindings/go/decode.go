package weft

import (
	"reflect"

	"github.com/tensorweft/tensorweft/bindings/go/internal/raw"
)

var (
	tensorType = reflect.TypeOf((*Tensor)(nil))
	rrefType   = reflect.TypeOf((*RRef)(nil))
	opaqueType = reflect.TypeOf((*Opaque)(nil))
	dictType   = reflect.TypeOf(Dict(nil))

	modelType       = reflect.TypeOf((*Model)(nil))
	remoteModelType = reflect.TypeOf((*RemoteModel)(nil))
	tableType       = reflect.TypeOf(ShardedTable{})
)

// What each kind of value is called, and what it becomes when it is read as any.
var kinds = map[int]struct {
	name    string
	natural reflect.Type
}{
	raw.WEFT_KIND_NONE:        {"none", nil},
	raw.WEFT_KIND_BOOL:        {"a bool", reflect.TypeOf(false)},
	raw.WEFT_KIND_INT:         {"an int", reflect.TypeOf(int64(0))},
	raw.WEFT_KIND_FLOAT:       {"a float", reflect.TypeOf(0.0)},
	raw.WEFT_KIND_STRING:      {"a string", reflect.TypeOf("")},
	raw.WEFT_KIND_BYTES:       {"bytes", reflect.TypeOf([]byte(nil))},
	raw.WEFT_KIND_TENSOR:      {"a tensor", tensorType},
	raw.WEFT_KIND_LIST:        {"a list", reflect.TypeOf([]any(nil))},
	raw.WEFT_KIND_TUPLE:       {"a tuple", reflect.TypeOf(Tuple(nil))},
	raw.WEFT_KIND_DICT:        {"a dict", dictType},
	raw.WEFT_KIND_FUTURE:      {"a future", opaqueType},
	raw.WEFT_KIND_OBJECT:      {"an object", opaqueType},
	raw.WEFT_KIND_RREF:        {"a reference", rrefType},
	raw.WEFT_KIND_HOST_OBJECT: {"an object", nil},
}

// A decoder turns handles into Go values. It consumes each handle, even if it fails.
type decoder struct {
	owner *arena
	// What has no owner, and so must be closed if a later part fails.
	unowned []*Opaque
}

// decodeAs decodes h, unless err says that there is none.
func decodeAs[R any](h handle, err error, owner *arena) (R, error) {
	var none R
	if err != nil {
		return none, err
	}
	if _, ok := any(none).(*Tensor); ok && kindOf(h) == raw.WEFT_KIND_TENSOR {
		return any((*Tensor)(own(h, owner))).(R), nil // The commonest result needs no reflection.
	}
	var result R
	d := decoder{owner: owner}
	if err := d.decode(h, reflect.ValueOf(&result).Elem()); err != nil {
		for _, o := range d.unowned {
			o.Close()
		}
		return none, err
	}
	return result, nil
}

func (d *decoder) decode(h handle, into reflect.Value) error {
	kind, t := kindOf(h), into.Type()
	switch {
	case h == 0 && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface):
		return nil
	case kind == raw.WEFT_KIND_HOST_OBJECT:
		return d.object(h, into)
	case t == tensorType || t == rrefType || t == opaqueType:
		if kinds[kind].natural == t {
			d.adopt(h, into)
			return nil
		}
	case t == modelType && kind == raw.WEFT_KIND_OBJECT, t == remoteModelType && kind == raw.WEFT_KIND_RREF:
		d.adopt(h, into)
		return nil
	case t == tableType:
		return d.decode(h, reflect.ValueOf(&into.Addr().Interface().(*ShardedTable).parts).Elem())
	case t.Kind() == reflect.Interface && kinds[kind].natural.Implements(t):
		natural := reflect.New(kinds[kind].natural).Elem()
		err := d.decode(h, natural)
		into.Set(natural)
		return err
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		return d.decode(h, into.Elem())
	}
	defer free(h)
	return d.read(h, into)
}

func (d *decoder) adopt(h handle, into reflect.Value) {
	o := own(h, d.owner)
	if d.owner == nil {
		d.unowned = append(d.unowned, o)
	}
	into.Set(reflect.ValueOf(o).Convert(into.Type()))
}

// read copies a value into Go's memory.
func (d *decoder) read(h handle, into reflect.Value) error {
	kind, t := kindOf(h), into.Type()
	isSequence := kind == raw.WEFT_KIND_LIST || kind == raw.WEFT_KIND_TUPLE
	switch {
	case kind == raw.WEFT_KIND_BOOL && t.Kind() == reflect.Bool:
		var flag int32
		err := check(raw.WeftBoolGet(h, &flag))
		into.SetBool(flag != 0)
		return err
	case kind == raw.WEFT_KIND_INT && (into.CanInt() || into.CanUint()):
		return readInteger(h, into)
	case (kind == raw.WEFT_KIND_INT || kind == raw.WEFT_KIND_FLOAT) && into.CanFloat():
		var number float64
		err := check(raw.WeftFloatGet(h, &number))
		into.SetFloat(number)
		return err
	case kind == raw.WEFT_KIND_STRING && t.Kind() == reflect.String:
		text, err := readText(h)
		into.SetString(string(text))
		return err
	case kind == raw.WEFT_KIND_BYTES && isBytes(t):
		text, err := readText(h)
		into.SetBytes(text)
		return err
	case kind == raw.WEFT_KIND_DICT && (t == dictType || t.Kind() == reflect.Map):
		return d.readDict(h, into)
	case isSequence && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array || isRecord(t)):
		return d.readSequence(h, into)
	case h == 0 && isRecord(t) && t.NumField() == 0:
		return nil
	}
	return errorf(ErrInvalidArgument, "cannot read %s as a Go %s", kinds[kind].name, t)
}

func readInteger(h handle, into reflect.Value) error {
	var number int64
	if err := check(raw.WeftIntGet(h, &number)); err != nil {
		return err
	}
	switch {
	case into.CanInt() && !into.OverflowInt(number):
		into.SetInt(number)
	case into.CanUint() && number >= 0 && !into.OverflowUint(uint64(number)):
		into.SetUint(uint64(number))
	default:
		return errorf(ErrInvalidArgument, "%d does not fit in a Go %s", number, into.Type())
	}
	return nil
}

// fetch runs a native function that fills a buffer and gives the size that it needs.
func fetch[T any](h handle, guess int, get func(handle, []T, *int) handle) ([]T, error) {
	for size := guess; ; {
		buffer := make([]T, size)
		if err := check(get(h, buffer, &size)); err != nil {
			return nil, err
		}
		if size <= len(buffer) {
			return buffer[:size], nil
		}
	}
}

func readText(h handle) ([]byte, error) { return fetch(h, 32, raw.WeftStringGet) }

func readItems(h handle) ([]handle, error) { return fetch(h, 4, raw.WeftContainerGet) }

// decodeEach consumes items, putting each where place says.
func (d *decoder) decodeEach(items []handle, place func(int) reflect.Value) error {
	for i, item := range items {
		if err := d.decode(item, place(i)); err != nil {
			freeAll(items[i+1:])
			return err
		}
	}
	return nil
}

func (d *decoder) readSequence(h handle, into reflect.Value) error {
	items, err := readItems(h)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Slice {
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	}
	size, place := into.Len, into.Index
	if into.Kind() == reflect.Struct {
		size, place = into.NumField, into.Field
	}
	if size() != len(items) {
		freeAll(items)
		return errorf(ErrInvalidArgument, "cannot read %d items as a Go %s", len(items), into.Type())
	}
	return d.decodeEach(items, place)
}

func (d *decoder) readDict(h handle, into reflect.Value) error {
	items, err := readItems(h)
	if err != nil {
		return err
	}
	t, count := into.Type(), len(items)/2
	if t == dictType {
		into.Set(reflect.ValueOf(make(Dict, count)))
		return d.decodeEach(items, func(i int) reflect.Value { return into.Index(i / 2).Field(i % 2) })
	}
	parts := [2]reflect.Value{
		reflect.MakeSlice(reflect.SliceOf(t.Key()), count, count),
		reflect.MakeSlice(reflect.SliceOf(t.Elem()), count, count),
	}
	err = d.decodeEach(items, func(i int) reflect.Value { return parts[i%2].Index(i / 2) })
	if err != nil {
		return err
	}
	into.Set(reflect.MakeMapWithSize(t, count))
	for i := 0; i < count; i++ {
		key := parts[0].Index(i)
		if !isHashable(key) {
			return errorf(ErrInvalidArgument, "%v cannot be a key of a Go %s; read a Dict", key, t)
		}
		into.SetMapIndex(key, parts[1].Index(i))
	}
	return nil
}

// isHashable looks for the slices that decoding may have put in an interface.
func isHashable(v reflect.Value) bool {
	hashable := v.Kind() != reflect.Slice
	switch v.Kind() {
	case reflect.Interface:
		return isHashable(v.Elem())
	case reflect.Array:
		for i := 0; i < v.Len(); i++ {
			hashable = hashable && isHashable(v.Index(i))
		}
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			hashable = hashable && isHashable(v.Field(i))
		}
	}
	return hashable
}
