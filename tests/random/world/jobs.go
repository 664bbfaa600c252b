package world

import (
	"fmt"
	"slices"
	"strings"
)

// Finish runs a job, or makes its result without running it if it has crashed. It fires that result at
// the machine, and describes the answer.
type Finish func(crashed bool) string

// job is one whose result has not been fired yet.
type job struct {
	name string
	// cancels counts the calls of the job's cancel function.
	cancels int
	finish  Finish
}

func (j *job) String() string { return fmt.Sprintf("%q cancels=%d", j.name, j.cancels) }

// StartJob keeps a job until a later move finishes it, which may be long after it was cancelled.
func (w *World) StartJob(name string, finish Finish) (cancel func()) {
	name = "job " + name
	w.starts[name]++
	started := &job{name: fmt.Sprintf("%s, start %d", name, w.starts[name]), finish: finish}
	w.jobs = append(w.jobs, started)
	// The order in which one step starts its jobs is not specified.
	slices.SortFunc(w.jobs, func(a, b *job) int { return strings.Compare(a.name, b.name) })
	return func() { started.cancels++ }
}

// ForgetJobs notes and drops the jobs of a machine that is being replaced.
func (w *World) ForgetJobs() {
	w.Note("forget %v", w.jobs)
	w.jobs = nil
}

// Discard is the observer of discarded results.
func (w *World) Discard(event string) { w.discards = append(w.discards, event) }

func (w *World) finishJob() string {
	i := w.random.IntN(len(w.jobs))
	finished := w.jobs[i]
	w.jobs = slices.Delete(w.jobs, i, i+1)
	crashed := w.random.IntN(10) == 0
	w.Note("finish %v, crashed=%t", finished, crashed)
	result := w.fire(func() string { return finished.finish(crashed) })
	w.Note("finished %v", finished)
	return result
}
