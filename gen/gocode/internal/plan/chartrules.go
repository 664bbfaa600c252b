package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// Rules is a statechart's transition table, and the lists that its cells refer to.
type Rules struct {
	// Rows has the sources that have any rule.
	Rows []RuleRow
	// List has the rules, which are numbered from 1. Equal ones are listed once. Type can number them.
	List []Rule
	Type string
	// Several is the rule of a step that takes more than one arc, and Starting is the rule that
	// enters the initial states. Either is 0 if the machine has no need of it.
	Several, Starting int

	// Guards, Hooks and Texts are numbered from 1. IndexType can number each of them.
	Guards []Guard
	Hooks  []ArcHook
	// Texts has the reasons of rejects, and the names of outcomes.
	Texts     []string
	IndexType string

	// Asked lists, for each event of a machine with regions, those that have a rule for it. MaxArcs is how many arcs a step can take.
	Asked   []Asked
	MaxArcs int
	// WeakRejects is set if a region has an `otherwise reject`, which an outer rule can override.
	WeakRejects bool
}

// RuleRow has one source's cells.
type RuleRow struct {
	// Key is a State constant, or a number in a machine with regions. Name is the source's name in the .fsm file.
	Key, Name string
	Cells     []RuleCell
}

// RuleCell has the first rule to try for one event. Kind is "0" for the always rules.
type RuleCell struct {
	Kind string
	Rule int
}

// Rule is one entry of Rules.List. Fields that are zero are left out of the generated code.
type Rule struct {
	ruleFields
	Comment string
}

// ruleFields is all that tells rules apart.
type ruleFields struct {
	Action string
	// Guard is the number of the rule's conditions, and Next is the rule to try if they do not hold.
	Guard, Next int
	Hook        int
	// An arc with outcomes is followed by a rule for each. Outcomes counts them, and Branches is the number of the first.
	Outcomes, Branches int
	Text               int
	// Within is a node, or "" for an arc that leaves no state. For an arc with outcomes it is the outermost of theirs.
	Within string
	// Reset has the bits that the arc replaces, in a machine with regions.
	Reset string
	Destination
	Work
}

// Guard is the conditions of a rule, for one event.
type Guard struct {
	// Text spells them as the language does.
	Text       string
	Conditions []Condition
}

// Condition is one test. Holds and Fails are expressions for either answer. If it has the Call of a guard, they use the variable holds.
type Condition struct {
	Call         *HookCall
	Holds, Fails string
}

// ArcHook is the call of an arc's hook, for one event.
type ArcHook struct {
	HookCall
	HasOutcomes bool
}

// Asked has the numbers of the regions that have rules for an event, innermost first. Kind is "0" for the always rules.
type Asked struct {
	Kind    string
	Regions []int
}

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

// describe returns what a rule does once its conditions hold.
func (b *ruleBuilder) describe(rule *machine.Rule, source *machine.State, e *machine.Event) ruleFields {
	switch rule.Kind {
	case machine.Ignore:
		return ruleFields{Action: b.ignore, Destination: b.unchanged(source)}
	case machine.Defer:
		return ruleFields{Action: b.names.fixed("fsmDefer")}
	case machine.Reject:
		if isWeak(rule, source) {
			b.plan.WeakRejects = true
			return ruleFields{Action: b.names.fixed("fsmRejectOtherwise"), Text: b.text(rule.Reason)}
		}
		return ruleFields{Action: b.names.fixed("fsmReject"), Text: b.text(rule.Reason)}
	case machine.Multiple:
		return b.describeChoice(rule, source, e)
	default:
		fields := b.describeArc(rule.Arcs(source)[0], &rule.Targets[0])
		if rule.Hook != nil {
			fields.Action = b.cross
			fields.Hook = b.hook(ArcHook{HookCall: b.calls.ofRule(rule.Call, e)})
		}
		return fields
	}
}

// describeArc describes a single arc or one outcome, without its hook.
func (b *ruleBuilder) describeArc(arc machine.Arc, target *machine.Target) ruleFields {
	if arc.To == nil {
		return ruleFields{Action: b.names.fixed("fsmReject")}
	}
	c := b.crossings.of(arc, target)
	fields := ruleFields{Action: b.cross, Destination: b.unchanged(arc.From), Work: c.work()}
	if c.isEmpty() {
		fields.Action = b.move
	}
	if !arc.Keeps() {
		fields.Destination = c.entering.destination
		fields.Within = b.tree.node(arc.Within)
		fields.Reset = b.tree.span(arc.Within)
	}
	return fields
}

