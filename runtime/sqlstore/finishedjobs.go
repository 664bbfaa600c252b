package sqlstore

// A snapshot marks each job that has finished in a visit which still lasts, so that it does not start again.
// A machine drops the marks of the jobs that it lacks. This file keeps those, for the version that has the jobs.

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// finishedJob is the mark of a job that has finished.
type finishedJob struct {
	// Name has the form "State/Event".
	Name string `json:"name"`
	// Via lists, once each, the states that the row has gone to on replicas that lack the job's
	// state. A replica that has it judges whether the visit has lasted through them, and removes the list.
	Via []string `json:"via,omitempty"`
}

// visitLasts reports whether a statechart is in the job's state. In an observer, the step must not have left it either.
func (j finishedJob) visitLasts(machine contract.Inspector) (lasts, known bool) {
	// The stored names of the state and the event may have slashes of their own.
	for i, char := range j.Name {
		if char == '/' && !known {
			lasts, known = staysIn(machine, arc{}, j.Name[:i])
		}
	}
	return lasts, known
}

// finishedJobs holds the marks of one row, between reading the row and saving it.
type finishedJobs []finishedJob

// followArc returns the marks whose visits may have lasted through the arc that a machine has just taken.
func (jobs finishedJobs) followArc(machine contract.Inspector, to string) (kept finishedJobs) {
	for _, job := range jobs {
		lasts, known := job.visitLasts(machine)
		if known && !lasts || len(job.Via) >= maxForeignArcs {
			continue
		}
		if !known && !slices.Contains(job.Via, to) {
			job.Via = append(job.Via, to)
		}
		kept = append(kept, job)
	}
	return kept
}

// notIn returns the marks of the jobs that a snapshot does not have. The snapshot may be nil.
func (jobs finishedJobs) notIn(snapshot []byte) finishedJobs {
	if len(jobs) == 0 {
		return nil
	}
	saved := jobsIn(snapshot)
	return slices.DeleteFunc(slices.Clone(jobs), func(job finishedJob) bool {
		return slices.ContainsFunc(saved, func(other snapshotJob) bool { return other.Name == job.Name })
	})
}

// addTo returns a snapshot with the marks in it. If that is damaged, it stays as it is, for the machine to refuse.
func (jobs finishedJobs) addTo(snapshot []byte) []byte {
	if len(jobs) == 0 {
		return snapshot
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(snapshot, &fields); err != nil || fields == nil {
		return snapshot
	}
	var list []json.RawMessage
	if err := json.Unmarshal(fields["jobs"], &list); err != nil && fields["jobs"] != nil {
		return snapshot
	}
	// Marshal cannot fail on strings, and on JSON that has already been decoded.
	for _, job := range jobs {
		mark, _ := json.Marshal(snapshotJob{Name: job.Name, Done: true})
		list = append(list, mark)
	}
	fields["jobs"], _ = json.Marshal(list)
	marked, _ := json.Marshal(fields)
	return marked
}

// snapshotJob is what the store reads of a job in a machine's snapshot.
type snapshotJob struct {
	Name string `json:"name"`
	Done bool   `json:"done"`
}

func jobsIn(snapshot []byte) []snapshotJob {
	var saved struct{ Jobs []snapshotJob }
	_ = json.Unmarshal(snapshot, &saved) // The machine reports any damage.
	return saved.Jobs
}

// readFinished returns the marks whose visits may still last, and the snapshot to give the machine, which has them all.
func (d *definition[S, E]) readFinished(machine Machine[S, E], doc memoryDocument) (finishedJobs, []byte) {
	runner, hasJobs := machine.(contract.JobRunner[E])
	if !hasJobs {
		return d.keepLasting(machine, doc.Finished), doc.Machine
	}
	if len(doc.Finished) == 0 && !bytes.Contains(doc.Machine, []byte(`"done"`)) {
		return nil, doc.Machine
	}
	var inside, beside finishedJobs
	named := map[string]bool{}
	for _, job := range jobsIn(doc.Machine) {
		name := runner.JobName(job.Name)
		named[name] = true
		if job.Done {
			inside = append(inside, finishedJob{Name: name})
		}
	}
	for _, job := range doc.Finished {
		job.Name = runner.JobName(job.Name)
		if !named[job.Name] {
			named[job.Name] = true
			beside = append(beside, job)
		}
	}
	beside = d.keepLasting(machine, beside)
	return append(d.keepLasting(machine, inside), beside...), beside.addTo(doc.Machine)
}

// keepLasting leaves out the marks whose visits have ended, as far as this version of the machine can tell.
func (d *definition[S, E]) keepLasting(machine Machine[S, E], jobs finishedJobs) (kept finishedJobs) {
	if _, ok := machine.(contract.Statechart); !ok {
		return nil
	}
	for _, job := range jobs {
		lasts, known := job.visitLasts(machine)
		switch {
		case !known:
			kept = append(kept, job)
		case lasts && d.lastedVia(job):
			kept = append(kept, finishedJob{Name: job.Name})
		}
	}
	return kept
}

// lastedVia reports whether the job's state is active in each of the states of Via.
func (d *definition[S, E]) lastedVia(job finishedJob) bool {
	for _, name := range job.Via {
		state, err := d.parseState(name)
		if err != nil {
			return false
		}
		machine, err := d.inspect(state)
		if err != nil {
			return false
		}
		if lasts, _ := job.visitLasts(machine); !lasts {
			return false
		}
	}
	return true
}
