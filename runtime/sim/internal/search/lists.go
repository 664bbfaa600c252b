package search

import (
	"slices"
	"unsafe"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// lists numbers the contents that one part of an order.State has had. The empty list is number 0.
type lists struct {
	all [][]order.Entry
	// byHash finds a list once there are more than a few. After a collision, the next hash value is used.
	byHash map[uint64]uint32
	bytes  int
}

const fewLists = 6

func (l *lists) get(number uint32) []order.Entry {
	if number == 0 {
		return nil
	}
	return l.all[number-1]
}

func (l *lists) number(entries []order.Entry) uint32 {
	if len(entries) == 0 {
		return 0
	}
	for i, known := range l.all[:min(len(l.all), fewLists)] {
		if slices.Equal(known, entries) {
			return uint32(i + 1)
		}
	}
	key := hashOf(entries)
	for ; l.byHash[key] != 0; key++ {
		if number := l.byHash[key]; slices.Equal(l.get(number), entries) {
			return number
		}
	}
	if l.byHash == nil {
		l.byHash = map[uint64]uint32{}
	}
	l.all = append(l.all, slices.Clone(entries))
	l.byHash[key] = uint32(len(l.all))
	l.bytes += 64 + len(entries)*int(unsafe.Sizeof(entries[0]))
	return uint32(len(l.all))
}

func hashOf(entries []order.Entry) (sum uint64) {
	for _, e := range entries {
		action := uint64(e.Action.Machine)<<40 ^ uint64(e.Action.ID)<<8 ^ uint64(e.Action.Kind)
		rest := uint64(e.Behind)<<40 ^ uint64(e.From)<<16 ^ uint64(e.Traits)
		sum = ((sum^action)*0x9e3779b97f4a7c15 ^ rest) * 0xbf58476d1ce4e5b9
		sum ^= sum >> 29
	}
	return sum
}
