package memory

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"unsafe"
)

// Fingerprint identifies data within one process. Different data has the same one with a chance of about 1 in 2^128.
type Fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Reader follows pointers from some roots, and writes what it finds in a form that does not depend on addresses.
// The form does show which pointers are equal. It does not show which slices share memory.
type Reader struct {
	// Handles numbers the targets of the pointers whose treatment is Handle.
	Handles map[unsafe.Pointer]int
	// Excluded has pointers to variables that are read as if they were zero.
	Excluded []reflect.Value
	// Static has the function values that are known to hold no data of a run. Trusted numbers those whose data never changes.
	Static  map[unsafe.Pointer]bool
	Trusted map[unsafe.Pointer]int
	// Findings describes what has been read since Reset.
	Findings

	treat func(reflect.Type) Treatment
	plans map[reflect.Type]*plan
	// contained has the types that have been met as fields or elements, so that a pointer to one may lead into another object.
	contained map[reflect.Type]bool
	// These save most look-ups in maps. The plans are by the first word of an interface, and by the type of a pointer.
	recentDynamic, recentTargets [recentSlots]knownPlan
	recentHandles                [recentSlots]knownHandle

	text []byte
	// objects lists the memory that has been read.
	objects objectList
	// pointed has the indexes of those that pointers lead to.
	pointed []int
	// keyDepth is not 0 while a map's entries are being put in order. It then grows with each pointer that is followed.
	keyDepth int
	depth    int
}

const recentSlots = 256

func slotOf(address unsafe.Pointer) uint8 {
	return uint8(uint64(uintptr(address)) * 0x9e3779b97f4a7c15 >> 56)
}

type knownPlan struct {
	word unsafe.Pointer
	plan *plan
}

type knownHandle struct {
	address unsafe.Pointer
	number  int
}

// Findings says what a Reader has met besides plain data.
type Findings struct {
	// Hidden and Closure each name the first field that holds something which could not be read.
	Hidden, Closure string
	// Closures has the function values that are neither Static nor Trusted.
	Closures []unsafe.Pointer
	// HasHandles is set if a handle has been met, and HasChannels if a channel is open, since closing it cannot be undone.
	HasHandles, HasChannels bool
}

// maxDepth bounds the nesting of slices, which unlike pointers and maps are not checked for cycles.
const maxDepth = 100_000

// NewReader returns a Reader. treat decides about the structs for which it has no rule of its own.
func NewReader(treat func(reflect.Type) Treatment) *Reader {
	return &Reader{treat: treat, plans: map[reflect.Type]*plan{}, contained: map[reflect.Type]bool{}}
}

// Reset forgets what has been read.
func (r *Reader) Reset() {
	r.Findings = Findings{Closures: r.Closures[:0]}
	r.text = r.text[:0]
	r.objects.truncate(0)
	r.pointed = r.pointed[:0]
}

// Fingerprint returns that of all that has been read since Reset. Call it only once.
func (r *Reader) Fingerprint() Fingerprint {
	r.readContainers()
	return Fingerprint{maphash.Bytes(seeds[0], r.text), maphash.Bytes(seeds[1], r.text)}
}

// readContainers adds where each pointer leads that points into another object, as to an element of a slice.
func (r *Reader) readContainers() {
	all := r.objects.all
	for _, i := range r.pointed {
		p := all[i].plan
		if p.containedAsOf != len(r.contained) {
			p.containedAsOf = len(r.contained)
			p.isContained = r.contained[p.typ]
		}
		for j := 0; p.isContained && j < len(all); j++ {
			offset := uintptr(all[i].address) - uintptr(all[j].address)
			if j != i && all[j].count != isMap && offset < uintptr(all[j].count)*all[j].plan.size {
				r.Int(i)
				r.Int(j)
				r.Int(int(offset))
			}
		}
	}
}

// Objects returns how many variables, slices and maps have been read.
func (r *Reader) Objects() int { return len(r.objects.all) }

// Size returns how many bytes have been read.
func (r *Reader) Size() int { return len(r.text) }

