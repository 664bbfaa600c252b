package memory

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

// maxKeyDepth bounds how far a map's entries are read in order to sort them. Objects that all point to each other would otherwise take for ever.
const maxKeyDepth = 4

// mapAt reads a map's entries in the order of their forms.
func (r *Reader) mapAt(at unsafe.Pointer, o *op) {
	if o.key == nil {
		o.key = r.planOf(o.typ.Key())
	}
	m := reflect.NewAt(o.typ, at).Elem()
	if r.keyDepth > 0 {
		r.Int(m.Len())
		return
	}
	if !r.meet(object{*(*unsafe.Pointer)(at), r.planOf(o.typ), isMap}) {
		return
	}
	r.Int(m.Len())
	keys, values := entriesOf(m)
	elem := r.elemOf(o)
	readKey := func(i int) { r.value(unsafe.Add(keys.UnsafePointer(), uintptr(i)*o.key.size), o.key) }
	readEntry := func(i int) {
		readKey(i)
		r.value(unsafe.Add(values.UnsafePointer(), uintptr(i)*elem.size), elem)
	}

	sorted, hasTies := r.sortEntries(m.Len(), readKey)
	if hasTies {
		sorted, hasTies = r.sortEntries(m.Len(), readEntry)
	}
	if hasTies && r.Hidden == "" {
		r.Hidden = o.field + ", a map whose keys look alike"
	}
	for _, f := range sorted {
		readEntry(f.entry)
	}
}

// form is the place in a Reader's text of one of a map's entries.
type form struct{ entry, from, to int }

// sortEntries reads each entry on its own, and then forgets it, so that its form does not depend on the order of the map.
func (r *Reader) sortEntries(count int, read func(entry int)) (sorted []form, hasTies bool) {
	sorted = make([]form, count)
	start, objects := len(r.text), r.Objects()
	r.keyDepth = 1
	for i := range sorted {
		from := len(r.text)
		read(i)
		r.objects.truncate(objects)
		sorted[i] = form{i, from, len(r.text)}
	}
	r.keyDepth = 0

	compare := func(a, b form) int { return bytes.Compare(r.text[a.from:a.to], r.text[b.from:b.to]) }
	slices.SortFunc(sorted, compare)
	for i := 1; i < count; i++ {
		hasTies = hasTies || compare(sorted[i-1], sorted[i]) == 0
	}
	r.text = r.text[:start]
	return sorted, hasTies
}

// entriesOf returns copies of a map's keys and values, as two slices.
func entriesOf(m reflect.Value) (keys, values reflect.Value) {
	keys = reflect.MakeSlice(reflect.SliceOf(m.Type().Key()), m.Len(), m.Len())
	values = reflect.MakeSlice(reflect.SliceOf(m.Type().Elem()), m.Len(), m.Len())
	var entries reflect.MapIter
	entries.Reset(m)
	for i := 0; entries.Next(); i++ {
		keys.Index(i).SetIterKey(&entries)
		values.Index(i).SetIterValue(&entries)
	}
	return keys, values
}
