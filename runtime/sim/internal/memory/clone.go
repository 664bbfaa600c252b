package memory

import (
	"reflect"
	"unsafe"
)

// Clone returns a copy of a value that shares no data with it, as if it had crossed a network. It keeps errors,
// which are compared by identity, and whatever the Reader does not read. replace gives the pointer to use for each
// one whose target is not read.
func Clone[T any](r *Reader, value T, replace func(unsafe.Pointer) unsafe.Pointer) T {
	c := cloner{reader: r, replace: replace}
	c.deepen(reflect.ValueOf(&value).Elem())
	return value
}

type cloner struct {
	reader  *Reader
	replace func(unsafe.Pointer) unsafe.Pointer
	// copies has the copy of each pointer and map, so that cycles end.
	copies map[reference]reflect.Value
}

type reference struct {
	address unsafe.Pointer
	typ     reflect.Type
}

var errorType = reflect.TypeFor[error]()

// deepen replaces all that a variable refers to with copies.
func (c *cloner) deepen(v reflect.Value) {
	t := v.Type()
	if c.reader.planOf(t).isPlain || c.reader.treatmentOf(t) != Read || t == errorType {
		return
	}
	if plain := plainPointer(t); plain != nil {
		c.deepen(reflect.NewAt(plain, v.Addr().UnsafePointer()).Elem())
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if !isExcluded(t, f) {
				c.deepen(reflect.NewAt(f.Type, unsafe.Add(v.Addr().UnsafePointer(), f.Offset)).Elem())
			}
		}
	case reflect.Slice:
		if !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
			c.deepenElements(v)
		}
	case reflect.Array:
		c.deepenElements(v)
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(c.copyOf(v.Elem()))
		}
	case reflect.Pointer, reflect.Map:
		if !v.IsNil() {
			v.Set(c.follow(v))
		}
	}
}

func (c *cloner) deepenElements(v reflect.Value) {
	for i := range v.Len() {
		c.deepen(v.Index(i))
	}
}

func (c *cloner) copyOf(v reflect.Value) reflect.Value {
	result := reflect.New(v.Type()).Elem()
	result.Set(v)
	c.deepen(result)
	return result
}

// follow returns the copy of a pointer or a map.
func (c *cloner) follow(v reflect.Value) reflect.Value {
	t := v.Type()
	key := reference{v.UnsafePointer(), t}
	if known, ok := c.copies[key]; ok {
		return known
	}
	if c.copies == nil {
		c.copies = map[reference]reflect.Value{}
	}
	if t.Kind() == reflect.Map {
		result := reflect.MakeMapWithSize(t, v.Len())
		c.copies[key] = result
		for k, value := range v.Seq2() {
			result.SetMapIndex(c.copyOf(k), c.copyOf(value))
		}
		return result
	}
	if kind, isRead := c.reader.pointerOp(t.Elem()); !isRead || kind != opPointer {
		return reflect.NewAt(t.Elem(), c.replace(v.UnsafePointer())).Convert(t)
	}
	result := copyOf(t.Elem(), v.UnsafePointer()).Convert(t)
	c.copies[key] = result
	c.deepen(result.Elem())
	return result
}