// Int adds a number of up to 32 bits to the fingerprint.
func (r *Reader) Int(n int) { r.text = binary.LittleEndian.AppendUint32(r.text, uint32(n)) }

// String adds a text to the fingerprint.
func (r *Reader) String(s string) {
	r.Int(len(s))
	r.text = append(r.text, s...)
}

// Variable reads what a pointer points to, even if that is a handle's target.
func (r *Reader) Variable(pointer reflect.Value) {
	t := pointer.Type()
	word := (*interfaceWords)(unsafe.Pointer(&t)).data
	recent := &r.recentTargets[slotOf(word)]
	if recent.word != word {
		*recent = knownPlan{word, r.planOf(t.Elem())}
	}
	r.pointer(pointer.UnsafePointer(), recent.plan)
}

// Value reads a value that is not itself saved. So the Reader has no objects if it refers to nothing that can change.
func Value[T any](r *Reader, value *T) {
	r.value(unsafe.Pointer(value), r.planOf(reflect.TypeFor[T]()))
}

func (r *Reader) word(w unsafe.Pointer) {
	r.text = binary.LittleEndian.AppendUint64(r.text, uint64(uintptr(w)))
}

func (r *Reader) value(address unsafe.Pointer, p *plan) {
	for i := range p.ops {
		o := &p.ops[i]
		at := unsafe.Add(address, o.offset)
		switch o.kind {
		case opBytes:
			r.text = append(r.text, unsafe.Slice((*byte)(at), o.size)...)
		case opString:
			r.String(*(*string)(at))
		case opPointer:
			r.pointer(*(*unsafe.Pointer)(at), r.elemOf(o))
		case opSlice:
			r.slice((*sliceWords)(at), r.elemOf(o))
		case opArray:
			r.elements(at, r.elemOf(o), o.typ.Len())
		case opMap:
			r.mapAt(at, o)
		case opInterface:
			r.interfaceAt(at, o)
		case opFunc:
			r.function(*(*unsafe.Pointer)(at), o)
		case opChan:
			r.channel(reflect.NewAt(o.typ, at).Elem(), o)
		case opHandle:
			r.handle(*(*unsafe.Pointer)(at), o)
		case opAddress:
			r.word(*(*unsafe.Pointer)(at))
		case opHidden:
			if o.typ.Kind() == reflect.Struct || *(*unsafe.Pointer)(at) != nil {
				r.hide(o)
			}
		}
	}
}

func (r *Reader) elemOf(o *op) *plan {
	if o.elem == nil {
		o.elem = r.planOf(o.typ.Elem())
	}
	return o.elem
}

func (r *Reader) hide(o *op) {
	if r.Hidden == "" {
		r.Hidden = o.field + ", of type " + o.typ.String()
	}
}

// These begin the form of a pointer or a map. One that has been met before is its place among the objects instead.
const (
	nilMark = -1
	newMark = -2
)

// meet adds an object, and reports whether it is new.
func (r *Reader) meet(o object) bool {
	if o.address == nil {
		r.Int(nilMark)
		return false
	}
	if place := r.objects.find(o); place >= 0 {
		r.Int(place)
		return false
	}
	r.objects.add(o)
	r.Int(newMark)
	return true
}

func (r *Reader) pointer(address unsafe.Pointer, p *plan) {
	switch {
	case p.size == 0 && address != nil:
		r.Int(newMark) // Such pointers may or may not be equal.
	case r.keyDepth == maxKeyDepth:
		r.Int(r.objects.find(object{address, p, 1}))
	case r.meet(object{address, p, 1}):
		r.target(address, p)
	}
}

func (r *Reader) target(address unsafe.Pointer, p *plan) {
	if r.keyDepth == 0 {
		r.pointed = append(r.pointed, r.Objects()-1)
		r.elements(address, p, 1)
		return
	}
	r.keyDepth++
	r.elements(address, p, 1)
	r.keyDepth--
}

// sliceWords is the layout of a slice.
type sliceWords struct {
	data             unsafe.Pointer
	length, capacity int
}

