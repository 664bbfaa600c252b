package table

import (
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// row is one rule that a source tries.
type row struct {
	source *machine.State
	// event is nil for an always rule.
	event *machine.Event
	// rule is nil where a source in a machine with regions leaves the event to other sources.
	rule *machine.Rule
}

// rowsOf returns a source's part of the table.
func rowsOf(m *machine.Machine, source *machine.State) []row {
	rows := make([]row, 0, len(m.Events))
	for _, e := range m.Events {
		for _, rule := range source.Chain(e) {
			rows = append(rows, row{source: source, event: e, rule: rule})
		}
		if source.Rules[e.Index] == nil {
			rows = append(rows, row{source: source, event: e})
		}
	}
	for _, rule := range source.Always {
		rows = append(rows, row{source: source, rule: rule})
	}
	return rows
}

// trigger names the row's event. An event may be called always, so that word has parentheses.
func (r row) trigger() string {
	if r.event == nil {
		return machine.AlwaysLabel
	}
	return r.event.Name
}

// decision describes the rule as it applies in the source, in the words of the .fsm language.
func (r row) decision() string {
	rule := r.rule
	if rule == nil {
		return "no rule"
	}
	var words []string
	if rule.Targets == nil {
		words = append(words, rule.Kind.String())
	}
	if rule.If != nil {
		words = append(words, "if", rule.If.String())
	}
	if rule.Reason != "" {
		words = append(words, strconv.Quote(rule.Reason))
	}
	if rule.Hook != nil {
		words = append(words, "do", rule.Brief())
	}
	if rule.Targets != nil {
		words = append(words, rule.Ends(r.source))
	}
	return strings.Join(words, " ")
}

// origins says where rows come from.
type origins struct {
	// named caches, for each region, the events that a rule inside it names.
	named map[*machine.State]map[*machine.Event]bool
}

func newOrigins() origins { return origins{named: map[*machine.State]map[*machine.Event]bool{}} }

// of says where a row's rule comes from, or why there is none. It returns "" if the source itself holds the rule.
func (o origins) of(r row) string {
	switch {
	case r.rule == nil:
		return o.whyNoRule(r)
	case r.rule.Otherwise:
		return "otherwise"
	case r.rule.Holder != r.source:
		return "from " + r.rule.Holder.Name
	}
	return ""
}

func (o origins) whyNoRule(r row) string {
	region := r.source.Region()
	switch {
	case region.Parent == nil:
		return "left to its regions"
	case !o.namedIn(region)[r.event]:
		return "region " + region.Name + " takes no part"
	case r.source.Parallel:
		return "left to its regions or an outer state"
	}
	return "left to an outer state"
}

func (o origins) namedIn(region *machine.State) map[*machine.Event]bool {
	if named, ok := o.named[region]; ok {
		return named
	}
	named := map[*machine.Event]bool{}
	for _, s := range region.Subtree() {
		for _, rule := range s.OwnRules {
			for _, e := range rule.Events {
				named[e] = true
			}
		}
	}
	o.named[region] = named
	return named
}
