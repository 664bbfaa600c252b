package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// Quick is the switch in a statechart's Fire. It does for the commonest steps what a hand-written
// switch would: it branches on the event and then on the state, and calls guards and hooks directly.
// Any step that it has no case for is taken in the general way.
type Quick struct {
	Events []QuickEvent
	// CallsGuards is set if any case calls a guard.
	CallsGuards bool
	// Shortcut is set if most pairs only set the state. Fire then reads those from the table before
	// its switch, which takes no branch at all. With regions, Sole says in which region to look.
	Shortcut bool
	Sole     []Asked

	joints []*Joint
}

// QuickEvent has the cases of one event. Kind is "0" for the always rules.
type QuickEvent struct {
	Kind string
	// Switches are tried in order, until one has a case for the state.
	Switches []QuickSwitch
}

// QuickSwitch branches on the bits of the state in Mask, or on the whole state if that is "".
type QuickSwitch struct {
	Mask  string
	Cases []*QuickCase
}

// QuickCase handles an event in the states with one of the Values. It tries Rules in order, or else takes a Joint step.
type QuickCase struct {
	Values []string
	Rules  []QuickRule
	Joint  *Joint
}

// QuickRule is one rule of a case. If it does not ignore or reject, and has no Arc or Choice, it is carried out in the general way.
type QuickRule struct {
	Conditions []Condition
	// Row is an expression for the rule's row of the table, and Number is its number.
	Row              string
	Number           int
	Ignores, Rejects bool
	Reason           string
	Arc              *QuickArc
	// Choice is the hook of an arc with outcomes. Branches has the arc of each, or nil for one that is left to the general way.
	Choice   *HookCall
	Branches []*QuickArc
}

// QuickArc is a single arc, or one outcome.
type QuickArc struct {
	// End is the number of its rule.
	End int
	// To is an expression for the next state.
	To string
	QuickHooks
}

// QuickHooks are the calls of an arc, in order.
type QuickHooks struct {
	// Refusing has the calls that can refuse the step: the arc's own hook, and then the before hooks.
	Refusing []HookCall
	// Records has the remembered parents that are left.
	Records       []Record
	Exits, Enters []HookCall
}

// maxQuickSize bounds the rules and calls in Fire's switch, and with them the time that it takes to compile.
const maxQuickSize = 1500

// quickBuilder fills a Quick, once the rules are listed.
type quickBuilder struct {
	plan  Quick
	rules *ruleBuilder
	tree  *treeBuilder
	// size is what the switch has so far of maxQuickSize, apart from the pairs that are simply rejected.
	size, rejections int
}

func planQuick(rules *ruleBuilder) Quick {
	b := &quickBuilder{rules: rules, tree: rules.tree}
	features := rules.m.Features()
	b.plan.Shortcut = !features.Always && !features.Jobs && rules.mostlyPlain()
	for _, c := range rules.columns {
		if len(c.asked) == 0 {
			continue
		}
		isSole := b.isAlone(c.asked[0].State, c)
		if isSole {
			b.plan.Sole = append(b.plan.Sole, Asked{c.kind, []int{c.asked[0].Number}})
		}
		event := QuickEvent{Kind: c.kind}
		// Rejections come last, so that they do not lengthen the search for any other case.
		var rejections []QuickSwitch
		for i, region := range c.asked {
			cases := b.cases(region, c, b.plan.Shortcut && isSole && i == 0)
			mask := b.tree.mask(region)
			event.Switches = appendSwitch(event.Switches, mask, cases, false)
			rejections = appendSwitch(rejections, mask, cases, true)
		}
		event.Switches = slices.Concat(event.Switches, b.joints(c), rejections)
		if len(event.Switches) > 0 {
			b.plan.Events = append(b.plan.Events, event)
		}
	}
	return b.plan
}

// appendSwitch appends a switch of the cases that simply reject their event, or of the others, if there are any.
func appendSwitch(switches []QuickSwitch, mask string, cases []*QuickCase, rejecting bool) []QuickSwitch {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *QuickCase) bool { return simplyRejects(c.Rules) != rejecting })
	if len(cases) == 0 {
		return switches
	}
	return append(switches, QuickSwitch{mask, cases})
}

func simplyRejects(rules []QuickRule) bool { return len(rules) == 1 && rules[0].Rejects }

// isAlone reports whether no region is asked while s is active, apart from its own and those around it.
func (b *quickBuilder) isAlone(s *machine.State, c *column) bool {
	return !slices.ContainsFunc(c.asked, func(other *layout.Region) bool {
		return !other.State.Contains(s) && other.State.CanBeActiveWith(s)
	})
}

// cases returns those of one region. hasShortcut is set if Fire deals with the region's plain pairs before its switch.
func (b *quickBuilder) cases(region *layout.Region, c *column, hasShortcut bool) []*QuickCase {
	var cases []*QuickCase
	byRules := map[string]*QuickCase{}
	for _, source := range region.State.Members() {
		if b.size >= maxQuickSize {
			break
		}
		if c.event == nil && source.Always == nil || !b.isAlone(source, c) {
			continue
		}
		if hasShortcut && b.rules.isPlain(b.rules.addChain(source, c.event)) {
			continue
		}
		rules := b.quickRules(source, c.event)
		if len(rules) == 0 || len(rules) == 1 && rules[0].isGeneral() && rules[0].Conditions == nil {
			continue
		}
		// Rejections have a limit of their own, since there can be enough to crowd out the arcs.
		size := &b.size
		if simplyRejects(rules) {
			size = &b.rejections
		}
		if *size >= maxQuickSize {
			continue
		}
		*size++
		key := quickKey(rules)
		if byRules[key] == nil {
			byRules[key] = &QuickCase{Rules: rules}
			cases = append(cases, byRules[key])
			b.count(rules)
		}
		byRules[key].Values = append(byRules[key].Values, b.tree.active(source).First)
	}
	return cases
}