// slice reads an empty slice as it does a nil one.
func (r *Reader) slice(s *sliceWords, p *plan) {
	r.Int(s.length)
	if s.length == 0 || p.size == 0 {
		return
	}
	if r.depth == maxDepth {
		r.Hidden = "a slice that contains itself"
		return
	}
	r.depth++
	r.objects.add(object{s.data, p, s.length})
	r.elements(s.data, p, s.length)
	r.depth--
}

func (r *Reader) elements(first unsafe.Pointer, p *plan, count int) {
	if p.isPlain && len(r.Excluded) == 0 {
		r.text = append(r.text, unsafe.Slice((*byte)(first), p.size*uintptr(count))...)
		return
	}
	for i := range uintptr(count) {
		r.value(r.withoutExcluded(unsafe.Add(first, i*p.size), p), p)
	}
}

// withoutExcluded returns the address of a value, or of a copy in which its excluded parts are zero.
func (r *Reader) withoutExcluded(address unsafe.Pointer, p *plan) unsafe.Pointer {
	result := address
	for _, excluded := range r.Excluded {
		offset := uintptr(excluded.UnsafePointer()) - uintptr(address)
		typ := excluded.Type().Elem()
		if offset >= p.size || offset+typ.Size() > p.size {
			continue
		}
		if result == address {
			result = copyOf(p.typ, address).UnsafePointer()
		}
		reflect.NewAt(typ, unsafe.Add(result, offset)).Elem().SetZero()
	}
	return result
}

// copyOf returns a pointer to a shallow copy of a value.
func copyOf(t reflect.Type, address unsafe.Pointer) reflect.Value {
	c := reflect.New(t)
	c.Elem().Set(reflect.NewAt(t, address).Elem())
	return c
}

func (r *Reader) interfaceAt(at unsafe.Pointer, o *op) {
	words := (*interfaceWords)(at)
	r.word(words.typ)
	if words.typ == nil {
		return
	}
	recent := &r.recentDynamic[slotOf(words.typ)]
	if recent.word != words.typ {
		*recent = knownPlan{words.typ, r.planOf(reflect.NewAt(o.typ, at).Elem().Elem().Type())}
	}
	hadClosure := r.Closure != ""
	if p := recent.plan; p.isDirect {
		r.value(unsafe.Pointer(&words.data), p)
		if !hadClosure && r.Closure != "" && p.typ.Kind() == reflect.Func {
			r.Closure = o.field
		}
	} else {
		r.value(words.data, p)
	}
}

// function reads which function a value is, or else only which code it runs.
func (r *Reader) function(closure unsafe.Pointer, o *op) {
	if closure == nil {
		r.word(nil)
		return
	}
	if r.Static[closure] {
		r.word(closure)
		return
	}
	r.text = binary.LittleEndian.AppendUint64(r.text, uint64(*(*uintptr)(closure)))
	number, isTrusted := r.Trusted[closure]
	r.Int(number)
	if !isTrusted {
		r.Closures = append(r.Closures, closure)
		r.Closure = cmp.Or(r.Closure, o.field)
	}
}

// channel reads whether a channel is closed. It cannot read what is in one, and must not take a value from a goroutine that waits to send.
func (r *Reader) channel(c reflect.Value, o *op) {
	if c.IsNil() {
		r.Int(nilMark)
		return
	}
	if c.Len() > 0 || c.Cap() == 0 && o.typ.Elem().Size() > 0 || o.typ.ChanDir() == reflect.SendDir {
		r.hide(o)
		return
	}
	if received, _ := c.TryRecv(); received.IsValid() {
		r.Int(0)
		return
	}
	r.Int(1)
	r.HasChannels = true
}

func (r *Reader) handle(address unsafe.Pointer, o *op) {
	if address == nil {
		r.Int(nilMark)
		return
	}
	// An address keeps its number for as long as it is remembered here, since that keeps its target alive.
	recent := &r.recentHandles[slotOf(address)]
	if recent.address != address {
		number, known := r.Handles[address]
		if !known {
			r.hide(o)
			return
		}
		*recent = knownHandle{address, number}
	}
	r.Int(recent.number)
	r.HasHandles = true
}
