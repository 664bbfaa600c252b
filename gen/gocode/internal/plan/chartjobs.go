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

	// A machine keeps only as much of the entering step as the hook asks for.
	KeepsFrom, KeepsTo, KeepsEvent bool
	Params                         []JobParam
}

// JobParam is a parameter of the entering event that a job asks for. The machine keeps it in a field of an Event that has no kind.
type JobParam struct {
	// Key is its name in the .fsm file, and Value an expression that reads it from ev.
	Key, Value string
	Field      string
	FieldIndex int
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
			job.keepArgs(declared.Call, calls.payload)
			all = append(all, job)
		}
	}
	return all
}

// keepArgs works out what the machine must keep in order to make the call later, and makes the call read from there.
func (job *Job) keepArgs(call machine.Call, payload *payloadLayout) {
	indexes := payload.place(payloadOf(call.Hook))
	for i, arg := range call.Args {
		kept := arg.Name
		switch arg.Kind {
		case machine.FromArg:
			job.KeepsFrom = true
		case machine.ToArg:
			job.KeepsTo = true
		case machine.EventArg:
			job.KeepsEvent = true
		case machine.PayloadArg:
			index := indexes[len(job.Params)]
			job.Params = append(job.Params, JobParam{arg.Name, job.Call.Args[i], payload.fields[index].name, index})
			kept = "args." + payload.fields[index].name
		}
		job.Call.Args[i] = "run." + kept
	}
}

// JobsKeepFrom reports whether any job asks for `from`.
func (p *Machine) JobsKeepFrom() bool {
	return slices.ContainsFunc(p.Chart.Jobs, func(job Job) bool { return job.KeepsFrom })
}

// JobsKeepEvents reports whether any job asks for `event`, or for a parameter.
func (p *Machine) JobsKeepEvents() bool {
	return slices.ContainsFunc(p.Chart.Jobs, func(job Job) bool { return job.KeepsEvent || job.Params != nil })
}

// JobsKeepParams reports whether any job asks for a parameter.
func (p *Machine) JobsKeepParams() bool {
	return slices.ContainsFunc(p.Chart.Jobs, func(job Job) bool { return job.Params != nil })
}
