package gocode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// hookRuns numbers the runs of exit hooks, or of enter hooks, that arcs pass. Each
// is one case of a switch, which is much quicker than a walk over a table of states.
type hookRuns struct {
	names goname.Names
	exits bool
	// calls has the lines of the run from a state up to one that is not left, and numbers those of the cases.
	calls   map[[2]*machine.State][]string
	numbers map[string]int
	cases   []jen.Code
}

func newHookRuns(names goname.Names, exits bool) *hookRuns {
	return &hookRuns{names: names, exits: exits, calls: map[[2]*machine.State][]string{}, numbers: map[string]int{}}
}

// number returns 0 if no hook runs between s and within.
func (r *hookRuns) number(s, within *machine.State) int {
	body := strings.Join(r.lines(s, within), "\n")
	if body != "" && r.numbers[body] == 0 {
		r.numbers[body] = len(r.cases) + 1
		r.cases = append(r.cases, jen.Case(jen.Lit(r.numbers[body])).Block(jen.Id(body)))
	}
	return r.numbers[body]
}

// mostRepeated is how many calls of outer states a case spells out. Past that it calls their case, so that deep nesting does not multiply the code.
const mostRepeated = 4

func (r *hookRuns) lines(s, within *machine.State) []string {
	key := [2]*machine.State{s, within}
	if lines, known := r.calls[key]; known || s == within {
		return lines
	}
	uses, outer := s.Enter, r.lines(s.Parent, within)
	if r.exits {
		uses = s.Exit
	}
	var own []string
	for _, use := range uses {
		own = append(own, "m.hooks."+r.names.Hook(use.Hook)+"(ctx)")
	}
	if own != nil && len(outer) > mostRepeated {
		outer = []string{r.call(r.number(s.Parent, within))}
	}
	if r.calls[key] = slices.Concat(outer, own); r.exits {
		r.calls[key] = slices.Concat(own, outer)
	}
	return r.calls[key]
}

func (r *hookRuns) call(number int) string {
	if r.exits {
		return "m.exit(ctx, " + strconv.Itoa(number) + ", to)"
	}
	return "m.enter(ctx, " + strconv.Itoa(number) + ")"
}
