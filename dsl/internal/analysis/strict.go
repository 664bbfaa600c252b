package analysis

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// forbiddenOtherwise reports each `otherwise`, with the rule that would replace it.
func forbiddenOtherwise(p *pass) {
	for _, leaf := range p.m.Leaves {
		i := slices.IndexFunc(leaf.OwnRules, func(rule *machine.Rule) bool { return rule.Otherwise })
		if i < 0 {
			continue
		}
		otherwise := leaf.OwnRules[i]
		var names []string
		for _, e := range p.m.Events {
			if leaf.Rules[e.Index] == otherwise {
				names = append(names, e.Name)
			}
		}
		d := p.found.Add(diag.StrictOtherwise, otherwise.Span, "--strict forbids `otherwise`, which would decide new events unseen")
		if len(names) == 0 {
			d.Suggest("remove it, and name any events that it decides")
		} else {
			d.Suggest("write `%s %s`", otherwise.Kind, strings.Join(names, ", "))
		}
	}
}