// quickRules returns the rules that are tried for an event in a source that is alone, which include
// those of the parallel states around it. The last has no conditions. It returns nil if they need the general way.
func (b *quickBuilder) quickRules(source *machine.State, e *machine.Event) []QuickRule {
	var rules []QuickRule
	for s := source; s != nil; s = s.Region().Parent {
		number := b.rules.addChain(s, e)
		for _, rule := range s.Chain(e) {
			if number == 0 {
				break // The table leaves this last rule out.
			}
			if isWeak(rule, s) {
				return nil
			}
			rules = append(rules, b.quickRule(rule, number, s, e))
			if rule.If == nil {
				return rules
			}
			number = b.rules.plan.List[number-1].Next
		}
	}
	// No rule applies. That rejects an event only in a machine without regions.
	ignores := e == nil || b.tree.hasRegions
	return append(rules, QuickRule{Row: b.tree.row(source), Ignores: ignores, Rejects: !ignores})
}

func (b *quickBuilder) quickRule(rule *machine.Rule, number int, source *machine.State, e *machine.Event) QuickRule {
	listed := b.rules.plan.List[number-1]
	quick := QuickRule{Row: b.tree.row(source), Number: number, Ignores: rule.Kind == machine.Ignore, Rejects: rule.Kind == machine.Reject, Reason: rule.Reason}
	if listed.Guard != 0 {
		quick.Conditions = b.rules.plan.Guards[listed.Guard-1].Conditions
	}
	var own []HookCall
	if listed.Hook != 0 {
		own = append(own, b.rules.calls.ofRule(rule.Call, e))
	}
	arcs := rule.Arcs(source)
	if rule.Kind == machine.Single {
		quick.Arc = b.quickArc(arcs[0], number, own)
	}
	if rule.Kind == machine.Multiple {
		for i, arc := range arcs {
			quick.Branches = append(quick.Branches, b.quickArc(arc, listed.Branches+i, nil))
		}
		if slices.ContainsFunc(quick.Branches, func(arc *QuickArc) bool { return arc != nil }) {
			quick.Choice = &own[0]
		}
	}
	return quick
}

// quickArc returns nil for an arc that needs the general way.
func (b *quickBuilder) quickArc(arc machine.Arc, end int, own []HookCall) *QuickArc {
	if arc.To == nil {
		return nil
	}
	c := b.rules.crossings.of(arc)
	if !c.isSmall() {
		return nil
	}
	return &QuickArc{End: end, To: b.nextState(b.rules.plan.List[end-1]), QuickHooks: QuickHooks{
		Refusing: slices.Concat(own, c.leaving.before, c.entering.before, c.each.before),
		Records:  c.leaving.records,
		Exits:    c.leaving.hooks,
		Enters:   c.entering.hooks,
	}}
}

// nextState spells the state that an arc leads to.
func (b *quickBuilder) nextState(rule Rule) string {
	if rule.Within == "" {
		return "from"
	}
	var parts []string
	if b.tree.hasRegions && rule.Reset == "" {
		parts = append(parts, "from")
	} else if b.tree.hasRegions {
		parts = append(parts, "from&^"+rule.Reset)
	}
	if rule.Bits != "" {
		parts = append(parts, rule.Bits)
	}
	if rule.Recall != 0 {
		parts = append(parts, "m.recall"+strconv.Itoa(rule.Recall)+"("+rule.Within+")")
	}
	return strings.Join(parts, " | ")
}

func (r QuickRule) isGeneral() bool {
	return !r.Ignores && !r.Rejects && r.Arc == nil && r.Choice == nil
}

func (r QuickRule) arcs() []*QuickArc {
	return slices.DeleteFunc(append([]*QuickArc{r.Arc}, r.Branches...), func(arc *QuickArc) bool { return arc == nil })
}

// count adds a new case to the size of the switch.
func (b *quickBuilder) count(rules []QuickRule) {
	for _, rule := range rules {
		b.size += len(rule.Conditions)
		b.plan.CallsGuards = b.plan.CallsGuards || callsGuard(rule.Conditions)
		for _, arc := range rule.arcs() {
			b.size += 1 + len(arc.Refusing) + len(arc.Records) + len(arc.Exits) + len(arc.Enters)
		}
	}
}

// quickKey is the same for lists of rules that have the same code.
func quickKey(rules []QuickRule) string {
	var key strings.Builder
	for _, rule := range rules {
		if rule.Conditions == nil && (rule.Ignores || rule.Rejects) {
			fmt.Fprint(&key, rule.Rejects, rule.Reason)
			continue
		}
		fmt.Fprint(&key, rule.Row, " ", rule.Number, ";")
		for _, arc := range rule.arcs() {
			fmt.Fprintf(&key, "%#v", *arc)
		}
	}
	return key.String()
}
