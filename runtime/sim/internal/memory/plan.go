// Package memory reads the data that hooks hold, whatever its types. It can fingerprint that data,
// save it and put it back in place, and copy a payload. It is the only part of the simulator that uses unsafe.
//
// Data is put back at the addresses that it had, so the pointers of closures and of checks stay valid.
// What a closure itself holds is out of reach. A [Reader] notes each such thing as hidden.
package memory

import (
	"reflect"
	"unsafe"
)

// Address identifies the target of a pointer.
type Address = unsafe.Pointer

// Treatment is what a Reader does with the values of a type.
type Treatment uint8

const (
	// Read treats them as data.
	Read Treatment = iota
	// Skip leaves them out.
	Skip
	// Hide leaves them out, and notes that the data is incomplete.
	Hide
	// Handle is for the target of a pointer that stands for something else, which [Reader.Handles] numbers.
	Handle
)

// plan says how to read the values of one type.
type plan struct {
	typ  reflect.Type
	size uintptr
	ops  []op
	// isPlain is set if the whole value is read as bytes.
	isPlain bool
	// isDirect is set if an interface holds such a value itself, and not a pointer to it.
	isDirect bool
	// isContained caches Reader.contained for the type, as of when that had containedAsOf types.
	isContained   bool
	containedAsOf int
	// pointers says of each word of a value whether it holds a pointer. It is nil if none does.
	pointers []bool
}

// op reads one part of a value.
type op struct {
	kind         opKind
	offset, size uintptr
	typ          reflect.Type
	// field names the part, for a message.
	field string
	// elem and key are the plans for what the part refers to. They are made on first use, since types can be recursive.
	elem, key *plan
}

type opKind uint8

const (
	opBytes opKind = iota
	opString
	opPointer
	opSlice
	opArray
	opMap
	opInterface
	opFunc
	opChan
	opHandle
	// opAddress is a pointer to something that never changes.
	opAddress
	opHidden
)

func (r *Reader) planOf(t reflect.Type) *plan {
	p, known := r.plans[t]
	if known {
		return p
	}
	p = &plan{typ: t, size: t.Size()}
	r.addOps(p, t, 0, t.String())
	p.isPlain = len(p.ops) == 1 && p.ops[0].kind == opBytes && p.ops[0].size == p.size
	p.markPointers(t, 0)
	if t.Kind() != reflect.Interface {
		zero := reflect.Zero(t).Interface()
		p.isDirect = (*interfaceWords)(unsafe.Pointer(&zero)).data == nil
	}
	r.plans[t] = p
	return p
}

const wordSize = unsafe.Sizeof(uintptr(0))

// markPointers goes through a part of a value, whether or not it is read.
func (p *plan) markPointers(t reflect.Type, offset uintptr) {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			p.markPointers(f.Type, offset+f.Offset)
		}
	case reflect.Array:
		for i := uintptr(0); i < uintptr(t.Len()) && t.Elem().Size() >= wordSize; i++ {
			p.markPointers(t.Elem(), offset+i*t.Elem().Size())
		}
	case reflect.Interface:
		p.markPointer(offset)
		p.markPointer(offset + wordSize)
	case reflect.Pointer, reflect.UnsafePointer, reflect.String, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan:
		p.markPointer(offset)
	}
}

func (p *plan) markPointer(offset uintptr) {
	if p.pointers == nil {
		p.pointers = make([]bool, p.size/wordSize)
	}
	p.pointers[offset/wordSize] = true
}

// interfaceWords is the layout of an interface value.
type interfaceWords struct{ typ, data unsafe.Pointer }

var opKinds = map[reflect.Kind]opKind{
	reflect.String: opString, reflect.Slice: opSlice, reflect.Array: opArray, reflect.Map: opMap,
	reflect.Interface: opInterface, reflect.Func: opFunc, reflect.Chan: opChan, reflect.UnsafePointer: opHidden,
}

// addOps adds the ops for a part of a value.
func (r *Reader) addOps(p *plan, t reflect.Type, offset uintptr, field string) {
	part := op{kind: opKinds[t.Kind()], offset: offset, size: t.Size(), typ: t, field: field}
	switch treatment := r.treatmentOf(t); {
	case treatment == Skip || t.Size() == 0:
		return
	case treatment == Hide:
		part.kind = opHidden
	case plainPointer(t) != nil:
		r.addOps(p, plainPointer(t), offset, field)
		return
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if !isExcluded(t, f) {
				r.contained[f.Type] = true
				r.addOps(p, f.Type, offset+f.Offset, t.String()+"."+f.Name)
			}
		}
		return
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		r.contained[t.Elem()] = true
	case t.Kind() == reflect.Pointer:
		kind, isRead := r.pointerOp(t.Elem())
		if !isRead {
			return
		}
		part.kind = kind
	}

	if last := len(p.ops) - 1; part.kind == opBytes && last >= 0 && p.ops[last].kind == opBytes && p.ops[last].offset+p.ops[last].size == offset {
		p.ops[last].size += part.size
		return
	}
	p.ops = append(p.ops, part)
}

func (r *Reader) pointerOp(target reflect.Type) (kind opKind, isRead bool) {
	if isConstant(target) {
		return opAddress, true
	}
	switch r.treatmentOf(target) {
	case Skip:
		return 0, false
	case Hide:
		return opHidden, true
	case Handle:
		return opHandle, true
	}
	return opPointer, true
}
