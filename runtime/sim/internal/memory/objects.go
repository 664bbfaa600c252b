package memory

import "unsafe"

// object is a variable, the elements of a slice, or a map.
type object struct {
	address unsafe.Pointer
	plan    *plan
	// count is the number of elements. It is isMap for a map, whose plan is that of the map's own type.
	count int
}

const isMap = -1

// objectList is a list of objects in which one can be found quickly.
type objectList struct {
	all []object
	// heads and links chain the objects whose addresses have the same hash, latest first. Each is an index plus one.
	heads, links []int32
}

func (l *objectList) head(o object) *int32 {
	return &l.heads[uint64(uintptr(o.address))*0x9e3779b97f4a7c15>>32&uint64(len(l.heads)-1)]
}

// find returns an object's index, or -1.
func (l *objectList) find(o object) int {
	if len(l.all) == 0 {
		return -1
	}
	at := *l.head(o)
	for at != 0 && l.all[at-1] != o {
		at = l.links[at-1]
	}
	return int(at) - 1
}

func (l *objectList) add(o object) {
	if len(l.all) >= len(l.heads)/2 {
		earlier := l.all
		*l = objectList{heads: make([]int32, max(4*len(l.heads), 64))}
		for _, known := range earlier {
			l.add(known)
		}
	}
	head := l.head(o)
	l.all = append(l.all, o)
	l.links = append(l.links, *head)
	*head = int32(len(l.all))
}

// truncate keeps only the first objects.
func (l *objectList) truncate(count int) {
	for i := len(l.all) - 1; i >= count; i-- {
		*l.head(l.all[i]) = l.links[i]
	}
	l.all = l.all[:count]
	l.links = l.links[:count]
}
