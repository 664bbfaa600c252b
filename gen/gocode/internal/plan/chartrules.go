package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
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

// Condition is a guard's Call that must return Want, or else an expression that is true if the condition Fails.
type Condition struct {
	Call  *HookCall
	Want  bool
	Fails string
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

// ruleBuilder fills a Rules.
type ruleBuilder struct {
	plan    Rules
	m       *machine.Machine
	names   *namer
	tree    *treeBuilder
	calls   *callBuilder
	history *historyBuilder
	actions *chartActionSet

	// These give the number of each item that is already listed.
	rules                         map[ruleFields]int
	guards, hooks, texts, choices map[string]int
}

func newRuleBuilder(m *machine.Machine, n *namer, tree *treeBuilder, calls *callBuilder, history *historyBuilder, actions *chartActionSet) *ruleBuilder {
	return &ruleBuilder{
		m: m, names: n, tree: tree, calls: calls, history: history, actions: actions,
		rules:  map[ruleFields]int{},
		guards: map[string]int{}, hooks: map[string]int{}, texts: map[string]int{}, choices: map[string]int{},
	}
}

func (b *ruleBuilder) build() Rules {
	// The first column, which has no event, is for the always rules.
	columns := append([]*machine.Event{nil}, b.m.Events...)
	kinds := []string{"0"}
	for _, e := range b.m.Events {
		kinds = append(kinds, b.names.Kind(e))
	}
	asked := make([]map[int]bool, len(columns))
	for i := range asked {
		asked[i] = map[int]bool{}
	}
	for number, source := range b.tree.layout.Rows {
		if source == nil {
			continue
		}
		row := RuleRow{Key: strconv.Itoa(number), Name: source.Name}
		if !b.tree.hasRegions {
			row.Key = b.names.State(source)
		}
		region := b.tree.layout.RegionOf(source).Number
		for i, e := range columns {
			if rule := b.addChain(source, e); rule != 0 {
				row.Cells = append(row.Cells, RuleCell{kinds[i], rule})
				asked[i][region] = true
			}
		}
		if row.Cells != nil {
			b.plan.Rows = append(b.plan.Rows, row)
		}
	}
	b.plan.MaxArcs = 1
	if b.tree.hasRegions {
		b.addAsked(kinds, asked)
	}
	if hasStartWork(b.m) {
		b.addStarting()
	}
	b.plan.Type = uintFor(len(b.plan.List))
	b.plan.IndexType = uintFor(max(len(b.plan.Guards), len(b.plan.Hooks), len(b.plan.Texts)))
	return b.plan
}

func (b *ruleBuilder) addAsked(kinds []string, asked []map[int]bool) {
	for i, regions := range asked {
		if len(regions) > 0 {
			b.plan.Asked = append(b.plan.Asked, Asked{kinds[i], slices.Sorted(maps.Keys(regions))})
			b.plan.MaxArcs = max(b.plan.MaxArcs, len(regions))
		}
	}
	b.plan.Several = b.append(Rule{ruleFields{Action: b.names.fixed("fsmCross")}, "several arcs at once"})
}

func (b *ruleBuilder) addStarting() {
	fields := ruleFields{
		Action:      b.names.fixed("fsmCross"),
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
		isWeakIgnore := rule.Kind == machine.Ignore && rule.Otherwise && source.Region().Parent != nil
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

// append lists a rule, and returns its number.
func (b *ruleBuilder) append(rule Rule) int {
	b.plan.List = append(b.plan.List, rule)
	return len(b.plan.List)
}

// describe returns what a rule does once its conditions hold.
func (b *ruleBuilder) describe(rule *machine.Rule, source *machine.State, e *machine.Event) ruleFields {
	switch rule.Kind {
	case machine.Ignore:
		return ruleFields{Action: b.names.fixed("fsmIgnore")}
	case machine.Defer:
		return ruleFields{Action: b.names.fixed("fsmDefer")}
	case machine.Reject:
		if rule.Otherwise && source.Region().Parent != nil {
			b.plan.WeakRejects = true
			return ruleFields{Action: b.names.fixed("fsmRejectOtherwise"), Text: b.text(rule.Reason)}
		}
		return ruleFields{Action: b.names.fixed("fsmReject"), Text: b.text(rule.Reason)}
	case machine.Multiple:
		return b.describeChoice(rule, source, e)
	default:
		if rule.Hook == nil {
			return b.describeArc(rule.Arcs(source)[0], &rule.Targets[0], nil)
		}
		call := b.calls.ofRule(rule.Call, e)
		fields := b.describeArc(rule.Arcs(source)[0], &rule.Targets[0], &call)
		fields.Hook = b.hook(ArcHook{HookCall: call})
		return fields
	}
}

// describeArc describes a single arc, with its hook if it has one, or else one outcome.
func (b *ruleBuilder) describeArc(arc machine.Arc, target *machine.Target, own *HookCall) ruleFields {
	if arc.To == nil {
		return ruleFields{Action: b.names.fixed("fsmReject")}
	}
	c := b.actions.crossing(arc, target)
	fields := ruleFields{Action: b.actions.actionFor(own, c), Destination: c.entering.destination, Work: c.work()}
	if !arc.Keeps() {
		fields.Within = b.tree.node(arc.Within)
		fields.Reset = b.tree.span(arc.Within)
	} else if !b.tree.hasRegions {
		fields.Bits = b.names.State(arc.From)
	}
	return fields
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
		branches[i] = b.describeArc(arc, &rule.Targets[i], nil)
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
		words = append(words, "do", rule.Call.String())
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
		var condition Condition
		switch {
		case c.In == nil:
			condition = Condition{Call: new(b.calls.ofRule(c.Call, e)), Want: !c.Not}
			key += condition.Call.key()
		case c.Not:
			condition.Fails = b.tree.isIn("from", c.In)
		default:
			condition.Fails = b.tree.isOut("from", c.In)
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
	return slices.ContainsFunc(r.Guards, func(g Guard) bool {
		return slices.ContainsFunc(g.Conditions, func(c Condition) bool { return c.Call != nil })
	})
}

// Chooses reports whether any arc has outcomes.
func (r Rules) Chooses() bool {
	return slices.ContainsFunc(r.Hooks, func(h ArcHook) bool { return h.HasOutcomes })
}
