package diff

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// storedJob is a job and the state that it belongs to.
type storedJob struct {
	*machine.Job
	state *machine.State
}

// runsIn reports whether a snapshot that is taken in the leaf lists the job. It does so even while a final state has stopped the job.
func (j storedJob) runsIn(leaf *machine.State) bool { return j.state.Contains(leaf) }

// storedJobs returns a machine's jobs by the names that it writes in snapshots, and by all those that it reads.
func storedJobs(m *machine.Machine) (written, read map[string]storedJob) {
	written = map[string]storedJob{}
	read = map[string]storedJob{}
	names := m.JobNames()
	for _, s := range m.Scopes() {
		for _, job := range s.Jobs {
			written[names[job][0]] = storedJob{Job: job, state: s}
			for _, name := range names[job] {
				read[name] = storedJob{Job: job, state: s}
			}
		}
	}
	return written, read
}

// checkJobs reports the snapshots whose running jobs are refused, and those for which a new job cannot get its arguments.
func (c *comparison) checkJobs() {
	old, _ := storedJobs(c.old)
	updated, readable := storedJobs(c.new)
	predecessors := map[*machine.Job]storedJob{}
	newNames := c.new.JobNames()
	var starters map[*machine.State]map[*machine.Event]bool
	for name, was := range old {
		now, isKnown := readable[name]
		if !isKnown {
			c.reportBreaking("%s: a snapshot in which its job %q is running is no longer read; %s", was.state.Describe(), name, c.cureForLostJob(was, newNames))
			continue
		}
		predecessors[now.Job] = was
		c.checkJobState(name, was, now)
		if starters == nil && now.Args != nil {
			starters = startingEvents(c.old)
		}
		c.checkJobArguments(name, was, now, starters[was.state])
	}
	for _, now := range updated {
		c.mentionMissingPayload(now, predecessors[now.Job])
	}
}

// cureForLostJob says what to do about a job whose name the new machine lacks.
func (c *comparison) cureForLostJob(was storedJob, newNames map[*machine.Job][]string) string {
	const remove = `remove it from the snapshot's "jobs"`
	state := c.counterpart(was.state)
	if was.state.Parent == nil {
		state = c.new.Root
	}
	event := c.events[was.Event]
	if state == nil || state.Parent == nil && state.As != was.state.As {
		return remove
	}
	i := slices.IndexFunc(state.Jobs, func(job *machine.Job) bool { return job.Event == event })
	switch {
	case i >= 0 && state.As != was.state.As:
		return fmt.Sprintf("keep `as %q` on state %s, or rename the job to %q", was.state.As, state.Name, newNames[state.Jobs[i]][0])
	case i >= 0 && event.As != was.Event.As:
		return fmt.Sprintf("keep `as %q` on event %s, or rename the job to %q", was.Event.As, event.Name, newNames[state.Jobs[i]][0])
	}
	return remove
}

// checkJobState checks that a job's state is still active wherever the job ran.
func (c *comparison) checkJobState(name string, was, now storedJob) {
	var outside []string
	for _, leaf := range was.state.Leaves() {
		if moved := c.states[leaf]; moved != nil && was.runsIn(leaf) && !now.runsIn(moved) {
			outside = append(outside, moved.Name)
		}
	}
	if outside != nil {
		c.reportBreaking(`%s: its job %q no longer runs in %s, so a snapshot in which it does is no longer read; remove it from the snapshot's "jobs"`,
			now.state.Describe(), name, diag.Join(outside, "or"))
	}
}

// checkJobArguments checks that what was stored with a job supplies its new arguments. starters has the events
// that could start the old job.
func (c *comparison) checkJobArguments(name string, was, now storedJob, starters map[*machine.Event]bool) {
	const refused = "%s: a snapshot in which its job %q is running "
	const cure = "; let such jobs finish first"
	for i, arg := range now.Args {
		stored := slices.Index(was.Args, arg)
		switch {
		case stored < 0:
			c.reportBreaking(refused+"has nothing to supply the argument %s"+cure, now.state.Describe(), name, arg.Name)
		case qualifiedType(was.Hook.Params[stored].Type) != qualifiedType(now.Hook.Params[i].Type):
			c.reportBreaking(refused+"holds %s as %s, which may no longer be read"+cure, now.state.Describe(), name, arg.Name, was.Hook.Params[stored].Type)
		case arg.Kind == machine.EventArg:
			for e := range starters {
				// If the event is gone, match reports that.
				if updated := c.events[e]; updated != nil && !readsSameJSON(e, updated) {
					c.reportBreaking(refused+"can hold event %s with (%s), which may no longer be read"+cure, now.state.Describe(), name, updated.Name, payload(e))
				}
			}
		}
	}
}

// startingEvents returns, for each state that has jobs, the events whose arcs can give them their arguments.
func startingEvents(m *machine.Machine) map[*machine.State]map[*machine.Event]bool {
	starters := map[*machine.State]map[*machine.Event]bool{}
	for _, s := range m.Scopes() {
		if s.Jobs != nil {
			starters[s] = map[*machine.Event]bool{}
		}
	}
	for _, source := range m.Sources {
		for _, d := range m.Decisions(source) {
			for _, arc := range d.Rule.Arcs(source) {
				for _, s := range arc.Entry().Possible() {
					if starters[s] == nil {
						continue
					}
					for _, e := range d.Events {
						starters[s][e] = true
					}
				}
			}
		}
	}
	return starters
}

// mentionMissingPayload reports a job that needs a payload, and runs in an old leaf for which snapshots do not
// list it. was is the zero value if the old machine has no job of that name.
func (c *comparison) mentionMissingPayload(now, was storedJob) {
	if !slices.ContainsFunc(now.Args, func(arg machine.Arg) bool { return arg.Kind == machine.PayloadArg || arg.Kind == machine.EventArg }) {
		return
	}
	lacksJob := func(leaf *machine.State) bool {
		return was.Job == nil || !was.runsIn(leaf)
	}
	var leaves []string
	for _, leaf := range now.state.Leaves() {
		if now.runsIn(leaf) && slices.ContainsFunc(c.oldStates[leaf], lacksJob) {
			leaves = append(leaves, leaf.Name)
		}
	}
	if leaves != nil {
		c.report("%s: `%s` has no payload in a snapshot that the old version took in %s, so its event then comes with an error",
			now.state.Describe(), now.Job, diag.Join(leaves, "or"))
	}
}
