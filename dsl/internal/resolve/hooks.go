package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// hookTable holds the hooks. A hook has no declaration: its first use sets its signature.
type hookTable struct {
	report *reporter
	m      *machine.Machine
	states *stateTable
	byName map[string]*knownHook
}

// signature is how one statement uses a hook.
type signature struct {
	kind     machine.HookKind
	params   []machine.Param
	outcomes []machine.Decl
	results  []machine.Param
	// event supplies the params. It is nil if none of them comes from a payload.
	event *machine.Event
	// hasErrors is set when a reported mistake hides the true signature.
	hasErrors bool
}

// knownHook is a hook with what is needed to compare a later use with its first.
type knownHook struct {
	*machine.Hook
	first        signature
	outcomeIndex map[string]int
	// hasConflict is set by the first use that differs. If the first use was the
	// wrong one, all the others differ, and one finding is enough.
	hasConflict bool
}

// use declares a hook at its first use, and checks each later use against that one.
func (t *hookTable) use(name syntax.Name, sig signature) *knownHook {
	known := t.byName[name.Text]
	if known == nil {
		return t.declare(name, sig)
	}
	here, there, fix := known.difference(sig)
	if here == "" || known.hasConflict {
		return known
	}
	known.hasConflict = true
	d := t.report.Add(diag.HookSignature, name.Span, "hook %s %s here, but %s", name.Text, here, there).Suggest("%s", fix)
	if name.Span != known.Span {
		d.See(known.Span, "first used here")
		d.Message += fmt.Sprintf(" on line %d", known.Span.Start.Line)
	}
	return known
}

func (t *hookTable) declare(name syntax.Name, sig signature) *knownHook {
	known := &knownHook{
		Hook:         &machine.Hook{Decl: t.report.declare(name, ""), Kind: sig.kind, Params: sig.params, Outcomes: sig.outcomes, Results: sig.results},
		first:        sig,
		outcomeIndex: map[string]int{},
	}
	for i, outcome := range sig.outcomes {
		known.outcomeIndex[outcome.Name] = i
		// The name of a state has been checked where the state is declared.
		if !t.states.has(outcome.Name) {
			t.report.declare(syntax.Name{Span: outcome.Span, Text: outcome.Name}, "")
		}
	}
	t.byName[name.Text] = known
	t.m.Hooks = append(t.m.Hooks, known.Hook)
	return known
}

var hookRoles = map[machine.HookKind]string{
	machine.ArcHook:      "can refuse a step",
	machine.ChoiceHook:   "chooses an outcome",
	machine.StateHook:    "is an enter or exit hook",
	machine.DurationHook: "gives a duration",
	machine.GuardHook:    "is a guard",
	machine.JobHook:      "is a job",
}

// callPrefixes has the keyword before a hook, for the kinds that have a usual one.
var callPrefixes = map[machine.HookKind]string{machine.ArcHook: "do ", machine.ChoiceHook: "do ", machine.GuardHook: "if ", machine.JobHook: "run "}

// difference says how sig differs from the hook's first use. here is "" if it does not.
func (h *knownHook) difference(sig signature) (here, there, fix string) {
	unknownOutcome := func(o machine.Decl) bool {
		_, ok := h.outcomeIndex[o.Name]
		return !ok
	}
	switch {
	case sig.kind != h.Kind:
		return hookRoles[sig.kind], hookRoles[h.Kind], "a hook is one Go method with one signature: use two hooks"
	case !slices.EqualFunc(sig.params, h.Params, sameType):
		return sig.payload(), h.first.payload(),
			fmt.Sprintf("pass the same types from each event, as in `%s(name)` or `%[1]s()`, or use two hooks", callPrefixes[h.Kind]+h.Name)
	case !slices.EqualFunc(sig.results, h.Results, sameType):
		return "returns " + typeList(sig.results), "returns " + typeList(h.Results), "fire events with the same types, or use two hooks"
	case len(sig.outcomes) != len(h.Outcomes) || slices.ContainsFunc(sig.outcomes, unknownOutcome):
		return sig.choices(), h.first.choices(),
			"map the same outcomes on every arc, in a block `{ name -> State }` where targets differ, or use two hooks"
	}
	return "", "", ""
}

func sameType(a, b machine.Param) bool { return a.Type == b.Type }

func (sig signature) payload() string {
	if sig.event == nil {
		return "gets " + typeList(sig.params)
	}
	return "gets " + typeList(sig.params) + " from " + sig.event.Name
}

func typeList(params []machine.Param) string {
	types := make([]string, len(params))
	for i, p := range params {
		types[i] = p.Type.String()
	}
	return "(" + strings.Join(types, ", ") + ")"
}

func (sig signature) choices() string {
	return "returns " + diag.Join(machine.Names(sig.outcomes), "or")
}

// inOrder rearranges one arc's targets to the order of the hook's outcomes.
func (h *knownHook) inOrder(outcomes []machine.Decl, targets []machine.Target) []machine.Target {
	ordered := make([]machine.Target, len(targets))
	for i, outcome := range outcomes {
		ordered[h.outcomeIndex[outcome.Name]] = targets[i]
	}
	return ordered
}
