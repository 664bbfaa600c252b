package machine

import (
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// RuleKind says what a rule does with its events.
type RuleKind uint8

// The kinds of rule.
const (
	// Reject refuses the event with an error.
	Reject RuleKind = iota
	// Ignore accepts the event and does nothing.
	Ignore
	// Single has one target, and may run a hook.
	Single
	// Multiple runs a hook whose outcome chooses the target.
	Multiple
)

func (k RuleKind) String() string { return [...]string{"reject", "ignore", "single", "multi"}[k] }

// Rule is one on, ignore, reject or otherwise statement.
type Rule struct {
	Kind RuleKind
	Span diag.Span
	Doc  string
	// Holder is the state that the statement stands in.
	Holder *State
	// Events are those that the statement names, with groups expanded. An Otherwise rule has none.
	// [Machine.Decisions] says which of them it decides in a given leaf.
	Events []*Event
	// Otherwise is set for the rule that takes the events that no other rule decides.
	Otherwise bool
	// Hook is nil if the rule runs none.
	Hook *Hook
	// Args names the parameters passed to Hook. Nil passes all.
	Args []string
	// Targets has one entry for a Single rule, and one for each outcome of a Multiple, in the hook's order.
	Targets []Target
}

// TargetKind tells a named state from the keywords that can stand for one.
type TargetKind uint8

// The kinds of target.
const (
	// ToState leads to Target.State.
	ToState TargetKind = iota
	// Stay keeps the leaf, and runs no enter or exit hook.
	Stay
	// Reenter leaves the state that holds the rule, and enters it again.
	Reenter
	// Refuse is the outcome `reject`.
	Refuse
)

// Target is where a rule leads, as written.
type Target struct {
	Kind  TargetKind
	State *State
}

// Passed returns the indexes of the event's parameters that the rule's hook takes.
// A name that the event lacks gives -1.
func (r *Rule) Passed(e *Event) []int {
	var indexes []int
	if r.Args == nil {
		for i := range e.Params {
			indexes = append(indexes, i)
		}
	}
	for _, arg := range r.Args {
		indexes = append(indexes, slices.IndexFunc(e.Params, func(p Param) bool { return p.Name == arg }))
	}
	return indexes
}

// Arc is one way that a rule can go from one leaf.
type Arc struct {
	// Outcome is empty for a single arc.
	Outcome string
	// To is a leaf, or nil when the outcome refuses the event.
	From, To *State
	// Within is the innermost state that the arc does not leave: From itself
	// when the leaf is kept, and nil when even the root is entered again.
	Within *State
}

// Arcs returns where the rule leads from a leaf. It is empty for Ignore and Reject.
func (r *Rule) Arcs(from *State) []Arc {
	arcs := make([]Arc, len(r.Targets))
	for i, target := range r.Targets {
		arc := Arc{From: from, To: from, Within: from}
		switch target.Kind {
		case ToState:
			arc.To = target.State.initialLeaf()
			arc.Within = commonAncestor(from, arc.To)
		case Reenter:
			arc.To = r.Holder.initialLeaf()
			arc.Within = r.Holder.Parent
		case Refuse:
			arc.To = nil
		case Stay:
		}
		if r.Kind == Multiple {
			arc.Outcome = r.Hook.Outcomes[i].Name
		}
		arcs[i] = arc
	}
	return arcs
}

// Keeps reports whether the arc leaves no state.
func (a Arc) Keeps() bool { return a.Within == a.From }

// Reenters reports whether the arc leaves its leaf only to come back to it.
func (a Arc) Reenters() bool { return a.To == a.From && !a.Keeps() }

// Timeouts returns how many of From's RunningTimeouts run on, and whether the arc stops or starts any other.
func (a Arc) Timeouts() (kept int, changes bool) {
	if a.Keeps() {
		return a.From.countTimeouts(), false
	}
	if !a.From.Final && !a.To.Final {
		kept = a.Within.countTimeouts()
	}
	return kept, a.From.countTimeouts() > kept || a.To.countTimeouts() > kept
}

// TargetName spells the arc's end for people: a leaf, stay, reenter or reject.
func (a Arc) TargetName() string {
	switch {
	case a.To == nil:
		return "reject"
	case a.Keeps():
		return "stay"
	case a.Reenters():
		return "reenter"
	}
	return a.To.Name
}

// Ends spells the rule's arcs from a leaf as the language does: `-> A` or `{ x -> A; y -> stay }`.
func (r *Rule) Ends(from *State) string {
	arcs := r.Arcs(from)
	return r.spell(func(i int) string { return arcs[i].TargetName() })
}

// Written is Ends with the targets as the rule names them, whatever the leaf.
func (r *Rule) Written() string {
	return r.spell(func(i int) string {
		target := r.Targets[i]
		if target.Kind != ToState {
			return [...]string{Stay: "stay", Reenter: "reenter", Refuse: "reject"}[target.Kind]
		}
		return target.State.Name
	})
}

func (r *Rule) spell(target func(i int) string) string {
	if r.Kind != Multiple {
		return "-> " + target(0)
	}
	ends := make([]string, len(r.Targets))
	for i := range ends {
		ends[i] = r.Hook.Outcomes[i].Name + " -> " + target(i)
	}
	return "{ " + strings.Join(ends, "; ") + " }"
}

func commonAncestor(a, b *State) *State {
	for a != b {
		if a.Depth < b.Depth {
			a, b = b, a
		}
		a = a.Parent
	}
	return a
}

// String spells the time-out as the language does.
func (t *Timeout) String() string {
	if t.Hook != nil {
		return "after " + t.Hook.Name + " fire " + t.Event.Name
	}
	text := t.Duration.String()
	if t.Duration%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if t.Duration%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return "after " + text + " fire " + t.Event.Name
}

// Decision is a rule and the events that it decides in one leaf.
type Decision struct {
	Rule   *Rule
	Events []*Event
}

// Decisions groups a leaf's row of the table by rule.
func (m *Machine) Decisions(leaf *State) []Decision {
	var decisions []Decision
	seen := map[*Rule]int{}
	for _, e := range m.Events {
		rule := leaf.Rules[e.Index]
		i, ok := seen[rule]
		if !ok {
			i = len(decisions)
			seen[rule] = i
			decisions = append(decisions, Decision{Rule: rule})
		}
		decisions[i].Events = append(decisions[i].Events, e)
	}
	return decisions
}
