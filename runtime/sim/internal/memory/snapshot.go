package memory

import (
	"bytes"
	"reflect"
	"unsafe"
)

// Snapshot has a copy of each object that a Reader has read.
type Snapshot []*saved

// saved is a shallow copy of one object.
type saved struct {
	object
	// data points to the elements. For a map it is nil.
	data    unsafe.Pointer
	entries *savedMap
}

type savedMap struct{ live, keys, values reflect.Value }

// Save copies all that has been read since Reset, and returns how many bytes that took.
// It shares the copies of an earlier snapshot that are still right.
func (r *Reader) Save(earlier Snapshot) (s Snapshot, size int) {
	s = make(Snapshot, r.Objects())
	size = 8 * len(s)
	next := 0
	for i, o := range r.objects.all {
		// The two lists are much alike, so it is enough to look a little ahead.
		for j := next; j < min(next+4, len(earlier)); j++ {
			if earlier[j].address != o.address {
				continue
			}
			next = j + 1
			if earlier[j].object == o && earlier[j].isCurrent() {
				s[i] = earlier[j]
			}
			break
		}
		if s[i] == nil {
			s[i] = save(o)
			size += s[i].size()
		}
	}
	return s, size
}

func save(o object) *saved {
	s := &saved{object: o}
	switch o.count {
	case isMap:
		live := copyOf(o.plan.typ, unsafe.Pointer(&o.address)).Elem()
		keys, values := entriesOf(live)
		s.entries = &savedMap{live, keys, values}
	case 1:
		s.data = copyOf(o.plan.typ, o.address).UnsafePointer()
	default:
		s.data = reflect.MakeSlice(reflect.SliceOf(o.plan.typ), o.count, o.count).UnsafePointer()
		s.copy(s.data, o.address)
	}
	return s
}

// size estimates the memory of the copy. It counts the data twice, since the copy also keeps the original alive.
func (s *saved) size() int {
	if s.entries != nil {
		t := s.plan.typ
		return 400 + 2*s.entries.keys.Len()*int(t.Key().Size()+t.Elem().Size())
	}
	return int(unsafe.Sizeof(*s)) + 2*s.count*int(s.plan.size)
}

func (s *saved) bytesAt(address unsafe.Pointer) []byte {
	return unsafe.Slice((*byte)(address), uintptr(s.count)*s.plan.size)
}

// copy writes only what differs. It writes each pointer as a pointer, because the garbage collector must see that.
func (s *saved) copy(to, from unsafe.Pointer) {
	pointers := s.plan.pointers
	if pointers == nil {
		if !bytes.Equal(s.bytesAt(to), s.bytesAt(from)) {
			copy(s.bytesAt(to), s.bytesAt(from))
		}
		return
	}
	target := unsafe.Slice((*uintptr)(to), s.count*len(pointers))
	for i, word := range unsafe.Slice((*uintptr)(from), len(target)) {
		if target[i] == word {
			continue
		}
		if pointers[uint32(i)%uint32(len(pointers))] {
			*(*unsafe.Pointer)(unsafe.Pointer(&target[i])) = *(*unsafe.Pointer)(unsafe.Add(from, uintptr(i)*wordSize))
		} else {
			target[i] = word
		}
	}
}

// isCurrent reports whether the object is as it was saved.
func (s *saved) isCurrent() bool {
	if s.entries == nil {
		return bytes.Equal(s.bytesAt(s.address), s.bytesAt(s.data))
	}
	m := s.entries
	if m.live.Len() != m.keys.Len() {
		return false
	}
	if m.keys.Len() == 0 {
		return true
	}
	elem := s.plan.typ.Elem()
	found := reflect.New(elem)
	for i := range m.keys.Len() {
		value := m.live.MapIndex(m.keys.Index(i))
		if !value.IsValid() {
			return false
		}
		found.Elem().Set(value)
		want := m.values.Index(i).Addr().UnsafePointer()
		if !bytes.Equal(unsafe.Slice((*byte)(found.UnsafePointer()), elem.Size()), unsafe.Slice((*byte)(want), elem.Size())) {
			return false
		}
	}
	return true
}

// IsCurrent reports whether all the data is exactly as it was saved.
func (s Snapshot) IsCurrent() bool {
	for _, o := range s {
		if !o.isCurrent() {
			return false
		}
	}
	return true
}

// Restore puts the data back. It writes only to what has changed, since constants may be shared with other goroutines.
// present is the snapshot that was restored last, if nothing has changed since, and otherwise nil.
func (s Snapshot) Restore(present Snapshot) {
	for i, o := range s {
		switch {
		case i < len(present) && present[i] == o:
		case o.entries == nil:
			o.copy(o.address, o.data)
		case !o.isCurrent():
			m := o.entries
			m.live.Clear()
			for i := range m.keys.Len() {
				m.live.SetMapIndex(m.keys.Index(i), m.values.Index(i))
			}
		}
	}
}
