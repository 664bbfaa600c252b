package edge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

func TestEachPartitionHasOneReaderWhateverTheTaskCount(t *testing.T) {
	for planned := range 12 {
		for targets := 1; targets < 15; targets++ {
			shape := edge.Shape{Sources: 1, Targets: targets, Partitions: edge.ScatterGather.Partitions(planned)}
			readers := make([]int, shape.Partitions)
			for target := range targets {
				for p := edge.ScatterGather.Reads(shape, target, 0); p.First < p.End; p.First++ {
					readers[p.First]++
				}
			}
			assert.Equal(t, slices.Repeat([]int{1}, max(planned, 1)), readers, "%+v", shape)
		}
	}
}

// pairs gives each target task all that two source tasks have written.
type pairs struct{}

func (pairs) Partitions(int) int { return 1 }

func (pairs) Sources(s edge.Shape, target int) edge.Range {
	return edge.Range{First: 2 * target, End: min(2*target+2, s.Sources)}
}

func (pairs) Reads(edge.Shape, int, int) edge.Range { return edge.Range{First: 0, End: 1} }

func ExampleRouter() {
	shape := edge.Shape{Sources: 5, Targets: 3, Partitions: 1}
	fmt.Println(edge.KindOf(pairs{}), pairs{}.Sources(shape, 1), pairs{}.Sources(shape, 2))
	// Output: custom {2 4} {4 5}
}
