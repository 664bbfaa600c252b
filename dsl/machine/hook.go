package machine

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// HookKind says how a hook is called.
type HookKind uint8

const (
	// ArcHook may fail, which refuses the step. It runs on a single arc, or after `before`.
	ArcHook HookKind = iota
	// ChoiceHook is an ArcHook that also returns an outcome.
	ChoiceHook
	// StateHook runs on entering or leaving a state.
	StateHook
	// DurationHook says how long a time-out is.
	DurationHook
	// GuardHook says whether a rule applies.
	GuardHook
	// JobHook does a state's job, off the machine's goroutine.
	JobHook
)

// Hook is a method that the user writes. Its Span is its first use.
type Hook struct {
	Decl
	Kind     HookKind
	Params   []Param
	Outcomes []Decl
	// Results are the values that a JobHook returns. The last is an error.
	Results []Param
}

// ArgKind says where an argument of a hook comes from.
type ArgKind uint8

// The kinds of argument.
const (
	// PayloadArg is the event's parameter of the same name.
	PayloadArg ArgKind = iota
	// FromArg is the state before the step, and ToArg the state after it.
	FromArg
	ToArg
	// EventArg is the whole event.
	EventArg
)

// Arg is one name in the parentheses after a hook.
type Arg struct {
	Name string
	Kind ArgKind
}

// Call is a hook with the arguments that one statement gives it.
type Call struct {
	Hook *Hook
	// Args is nil if the statement has no parentheses. An arc's hook or a guard then gets the
	// whole payload, and any other hook gets nothing.
	Args []Arg
}

// String spells the call as the language does.
func (c Call) String() string {
	if c.Args == nil {
		return c.Hook.Name
	}
	names := make([]string, len(c.Args))
	for i, arg := range c.Args {
		names[i] = arg.Name
	}
	return c.Hook.Name + "(" + strings.Join(names, ", ") + ")"
}

// Brief spells the call for a picture or a table. It leaves out arguments that only select from the payload.
func (c Call) Brief() string {
	if slices.ContainsFunc(c.Args, func(arg Arg) bool { return arg.Kind != PayloadArg }) {
		return c.String()
	}
	return c.Hook.Name
}

// Passed returns the indexes of the event's parameters that an arc's hook or a guard takes.
// An argument that is no parameter gives -1.
func (c Call) Passed(e *Event) []int {
	var indexes []int
	if c.Args == nil {
		for i := range e.Params {
			indexes = append(indexes, i)
		}
	}
	for _, arg := range c.Args {
		if arg.Kind == PayloadArg {
			indexes = append(indexes, e.ParamIndex(arg.Name))
		} else {
			indexes = append(indexes, -1)
		}
	}
	return indexes
}

// HookUse is one enter, exit or before statement.
type HookUse struct {
	Call
	Span diag.Span
	Doc  string
}

// HookList is a state's hook statements that start with one keyword.
type HookList struct {
	Keyword string
	Uses    []*HookUse
}

// HookLists returns a state's own enter, exit and before hooks, in the order in which people are shown them.
func (s *State) HookLists() []HookList {
	return []HookList{{"before each", s.BeforeEach}, {"before enter", s.BeforeEnter}, {"enter", s.Enter}, {"before exit", s.BeforeExit}, {"exit", s.Exit}}
}

// Job is one run statement.
type Job struct {
	HookUse
	// Event carries the hook's results.
	Event *Event
}

// String spells the job as the language does.
func (j *Job) String() string { return "run " + j.Call.String() + " fire " + j.Event.Name }

// JobNames returns the names by which a snapshot can refer to each job. The first is the one that is written: the
// stored names of its state and its event, as in "Dialing/Dialed", with #2, #3 and so on if that is taken.
// The others are made from earlier stored names in the same way.
func (m *Machine) JobNames() map[*Job][]string {
	names := map[*Job][]string{}
	taken := map[string]bool{}
	suffixes := map[*Job]string{}
	add := func(job *Job, name string) {
		if !taken[name] {
			taken[name] = true
			names[job] = append(names[job], name)
		}
	}
	for _, s := range m.Scopes() {
		for _, job := range s.Jobs {
			base := s.As + "/" + job.Event.As
			for n := 2; taken[base+suffixes[job]]; n++ {
				suffixes[job] = "#" + strconv.Itoa(n)
			}
			add(job, base+suffixes[job])
		}
	}
	for _, s := range m.Scopes() {
		for _, job := range s.Jobs {
			for _, state := range s.All() {
				for _, event := range job.Event.All() {
					add(job, state+"/"+event+suffixes[job])
				}
			}
		}
	}
	return names
}

// Day is the length of the unit d.
const Day = 24 * time.Hour

// Timeout is one after statement. It has a Duration or a Hook.
type Timeout struct {
	Span     diag.Span
	Doc      string
	Duration time.Duration
	Call
	Event *Event
}

// String spells the time-out as the language does.
func (t *Timeout) String() string {
	if t.Hook != nil {
		return "after " + t.Call.String() + " fire " + t.Event.Name
	}
	return "after " + spellDuration(t.Duration) + " fire " + t.Event.Name
}

func spellDuration(d time.Duration) string {
	if d > Day && d%Day == 0 {
		return strconv.FormatInt(int64(d/Day), 10) + "d"
	}
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
