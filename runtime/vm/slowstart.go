package vm

import (
	"fmt"
	"math"
)

// Ramp configures slow start, which schedules a vertex's tasks gradually as its sources progress. Scheduling
// begins when the fraction Min of each source's tasks has succeeded, and is complete at the fraction Max. If only
// Min is set, Max is the larger of 0.75 and Min.
type Ramp struct{ Min, Max float32 }

// DefaultRamp returns the slow start that Shuffle uses by default.
func DefaultRamp() Ramp { return Ramp{0.25, 0.75} }

func (r Ramp) withDefaults() Ramp {
	if r.Max == 0 && r.Min > 0 {
		r.Max = max(r.Min, DefaultRamp().Max)
	}
	return r
}

func (r Ramp) check() error {
	r = r.withDefaults()
	if r.Min >= 0 && r.Min <= r.Max && r.Max <= 1 {
		return nil
	}
	return fmt.Errorf("slow start needs 0 <= Min <= Max <= 1, not %v and %v", r.Min, r.Max)
}

// unfinishedSources holds the sources that may still have tasks to run.
type unfinishedSources []*Source

// minProgress returns the smallest fraction of tasks that have succeeded in any of the sources, which must all
// be configured. To stay cheap with very many sources, it drops those that are complete, and stops at one that
// has made no progress.
func (u *unfinishedSources) minProgress() float32 {
	sources := *u
	least := float32(1)
	for i := 0; i < len(sources) && least > 0; {
		s := sources[i]
		if s.complete() {
			// Overwrite it with the first source, and drop that slot. Index i is then the next source.
			sources[i] = sources[0]
			sources = sources[1:]
			continue
		}
		least = min(least, float32(s.Succeeded)/float32(s.Tasks))
		i++
	}
	*u = sources
	return least
}

// due returns how many of the tasks should have been scheduled at the given progress of the sources. It computes
// in float32 so that it rounds as Tez does.
func (r Ramp) due(progress float32, tasks int) int {
	switch {
	case progress >= r.Max:
		return tasks
	case progress <= r.Min:
		return 0
	}
	share := (progress - r.Min) / (r.Max - r.Min)
	return min(tasks, int(math.Ceil(float64(float32(share*float32(tasks))))))
}
