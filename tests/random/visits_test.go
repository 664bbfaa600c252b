package random

import (
	"fmt"
	"slices"
)

// This file has the interpreter's time-outs and jobs, which last as long as a visit to their state, and its snapshots.

// live returns the states whose time-outs and jobs run.
func (in *interpreter) live() stateSet {
	states := stateSet{}
	for s := range in.active {
		if in.active.isLive(s) {
			states[s] = true
		}
	}
	return states
}

func (s *state) timerName(i int) string {
	count := 0
	for _, t := range s.timeouts[:i+1] {
		if t.event == s.timeouts[i].event {
			count++
		}
	}
	return s.stored + "/" + s.timeouts[i].event.name + when(count > 1, fmt.Sprint("#", count))
}

func (in *interpreter) startTimers(states stateSet, cause stepInfo) {
	for _, s := range in.ordered(states) {
		for i, t := range s.timeouts {
			in.seen.noteTimeout(s, t)
			after := t.length
			if t.ask != nil {
				after = in.w.Ask(t.ask.name, in.arguments(t.ask, cause)...)
			}
			in.w.StartTimer(s.timerName(i), after, t.event.name)
		}
	}
}

func (in *interpreter) stopTimers(states stateSet) {
	for s := range states {
		for i := range s.timeouts {
			in.w.StopTimer(s.timerName(i))
		}
	}
}

// jobRun is one start of a job, in one visit to its state.
type jobRun struct {
	job
	state *state
	cause stepInfo
	// cancel is set from the start of the job until it has been called.
	cancel           func()
	started, arrived bool
	// finished is set once a step has used up the result, and ended once the result no longer counts.
	finished, ended bool
}

// release cancels the job, unless that has been done.
func (run *jobRun) release() {
	if run.cancel != nil {
		run.cancel()
		run.cancel = nil
	}
}

// finish ends a job whose result has taken effect. For an event that is no result, run is nil.
func (run *jobRun) finish() {
	if run != nil {
		run.finished = true
		run.release()
	}
}

// lacksPayload reports whether the job needs the event, or one of its parameters, that entered its state before a Restore.
func (run *jobRun) lacksPayload() bool {
	return run.cause.restored && slices.ContainsFunc(run.args, func(p param) bool { return p.goType != stateType })
}

func (in *interpreter) addJobs(entered stateSet, cause stepInfo) {
	for _, s := range in.ordered(entered) {
		for _, j := range s.jobs {
			in.runs = append(in.runs, &jobRun{job: j, state: s, cause: cause})
		}
	}
}

// startJobs starts the jobs that are waiting, unless a final state holds them back.
func (in *interpreter) startJobs() {
	for _, run := range in.runs {
		if !run.started && in.active.isLive(run.state) {
			run.started = true
			in.launch(run)
		}
	}
}

func (in *interpreter) launch(run *jobRun) {
	run.cancel = in.w.StartJob(run.state.stored+"/"+run.event.name, func(crashed bool) string {
		result := message{event: run.event, values: append(slices.Repeat([]string{"0"}, len(run.event.params)-1), "1")}
		if !crashed && !run.lacksPayload() {
			result = newMessage(run.event, in.w.Work(run.name, in.arguments(run.call, run.cause)...))
		}
		result.run = run
		return in.fireWithResult(result)
	})
}

// endJobs cancels the jobs of the stopped states. Those that have not finished wait to start again, unless their state is left.
func (in *interpreter) endJobs(stopped, left stateSet) {
	var kept []*jobRun
	for _, run := range in.runs {
		if stopped[run.state] {
			run.ended = true
			run.release()
		}
		switch {
		case run.finished || left[run.state]:
		case run.ended:
			kept = append(kept, &jobRun{job: run.job, state: run.state, cause: run.cause})
		default:
			kept = append(kept, run)
		}
	}
	in.runs = kept
}

// takeResult reports whether a job's result still counts, and discards it if not.
func (in *interpreter) takeResult(m message) bool {
	run := m.run
	if run.ended {
		in.seen.noteIf(run.arrived, "deferred result discarded")
		in.seen.noteIf(!run.arrived && in.active[run.state], "result discarded after re-entry")
		in.seen.noteIf(!run.arrived && !in.active[run.state], "late result discarded")
		in.w.Discard(m.String())
		return false
	}
	in.seen.note("job's result taken")
	run.arrived = true
	return true
}

// Reload keeps all that the machine remembers, and starts its time-outs and unfinished jobs again.
// A job whose result is deferred counts as unfinished, and that result is discarded.
func (in *interpreter) Reload() string {
	if !in.fitsJSON() {
		in.seen.note("snapshot refused")
		return "no snapshot"
	}
	in.seen.noteIf(!in.started, "snapshot before the start")
	in.seen.noteIf(len(in.deferred) > 0, "snapshot with deferred events")
	in.seen.noteIf(in.features[withHistory] && len(in.history) > 0, "snapshot with history")
	in.stopTimers(in.live())
	in.endJobs(in.active, nil)
	in.seen.noteIf(slices.ContainsFunc(in.runs, func(run *jobRun) bool { return len(run.args) > 0 }), "snapshot with a job's arguments")
	in.w.ForgetJobs()
	isUnsettled := in.alwaysDue || len(in.due) > 0
	for _, m := range in.deferred {
		if m.run != nil {
			in.w.Discard(m.String())
		}
	}
	in.deferred = slices.DeleteFunc(in.deferred, func(m *message) bool { return m.run != nil })
	if isUnsettled {
		in.unsettle()
	}
	in.startTimers(in.live(), noStep)
	in.startJobs()
	return "ok"
}

// fitsJSON reports whether no deferred event, and no argument of an unfinished job, holds an interface that is not nil.
func (in *interpreter) fitsJSON() bool {
	fits := func(m message, wanted []param) bool {
		for i, p := range m.params {
			if (p.goType == "error" || p.goType == multiline) && m.values[i] != "0" && slices.Contains(wanted, p) {
				return false
			}
		}
		return true
	}
	for _, run := range in.runs {
		wanted := run.args
		if slices.Contains(run.args, param{"event", eventType}) {
			wanted = run.cause.params
		}
		if !run.finished && !fits(run.cause.message, wanted) {
			return false
		}
	}
	return !slices.ContainsFunc(in.deferred, func(m *message) bool { return m.run == nil && !fits(*m, m.params) })
}
