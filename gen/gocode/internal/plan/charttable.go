package plan

import (
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// column is one column of the table. The first has no event, and is for the always rules.
type column struct {
	event *machine.Event
	kind  string
	// asked has the regions that have a cell in the column, each after those inside it.
	asked []*layout.Region
}

// ruleBuilder fills a Rules.
type ruleBuilder struct {
	plan      Rules
	m         *machine.Machine
	names     *namer
	tree      *treeBuilder
	calls     *callBuilder
	crossings *crossingSet
	columns   []*column
	// These are the names of the commonest actions.
	ignore, move, cross string

	// These give the number of each item that is already listed.
	rules                         map[ruleFields]int
	guards, hooks, texts, choices map[string]int
}

func newRuleBuilder(m *machine.Machine, n *namer, tree *treeBuilder, calls *callBuilder, crossings *crossingSet) *ruleBuilder {
	return &ruleBuilder{
		m: m, names: n, tree: tree, calls: calls, crossings: crossings,
		ignore: n.fixed("fsmIgnore"), move: n.fixed("fsmMove"), cross: n.fixed("fsmCross"),
		rules:  map[ruleFields]int{},
		guards: map[string]int{}, hooks: map[string]int{}, texts: map[string]int{}, choices: map[string]int{},
	}
}

func (b *ruleBuilder) build() Rules {
	b.columns = []*column{{kind: "0"}}
	for _, e := range b.m.Events {
		b.columns = append(b.columns, &column{event: e, kind: b.names.Kind(e)})
	}
	for i, source := range b.tree.layout.Rows[1:] {
		b.addRow(i+1, source)
	}
	b.plan.MaxArcs = 1
	if b.tree.hasRegions {
		b.addAsked()
	}
	if hasStartWork(b.m) {
		b.addStarting()
	}
	b.plan.Type = uintFor(len(b.plan.List))
	b.plan.IndexType = uintFor(max(len(b.plan.Guards), len(b.plan.Hooks), len(b.plan.Texts)))
	return b.plan
}

func (b *ruleBuilder) addRow(number int, source *machine.State) {
	row := RuleRow{Key: strconv.Itoa(number), Name: source.Name}
	if !b.tree.hasRegions {
		row.Key = b.names.State(source)
	}
	region := b.tree.layout.RegionOf(source)
	for _, c := range b.columns {
		rule := b.addChain(source, c.event)
		if rule == 0 {
			continue
		}
		row.Cells = append(row.Cells, RuleCell{c.kind, rule})
		// The rows of one region are consecutive.
		if n := len(c.asked); n == 0 || c.asked[n-1] != region {
			c.asked = append(c.asked, region)
		}
	}
	if row.Cells != nil {
		b.plan.Rows = append(b.plan.Rows, row)
	}
}

func (b *ruleBuilder) addAsked() {
	for _, c := range b.columns {
		slices.SortFunc(c.asked, func(x, y *layout.Region) int { return x.Number - y.Number })
		asked := Asked{Kind: c.kind}
		for _, region := range c.asked {
			asked.Regions = append(asked.Regions, region.Number)
		}
		if asked.Regions != nil {
			b.plan.Asked = append(b.plan.Asked, asked)
		}
		b.plan.MaxArcs = max(b.plan.MaxArcs, len(c.asked))
	}
	b.plan.Several = b.append(Rule{ruleFields{Action: b.cross}, "several arcs at once"})
}

func (b *ruleBuilder) addStarting() {
	fields := ruleFields{
		Action:      b.cross,
		Within:      b.tree.node(nil),
		Reset:       b.tree.span(nil),
		Destination: Destination{Bits: b.tree.spellEntry(b.m.InitialEntry())},
		Work:        Work{Entering: true, Timing: true},
	}
	b.plan.Starting = b.append(Rule{fields, "the start"})
}

// addChain lists the rules of one pair, last first, and returns the number of the first.
func (b *ruleBuilder) addChain(source *machine.State, e *machine.Event) int {
	next := 0
	for _, rule := range slices.Backward(source.Chain(e)) {
		isPlainReject := rule.Kind == machine.Reject && rule.If == nil && rule.Reason == ""
		isWeakIgnore := rule.Kind == machine.Ignore && isWeak(rule, source)
		// A pair without a rule is rejected. With regions it is left to others, and ignored if they have none either.
		if isPlainReject && !b.tree.hasRegions || isWeakIgnore {
			continue
		}
		fields := b.describe(rule, source, e)
		fields.Guard = b.guard(rule.If, e)
		fields.Next = next
		if b.rules[fields] == 0 {
			b.rules[fields] = b.append(Rule{fields, ruleComment(rule, source)})
		}
		next = b.rules[fields]
	}
	return next
}

// isWeak reports whether a rule is the `otherwise` of a leaf in a region, which gives way to any outer rule.
func isWeak(rule *machine.Rule, source *machine.State) bool {
	return rule.Otherwise && source.Region().Parent != nil
}

// isPlain reports whether the rule with a number does no more than set the state, or ignore the event.
func (b *ruleBuilder) isPlain(number int) bool {
	if number == 0 {
		return false
	}
	rule := &b.plan.List[number-1]
	return rule.Guard == 0 && (rule.Action == b.move || rule.Action == b.ignore)
}

// mostlyPlain reports whether most of the cells that accept their event are plain.
func (b *ruleBuilder) mostlyPlain() bool {
	reject := b.names.fixed("fsmReject")
	var accepting, plain int
	for _, row := range b.plan.Rows {
		for _, cell := range row.Cells {
			if b.plan.List[cell.Rule-1].Action != reject {
				accepting++
			}
			if b.isPlain(cell.Rule) {
				plain++
			}
		}
	}
	return plain*3 > accepting*2
}

// append lists a rule, and returns its number.
func (b *ruleBuilder) append(rule Rule) int {
	b.plan.List = append(b.plan.List, rule)
	return len(b.plan.List)
}