// unchanged is the destination of a rule that keeps the state. With regions, such a rule changes no bits.
func (b *ruleBuilder) unchanged(source *machine.State) Destination {
	if b.tree.hasRegions {
		return Destination{}
	}
	return Destination{Bits: b.tree.active(source).First}
}

func (b *ruleBuilder) describeChoice(rule *machine.Rule, source *machine.State, e *machine.Event) ruleFields {
	arcs := rule.Arcs(source)
	fields := ruleFields{
		Action:   b.names.fixed("fsmChoose"),
		Hook:     b.hook(ArcHook{b.calls.ofRule(rule.Call, e), true}),
		Outcomes: len(arcs),
	}
	branches := make([]ruleFields, len(arcs))
	outermost := source
	for i, arc := range arcs {
		branches[i] = b.describeArc(arc, &rule.Targets[i])
		branches[i].Text = b.text(arc.Outcome)
		if !arc.Keeps() && outermost != nil && (arc.Within == nil || arc.Within.Contains(outermost)) {
			outermost = arc.Within
			fields.Within = b.tree.node(outermost)
		}
	}
	key := fmt.Sprint(branches)
	if b.choices[key] == 0 {
		b.choices[key] = len(b.plan.List) + 1
		for i, arc := range arcs {
			b.append(Rule{branches[i], arc.Outcome + " -> " + arc.TargetName()})
		}
	}
	fields.Branches = b.choices[key]
	return fields
}

// ruleComment spells a rule without its events, since equal rules of many events share an entry.
func ruleComment(rule *machine.Rule, source *machine.State) string {
	var words []string
	if rule.Targets == nil {
		words = append(words, rule.Kind.String())
	}
	if rule.If != nil {
		words = append(words, "if", rule.If.String())
	}
	if rule.Hook != nil {
		words = append(words, "do", fmt.Sprint(rule.Call))
	}
	if rule.Kind == machine.Single {
		words = append(words, rule.Ends(source))
	}
	return strings.Join(words, " ")
}

func (b *ruleBuilder) guard(conditions machine.Conditions, e *machine.Event) int {
	if conditions == nil {
		return 0
	}
	guard := Guard{Text: conditions.String()}
	key := guard.Text
	for _, c := range conditions {
		condition := Condition{Holds: "holds", Fails: "!holds"}
		if c.In == nil {
			condition.Call = new(b.calls.ofRule(c.Call, e))
			key += condition.Call.key()
		} else {
			condition = Condition{Holds: b.tree.isIn("from", c.In), Fails: b.tree.isOut("from", c.In)}
		}
		if c.Not {
			condition.Holds, condition.Fails = condition.Fails, condition.Holds
		}
		guard.Conditions = append(guard.Conditions, condition)
	}
	return numberOf(b.guards, key, &b.plan.Guards, guard)
}

func (b *ruleBuilder) hook(h ArcHook) int { return numberOf(b.hooks, h.key(), &b.plan.Hooks, h) }

func (b *ruleBuilder) text(text string) int {
	if text == "" {
		return 0
	}
	return numberOf(b.texts, text, &b.plan.Texts, text)
}

// numberOf returns the number, from 1, of the item with a key. If the list has no such item, it adds this one.
func numberOf[T any](numbers map[string]int, key string, list *[]T, item T) int {
	if numbers[key] == 0 {
		*list = append(*list, item)
		numbers[key] = len(*list)
	}
	return numbers[key]
}

// CallsGuards reports whether any condition calls a hook.
func (r Rules) CallsGuards() bool {
	return slices.ContainsFunc(r.Guards, func(g Guard) bool { return callsGuard(g.Conditions) })
}

func callsGuard(conditions []Condition) bool {
	return slices.ContainsFunc(conditions, func(c Condition) bool { return c.Call != nil })
}

// Chooses reports whether any arc has outcomes.
func (r Rules) Chooses() bool {
	return slices.ContainsFunc(r.Hooks, func(h ArcHook) bool { return h.HasOutcomes })
}
