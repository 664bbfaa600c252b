package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Job is one run statement.
type Job struct {
	// Names identify the job in snapshots. The first is the current one, which the runtime gets too.
	Names []string
	Node  string
	Call  HookCall
	// Constructor makes the result event from what the hook returns. Kind and ErrorField make one that holds only an error.
	Constructor, Kind, ErrorField string

	// A machine keeps only as much of the entering step as the hook asks for. Fields are those of the event,
	// and Suppliers has the kinds of event that can fill them.
	KeepsFrom, KeepsTo, KeepsEvent bool
	Fields, Suppliers              []string
}

func jobs(m *machine.Machine, n *namer, tree *treeBuilder, calls *callBuilder) []Job {
	var all []Job
	names := m.JobNames()
	for _, s := range m.Scopes() {
		for _, declared := range s.Jobs {
			result := declared.Event
			job := Job{
				Names:       names[declared],
				Node:        tree.node(s),
				Call:        calls.ofState([]*machine.HookUse{&declared.HookUse})[0],
				Constructor: n.Event(result),
				Kind:        n.Kind(result),
				ErrorField:  calls.payload.field(result, len(result.Params)-1),
			}
			job.keepArgs(declared.Call, calls)
			all = append(all, job)
		}
	}
	return all
}

// keepArgs works out what the machine must keep in order to make the call later.
func (job *Job) keepArgs(call machine.Call, calls *callBuilder) {
	var params []paramKey
	for i, arg := range call.Args {
		switch arg.Kind {
		case machine.FromArg:
			job.KeepsFrom = true
		case machine.ToArg:
			job.KeepsTo = true
		case machine.EventArg:
			job.KeepsEvent = true
		case machine.PayloadArg:
			params = append(params, paramKey{arg.Name, call.Hook.Params[i].Type})
		}
	}
	if params == nil {
		return
	}
	for _, param := range params {
		for _, c := range calls.fieldsOf(param) {
			if !slices.Contains(job.Fields, c.Field) {
				job.Fields = append(job.Fields, c.Field)
			}
		}
	}
	for _, e := range calls.m.Events {
		if !slices.ContainsFunc(params, func(p paramKey) bool { return !p.isIn(e) }) {
			job.Suppliers = append(job.Suppliers, calls.names.Kind(e))
		}
	}
}

// JobsKeepFrom reports whether any job asks for `from`.
func (p *Machine) JobsKeepFrom() bool {
	return slices.ContainsFunc(p.Chart.Jobs, func(job Job) bool { return job.KeepsFrom })
}

// JobsKeepEvents reports whether any job asks for `event`, or for a parameter.
func (p *Machine) JobsKeepEvents() bool {
	return slices.ContainsFunc(p.Chart.Jobs, func(job Job) bool { return job.KeepsEvent || job.Fields != nil })
}
