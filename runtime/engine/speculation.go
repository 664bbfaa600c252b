package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Speculation says when a vertex looks for slow attempts. The zero value has Tez's defaults.
//
// Once 5% of the tasks have ended, each look gives a twin to the attempt that a fresh one of the mean
// duration would beat by most, going by its Progress. Only attempts that have run longer than the mean count.
type Speculation struct {
	// Every is the time between looks, by default a second. After a twin it is Pause, by default 15 seconds.
	Every, Pause time.Duration
	// Alone is how long the task of a one-task vertex runs before it gets a twin. By default it never does.
	Alone time.Duration
}

func (s *Speculation) every() time.Duration { return cmp.Or(s.Every, time.Second) }

// timing is what speculation knows of a vertex.
type timing struct {
	successes int
	// total is in seconds, since the sum of many durations can overflow.
	total    float64
	nextLook time.Duration
}

func (t *timing) add(took time.Duration) {
	t.successes++
	t.total += took.Seconds()
}

// now leaves the clock alone for a vertex that times nothing.
func (v *vertexRun) now() time.Duration {
	if v.speculation == nil && v.heartbeatTimeout == 0 {
		return 0
	}
	return v.run.dispatcher.Uptime()
}

// sweepInterval is how often the vertex must be looked at. A time-out is noticed at most half late.
func (v *vertexRun) sweepInterval() time.Duration {
	interval := time.Duration(math.MaxInt64)
	if v.heartbeatTimeout > 0 {
		interval = v.heartbeatTimeout / 4
	}
	if v.speculation != nil {
		interval = min(interval, v.speculation.every())
	}
	return interval
}

func (v *vertexRun) speculate(now time.Duration) {
	if v.speculation == nil || now < v.timing.nextLook || v.machine.State() != vertex.StateRunning {
		return
	}
	var best *attemptRun
	bestGain, twinned := 0.0, map[*taskRun]bool{}
	for _, a := range v.launched {
		if a.task.live > 1 {
			twinned[a.task] = true
		} else if gain := v.gainFromTwin(a, now); gain > bestGain {
			best, bestGain = a, gain
		}
	}
	v.timing.nextLook = now + v.speculation.every()
	if best != nil && len(twinned) < max(10, v.count/100, len(v.launched)/10) {
		v.timing.nextLook = now + cmp.Or(v.speculation.Pause, 15*time.Second)
		best.task.send(task.EventTAddSpecAttempt())
	}
}

// gainFromTwin returns by how many seconds a twin would end sooner.
func (v *vertexRun) gainFromTwin(a *attemptRun, now time.Duration) float64 {
	if a.stopped || len(a.requests) > 0 || a.task.grantIsHeld() {
		return 0
	}
	elapsed := (now - a.began).Seconds()
	if v.count == 1 && v.speculation.Alone > 0 {
		return elapsed - v.speculation.Alone.Seconds()
	}
	ended := v.ledger.counts[model.Succeeded] + v.ledger.counts[model.Failed]
	mean := v.timing.total / float64(max(v.timing.successes, 1))
	if v.timing.successes == 0 || ended == 0 || ended*20 < v.count || elapsed <= mean {
		return 0
	}
	// The upper bound is for one that reports all done, and then hangs.
	return elapsed/min(max(float64(a.progress), 0.0001), 0.9) - elapsed - mean
}
