package world

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// In a calm walk no hook fails, panics or raises an event. Each answer follows from the hook's name, the number of
// the move and the state, so that a test can give the page's stepper the same ones.

// CalmMove is what one move of a calm walk has done.
type CalmMove struct {
	// The move has fired the event with this Kind, or else has finished the Job with this name. The first has only started the machine.
	Kind int
	Job  string
	// State is the state's name after the move.
	State string
	// Hooks are those that have run, in order, apart from guards, durations and jobs.
	Hooks []string
	// Held counts the deferred events, and Timers and Jobs those that run.
	Held, Timers, Jobs int
}

// calmAnswer returns a number below n.
func (w *World) calmAnswer(name string, n int) int {
	hash := 0
	for _, r := range fmt.Sprintf("%s|%d|%s", name, w.clock, w.subject.State()) {
		hash = (hash*31 + int(r)) % 1_000_003
	}
	return hash % n
}

// runCalmly returns a CalmMove as JSON for each move.
func (w *World) runCalmly() (logs []string) {
	defer func() {
		if cause := recover(); cause != nil {
			logs = append(logs, fmt.Sprint(cause))
		}
	}()
	for w.clock = 0; w.clock <= w.Moves; w.clock++ {
		var move CalmMove
		ev := w.event()
		w.ran = nil
		switch {
		case w.clock == 0:
			w.subject.Start()
		case len(w.jobs) > 0 && ev.Seed%3 == 0:
			finished := w.jobs[ev.Seed%len(w.jobs)]
			move.Job = strings.TrimPrefix(finished.name[:strings.LastIndex(finished.name, ", start ")], "job ")
			if !strings.HasPrefix(finished.finish(false), "rejected") {
				finished.cancels++
			}
		default:
			move.Kind = ev.Kind
			w.subject.Fire(ev)
		}
		w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool { return j.cancels > 0 })
		view := w.subject.View()
		move.State, move.Hooks, move.Timers, move.Jobs = w.subject.State(), w.ran, len(w.timers), len(w.jobs)
		move.Held = strings.Count(view[strings.LastIndex(view, "deferred ["):], "(")
		log, _ := json.Marshal(move) // Strings and numbers cannot fail.
		logs = append(logs, string(log))
	}
	return logs
}
