package page

import (
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// describer converts a machine to machineData, in which a state's index is its Order.
type describer struct {
	m        *machine.Machine
	features machine.Features
	coverage *Coverage
	// decisions holds each distinct decision as JSON, and decisionIndex finds its position there.
	decisions     []json.RawMessage
	decisionIndex map[string]int
	// entries holds the leaves that arcs may enter, and entryIndex finds an arc's position there.
	entries    [][]int
	entryIndex map[entryKey]int
}

// entryKey identifies arcs that enter the same states: those of one target, which leave the same states.
type entryKey struct {
	target *machine.Target
	within *machine.State
}

func describe(m *machine.Machine, coverage *Coverage) machineData {
	d := &describer{
		m:             m,
		features:      m.Features(),
		coverage:      coverage,
		decisions:     []json.RawMessage{},
		decisionIndex: map[string]int{},
		entryIndex:    map[entryKey]int{},
	}
	all := machineData{Initial: m.Initial().Order, Covered: coverage != nil, Features: d.features.Names(), Events: []event{}}
	for _, s := range m.Scopes() {
		all.States = append(all.States, d.state(s))
	}
	all.States[0].Doc = m.Doc
	all.Decisions = d.decisions
	all.Entries = d.entries
	for _, e := range m.Events {
		described := event{Name: e.Name, Stored: e.As, Doc: e.Doc, Internal: e.Internal}
		for _, p := range e.Params {
			described.Params = append(described.Params, p.Name+" "+p.Type.String())
		}
		all.Events = append(all.Events, described)
	}
	if d.features.Always {
		all.Events = append(all.Events, event{Name: machine.AlwaysLabel, Always: true})
	}
	return all
}

// eventIndex returns an event's position in machineData.Events. A nil event stands for the always rules.
func (d *describer) eventIndex(e *machine.Event) int {
	if e == nil {
		return len(d.m.Events)
	}
	return e.Index
}

func (d *describer) state(s *machine.State) state {
	described := state{
		Name:       s.Name,
		Stored:     s.As,
		Doc:        s.Doc,
		Parent:     -1,
		Final:      s.Final,
		Leaf:       s.IsLeaf(),
		Parallel:   s.Parallel,
		Statements: statements(s),
	}
	if s.Parent != nil {
		described.Parent = s.Parent.Order
	}
	if !s.IsSource() {
		return described
	}
	indexes := map[*machine.Rule]int{}
	for _, decided := range d.m.Decisions(s) {
		index := d.intern(d.decision(s, decided))
		indexes[decided.Rule] = index
		described.Decisions = append(described.Decisions, index)
	}
	described.Chains = d.chains(s, indexes)
	return described
}

// chains lists the decisions of each pair that has several, given the index of each rule's decision.
func (d *describer) chains(source *machine.State, indexes map[*machine.Rule]int) map[int][]int {
	chains := map[int][]int{}
	for _, e := range append(slices.Clip(d.m.Events), nil) {
		chain := source.Chain(e)
		if len(chain) < 2 {
			continue
		}
		index := d.eventIndex(e)
		for _, rule := range chain {
			chains[index] = append(chains[index], indexes[rule])
		}
	}
	return chains
}

func statements(s *machine.State) []string {
	var lines []string
	isChild := len(s.Initial) == 1 && s.Initial[0].State.Parent == s && s.Initial[0].History == machine.NoHistory
	if s.Initial != nil && !isChild {
		lines = append(lines, "initial "+s.Initial.String())
	}
	for _, list := range s.HookLists() {
		for _, use := range list.Uses {
			lines = append(lines, list.Keyword+" "+use.String())
		}
	}
	for _, holder := range slices.Backward(s.InheritsFrom()) {
		for _, job := range holder.Jobs {
			lines = append(lines, job.String())
		}
	}
	for _, t := range s.RunningTimeouts() {
		lines = append(lines, t.String())
	}
	return lines
}

// intern returns a decision's position in d.decisions, and adds it if it is new.
func (d *describer) intern(described decision) int {
	text, _ := json.Marshal(described) // Strings and numbers cannot fail.
	index, known := d.decisionIndex[string(text)]
	if !known {
		index = len(d.decisions)
		d.decisionIndex[string(text)] = index
		d.decisions = append(d.decisions, text)
	}
	return index
}

func (d *describer) decision(source *machine.State, decided machine.Decision) decision {
	rule := decided.Rule
	described := decision{
		Kind:      rule.Kind.String(),
		Guard:     rule.If.String(),
		Reason:    rule.Reason,
		Doc:       rule.Doc,
		Line:      rule.Span.Start.Line,
		Holder:    rule.Holder.Order,
		Otherwise: rule.Otherwise,
	}
	if rule.Hook != nil {
		described.Hook = rule.Brief()
	}
	events := decided.Events
	if rule.Always {
		events = []*machine.Event{nil}
	}
	for _, e := range events {
		described.Events = append(described.Events, d.eventIndex(e))
	}
	for i, a := range rule.Arcs(source) {
		next := d.arc(rule, i, a)
		for _, e := range events {
			if d.coverage != nil && !d.coverage.taken[arcKey{from: source, event: e, guard: described.Guard, outcome: a.Outcome}] {
				next.Untaken = append(next.Untaken, d.eventIndex(e))
			}
		}
		described.Arcs = append(described.Arcs, next)
	}
	return described
}

// arc describes the arc of a rule's i'th target.
func (d *describer) arc(rule *machine.Rule, i int, a machine.Arc) arc {
	described := arc{Outcome: a.Outcome, Target: a.TargetName(), To: a.From.Order}
	if a.Outcome != "" {
		described.Doc = rule.Hook.Outcomes[i].Doc
	}
	if a.Keeps() {
		return described
	}
	described.To = a.To.Order
	described.External = rule.IsExternal(i) && described.Target != "reenter"
	if d.features.IsPlain() {
		described.Exit = a.From.ExitHooks(a.Within)
		described.Enter = a.To.EnterHooks(a.Within)
	}
	if d.features.Regions || d.features.History {
		index := d.entry(entryKey{target: &rule.Targets[i], within: a.Within}, a)
		described.Entry = &index
	}
	return described
}

// entry returns the position in d.entries of the leaves that an arc may enter, and adds them if they are new.
func (d *describer) entry(key entryKey, a machine.Arc) int {
	index, known := d.entryIndex[key]
	if known {
		return index
	}
	var leaves []int
	for _, s := range a.Entry().Possible() {
		if s.IsLeaf() {
			leaves = append(leaves, s.Order)
		}
	}
	d.entryIndex[key] = len(d.entries)
	d.entries = append(d.entries, leaves)
	return len(d.entries) - 1
}
