package plan

import (
	"slices"
	"strconv"
	"time"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Timeouts lists a machine's time-outs. Each links to the one that starts just before it, so
// the time-outs of a state form a chain, and a parent's are listed once for all its leaves.
type Timeouts struct {
	List []Timeout
	// Type is an integer type that holds every number.
	Type string
	// Chains has the leaves in which any time-out runs.
	Chains []Chain
}

// Timeout is one after statement.
type Timeout struct {
	// Number counts from 1. Outer is the number of the time-out that starts just before, or 0.
	Number, Outer int
	// Name identifies the time-out to the runtime, which may store it.
	Name string
	// Kind is the event to fire.
	Kind string
	// The length is Count times Unit, such as time.Minute, unless Hook names a duration hook.
	Count int64
	Unit  string
	Hook  string
	// Args has what the hook asks for, as fields of the variable step.
	Args []string
}

// Chain gives the last time-out that starts in a leaf.
type Chain struct {
	State     string
	Innermost int
}

// timeoutNumbers is Timeouts together with what the table needs to know of them.
type timeoutNumbers struct {
	plan Timeouts
	// innermost has the number of the last time-out that starts in each state, or 0.
	innermost map[*machine.State]int
}

func numberTimeouts(m *machine.Machine, n *namer) *timeoutNumbers {
	t := &timeoutNumbers{innermost: map[*machine.State]int{}}
	names := uniqueNames{}
	for _, s := range m.Scopes() {
		if !s.Final {
			t.innermost[s] = t.innermost[s.Parent]
		}
		for _, declared := range s.Timeouts {
			timeout := Timeout{
				Number: len(t.plan.List) + 1,
				Outer:  t.innermost[s],
				Name:   names.claim(s.As + "/" + declared.Event.As),
				Kind:   n.Kind(declared.Event),
			}
			if declared.Hook != nil {
				timeout.Hook = n.Hook(declared.Hook)
				for _, arg := range declared.Args {
					timeout.Args = append(timeout.Args, "step."+goname.Camel(arg.Name))
				}
			} else {
				unit := largestUnit(declared.Duration)
				timeout.Count = int64(declared.Duration / unit.length)
				timeout.Unit = n.imported("time", unit.name)
			}
			t.innermost[s] = timeout.Number
			t.plan.List = append(t.plan.List, timeout)
		}
	}
	for _, leaf := range m.Leaves {
		if last := t.innermost[leaf]; last > 0 {
			t.plan.Chains = append(t.plan.Chains, Chain{n.State(leaf), last})
		}
	}
	// Target.Timers can be one more than the highest number.
	t.plan.Type = uintFor(len(t.plan.List) + 1)
	return t
}

// change returns Target.Timers for an arc.
func (t *timeoutNumbers) change(arc machine.Arc) int {
	kept, changes := arc.Timeouts()
	switch {
	case !changes:
		return 0
	case kept == 0:
		return 1
	}
	return t.innermost[arc.Within] + 1
}

// uniqueNames holds the names that are taken, each with the last number that was put after it.
type uniqueNames map[string]int

// claim returns base, or if that is taken, base#2, base#3 and so on.
func (u uniqueNames) claim(base string) string {
	name := base
	for u[name] > 0 {
		u[base]++
		name = base + "#" + strconv.Itoa(u[base])
	}
	u[name] = 1
	return name
}

type timeUnit struct {
	length time.Duration
	name   string
}

// largestUnit returns the largest constant of package time that divides d.
func largestUnit(d time.Duration) timeUnit {
	for _, unit := range []timeUnit{
		{time.Hour, "Hour"},
		{time.Minute, "Minute"},
		{time.Second, "Second"},
		{time.Millisecond, "Millisecond"},
		{time.Microsecond, "Microsecond"},
	} {
		if d%unit.length == 0 {
			return unit
		}
	}
	return timeUnit{time.Nanosecond, "Nanosecond"}
}

// defersTimeouts reports whether any rule defers an event that a time-out fires.
func defersTimeouts(m *machine.Machine) bool {
	fired := map[*machine.Event]bool{}
	for _, s := range m.Scopes() {
		for _, t := range s.Timeouts {
			fired[t.Event] = true
		}
	}
	return slices.ContainsFunc(m.Rules(), func(rule *machine.Rule) bool {
		return rule.Kind == machine.Defer && slices.ContainsFunc(rule.Events, func(e *machine.Event) bool { return fired[e] })
	})
}
