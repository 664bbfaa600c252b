package bitset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func of(numbers ...int) (s Set) {
	for _, n := range numbers {
		s.Add(n)
	}
	return s
}

func TestSetsOfDifferentLengths(t *testing.T) {
	short := of(1, 63)
	long := of(1, 64, 200)
	assert.False(t, short.Has(200))
	assert.Equal(t, 64, long.FirstOutside(short))
	assert.Equal(t, 64, long.Without(short).First())
	assert.Equal(t, of(1), short.Within(long))
	assert.Equal(t, -1, long.Without(long).First())

	short.AddAll(long)
	assert.Equal(t, of(1, 63, 64, 200), short)
}
