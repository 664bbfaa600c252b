package sim

import (
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/zone"
)

// timesOf returns a time for each action of a history, and for one more, such that the
// run could really happen. It returns nil if there are none. setUp has the scenario's effects.
func timesOf(setUp []order.Effect, history []search.Step) (times []time.Duration) {
	var timetable zone.Timetable
	apply := func(effects []order.Effect) {
		for _, e := range effects {
			if e.Kind == order.StartTimer || e.Kind == order.StopTimer {
				timetable.Stop(e.Action)
			}
			if e.Kind == order.StartTimer {
				timetable.Start(e.Action, e.Length, e.SinceAttach)
			}
		}
	}
	apply(setUp)
	for _, step := range history {
		if step.Outcome == nil {
			timetable.Expire(step.Move.Action)
		} else {
			timetable.Act()
			apply(step.Outcome.Effects)
		}
	}
	timetable.Act()

	moments := timetable.Solve()
	if moments == nil {
		return nil
	}
	for i, step := range history {
		if step.Outcome != nil {
			times = append(times, moments[i+1])
		}
	}
	return append(times, moments[len(history)+1])
}
