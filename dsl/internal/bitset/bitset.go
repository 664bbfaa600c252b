// Package bitset is a set of small numbers. The checker uses it for sets of events,
// which it merges many times over.
package bitset

import (
	"math/bits"
	"slices"
)

const wordSize = 64

// Set holds numbers from 0 up. The zero Set is empty, and grows as it is needed.
type Set []uint64

// Has reports whether n is in the set.
func (s Set) Has(n int) bool { return s.word(n/wordSize)&(1<<(n%wordSize)) != 0 }

// Add puts n in the set.
func (s *Set) Add(n int) {
	s.grow(n/wordSize + 1)
	(*s)[n/wordSize] |= 1 << (n % wordSize)
}

// AddAll puts the numbers of other in the set.
func (s *Set) AddAll(other Set) {
	s.grow(len(other))
	for i, word := range other {
		(*s)[i] |= word
	}
}

// Without returns a new set of the numbers that are not in other.
func (s Set) Without(other Set) Set {
	rest := slices.Clone(s)
	for i := range rest {
		rest[i] &^= other.word(i)
	}
	return rest
}

// Within returns a new set of the numbers that are also in other.
func (s Set) Within(other Set) Set { return s.Without(s.Without(other)) }

// FirstOutside returns the lowest number of the set that is not in other, or -1.
func (s Set) FirstOutside(other Set) int {
	for i, word := range s {
		if rest := word &^ other.word(i); rest != 0 {
			return i*wordSize + bits.TrailingZeros64(rest)
		}
	}
	return -1
}

// First returns the lowest number of the set, or -1.
func (s Set) First() int { return s.FirstOutside(nil) }

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func (s *Set) grow(words int) {
	if words > len(*s) {
		*s = append(*s, make(Set, words-len(*s))...)
	}
}
