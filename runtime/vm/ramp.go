package vm

import (
	"fmt"
	"math"
)

// Ramp is slow start. The first task is scheduled when the share Min of each source's
// tasks has succeeded, and the last at Max. With only Min set, Max is 0.75 or Min if that is more.
type Ramp struct{ Min, Max float32 }

// DefaultRamp is the shuffle manager's.
func DefaultRamp() Ramp { return Ramp{0.25, 0.75} }

func (r Ramp) filledIn() Ramp {
	if r.Max == 0 && r.Min > 0 {
		r.Max = max(r.Min, DefaultRamp().Max)
	}
	return r
}

func (r Ramp) check() error {
	if r = r.filledIn(); r.Min >= 0 && r.Min <= r.Max && r.Max <= 1 {
		return nil
	}
	return fmt.Errorf("slow start needs 0 <= Min <= Max <= 1, not %v and %v", r.Min, r.Max)
}

// laggards holds the sources that may have tasks left.
type laggards []*Source

// leastDone returns the smallest share of tasks that has succeeded in any of them, once all are configured.
// It drops those that are complete and stops at one that has not begun, so very many sources cost little.
func (l *laggards) leastDone() float32 {
	least := float32(1)
	for i := 0; i < len(*l) && least > 0; {
		if s := (*l)[i]; s.complete() {
			(*l)[i] = (*l)[0]
			*l = (*l)[1:]
		} else {
			least, i = min(least, float32(s.Succeeded)/float32(s.Tasks)), i+1
		}
	}
	return least
}

// due returns how many of the tasks should be scheduled by now. The sums are in 32 bits, as Tez's are.
func (r Ramp) due(done float32, tasks int) int {
	switch {
	case done >= r.Max:
		return tasks
	case done <= r.Min:
		return 0
	}
	share := (done - r.Min) / (r.Max - r.Min)
	return min(tasks, int(math.Ceil(float64(float32(share*float32(tasks))))))
}
