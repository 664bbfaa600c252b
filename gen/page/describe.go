package page

import (
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/diagram"
)

// describer converts a machine to machineData, in which a state's index is its Order.
type describer struct {
	m        *machine.Machine
	coverage *Coverage
	jobNames map[*machine.Job][]string
	entries  *entries
	// decisions holds each distinct decision as JSON, and decisionIndex finds its position there.
	decisions     []json.RawMessage
	decisionIndex map[string]int
}

func describe(m *machine.Machine, lines []diagram.Line, coverage *Coverage) machineData {
	d := &describer{m: m, coverage: coverage, jobNames: m.JobNames(), entries: newEntries(), decisions: []json.RawMessage{}, decisionIndex: map[string]int{}}
	features := m.Features()
	all := machineData{Covered: coverage != nil, IsPlain: features.IsPlain(), Events: []event{}, Lines: []line{}}
	for _, s := range m.Scopes() {
		all.States = append(all.States, d.state(s))
	}
	all.States[0].Doc = m.Doc
	all.Decisions = d.decisions
	all.Entries = d.entries.list
	for _, l := range lines {
		all.Lines = append(all.Lines, line{Node: l.Node, Index: l.Index, Event: d.eventIndex(l.Event), Never: d.hasUntakenArc(l)})
	}
	for _, e := range m.Events {
		described := event{Name: e.Name, Stored: e.As, Doc: e.Doc, Internal: e.Internal}
		for _, p := range e.Params {
			described.Params = append(described.Params, p.Name+" "+p.Type.String())
		}
		all.Events = append(all.Events, described)
	}
	if features.Always {
		all.Events = append(all.Events, event{Name: machine.AlwaysLabel, Always: true})
	}
	return all
}

// hasUntakenArc reports whether the tests have missed any of the arcs that a line of the overview stands for.
func (d *describer) hasUntakenArc(l diagram.Line) bool {
	outcomes := l.Outcomes
	if outcomes == nil {
		outcomes = []string{""}
	}
	for _, source := range l.From.Members() {
		isUntaken := func(outcome string) bool { return d.isUntaken(source, l.Rule, l.Event, outcome) }
		if slices.Contains(source.Chain(l.Event), l.Rule) && slices.ContainsFunc(outcomes, isUntaken) {
			return true
		}
	}
	return false
}

func (d *describer) isUntaken(source *machine.State, rule *machine.Rule, e *machine.Event, outcome string) bool {
	return d.coverage != nil && !d.coverage.taken[arcKey{from: source, event: e, guard: rule.If.String(), outcome: outcome}]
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
		Hooks:      hookNames(s),
		Entry:      d.entries.add(s.Enters(nil)),
	}
	for _, t := range s.Timeouts {
		described.Timeouts = append(described.Timeouts, producer{Text: t.String(), Event: t.Event.Index})
	}
	for _, job := range s.Jobs {
		described.Jobs = append(described.Jobs, producer{Text: job.String(), Event: job.Event.Index, Name: d.jobNames[job][0]})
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

func hookNames(s *machine.State) map[string][]string {
	names := map[string][]string{}
	for _, list := range s.HookLists() {
		for _, use := range list.Uses {
			names[list.Keyword] = append(names[list.Keyword], use.Hook.Name)
		}
	}
	return names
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
		Column:    rule.Span.Start.Column,
		Holder:    rule.Holder.Order,
		Otherwise: rule.Otherwise,
	}
	if rule.Hook != nil {
		described.Hook = rule.Brief()
	}
	for _, c := range rule.If {
		if c.In != nil {
			described.Conditions = append(described.Conditions, condition{Not: c.Not, In: c.In.Order})
		} else {
			described.Conditions = append(described.Conditions, condition{Not: c.Not, Guard: c.Call.String()})
		}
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
			if d.isUntaken(source, rule, e, a.Outcome) {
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
	described.Move = &move{Within: -1, Entry: d.entries.ofArc(&rule.Targets[i], a)}
	if a.Within != nil {
		described.Move.Within = a.Within.Order
	}
	return described
}
