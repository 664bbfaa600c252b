package gocode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// hookRuns numbers the runs of exit hooks, or of enter hooks, that arcs pass. A run is a case
// of a switch, which is quickest, or else a row of a table that names two shorter runs.
type hookRuns struct {
	names goname.Names
	exits bool

	bySpan  map[[2]*machine.State]*hookRun
	byCalls map[string]*hookRun
	byParts map[[2]*hookRun]*hookRun

	cases, pairs []jen.Code
	// repeats counts the cases that have the hooks of several states.
	repeats int
}

type hookRun struct {
	// calls is nil for a long run of several states, and parts for the hooks of one.
	calls  []string
	parts  [2]*hookRun
	number int
}

// Past these, spelling runs out would multiply the code by the depth of nesting.
const (
	longestRepeat = 8
	mostRepeats   = 256
)

func newHookRuns(names goname.Names, exits bool) *hookRuns {
	return &hookRuns{
		names: names, exits: exits,
		bySpan: map[[2]*machine.State]*hookRun{}, byCalls: map[string]*hookRun{}, byParts: map[[2]*hookRun]*hookRun{},
	}
}

// between returns the run from s up to, but without, within. It is nil if there is no hook.
func (r *hookRuns) between(s, within *machine.State) *hookRun {
	span := [2]*machine.State{s, within}
	if run, known := r.bySpan[span]; known || s == within {
		return run
	}
	if outer := r.between(s.Parent, within); r.exits {
		r.bySpan[span] = r.join(r.own(s.Exit), outer)
	} else {
		r.bySpan[span] = r.join(outer, r.own(s.Enter))
	}
	return r.bySpan[span]
}

func (r *hookRuns) own(uses []machine.HookUse) *hookRun {
	var calls []string
	for _, use := range uses {
		calls = append(calls, "m.hooks."+r.names.Hook(use.Hook)+"(ctx)")
	}
	text := strings.Join(calls, "")
	if calls != nil && r.byCalls[text] == nil {
		r.byCalls[text] = &hookRun{calls: calls}
	}
	return r.byCalls[text]
}

func (r *hookRuns) join(first, second *hookRun) *hookRun {
	parts := [2]*hookRun{first, second}
	if first == nil || second == nil {
		return cmp.Or(first, second)
	} else if r.byParts[parts] == nil {
		r.byParts[parts] = &hookRun{parts: parts}
		if first.calls != nil && second.calls != nil && len(first.calls)+len(second.calls) <= longestRepeat {
			r.byParts[parts].calls = slices.Concat(first.calls, second.calls)
		}
	}
	return r.byParts[parts]
}

// number returns 0 for nil. A run gets its case or row when it is first asked for.
func (r *hookRuns) number(run *hookRun) int {
	switch {
	case run == nil:
		return 0
	case run.number > 0:
	case run.parts[0] == nil || run.calls != nil && r.repeats < mostRepeats:
		if run.number = r.count() + 1; run.parts[0] != nil {
			r.repeats++
		}
		r.cases = append(r.cases, jen.Case(jen.Lit(run.number)).Block(jen.Id(strings.Join(run.calls, "\n"))))
	default:
		first, second := r.number(run.parts[0]), r.number(run.parts[1])
		run.number = r.count() + 1
		r.pairs = append(r.pairs, jen.Id(fmt.Sprintf("%d: {%d, %d}", run.number, first, second)))
	}
	return run.number
}

func (r *hookRuns) count() int { return len(r.cases) + len(r.pairs) }

// code returns the switch on run, and the table of pairs if there is one.
func (r *hookRuns) code() (body, pairs jen.Code) {
	if r.pairs == nil {
		return switchOn(jen.Id("run"), r.cases), jen.Null()
	}
	table, call := r.names.Fixed("enterPairs"), "m.enter(ctx, %s)"
	if r.exits {
		table, call = r.names.Fixed("exitPairs"), "m.exit(ctx, %s, m.state)"
	}
	both := jen.Default().Block(jen.Id(fmt.Sprintf(call, table+"[run][0]")), jen.Id(fmt.Sprintf(call, table+"[run][1]")))
	return switchOn(jen.Id("run"), append(r.cases, both)),
		join(comment(table+" has the runs that are made of two others."), jen.Var().Id(table).Op("= [...][2]").Add(uintFor(r.count()), rows(r.pairs)))
}
