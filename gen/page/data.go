package page

import (
	"encoding/json"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// machineData is the machine as the page's scripts receive it, with every rule resolved. States, events and
// decisions refer to each other by index.
type machineData struct {
	// States starts with the root, which stands for the machine itself.
	States  []state `json:"states"`
	Events  []event `json:"events"`
	Initial int     `json:"initial"`
	Covered bool    `json:"covered"`
	// Decisions holds each distinct decision once. That keeps the page small, since leaves that inherit a rule
	// mostly decide alike.
	Decisions []json.RawMessage `json:"decisions"`
}

type state struct {
	Name      string   `json:"name"`
	Stored    string   `json:"stored"`
	Doc       string   `json:"doc"`
	Parent    int      `json:"parent"`
	Final     bool     `json:"final,omitempty"`
	Enter     []string `json:"enter,omitempty"`
	Exit      []string `json:"exit,omitempty"`
	Timeouts  []string `json:"timeouts,omitempty"`
	Decisions []int    `json:"decisions,omitempty"`
	Leaf      bool     `json:"leaf,omitempty"`
}

type event struct {
	Name   string   `json:"name"`
	Stored string   `json:"stored"`
	Doc    string   `json:"doc"`
	Params []string `json:"params,omitempty"`
}

// decision is what a leaf does with some events. Holder is the state in which the rule is written.
type decision struct {
	Kind      string `json:"kind"`
	Events    []int  `json:"events"`
	Hook      string `json:"hook,omitempty"`
	Doc       string `json:"doc,omitempty"`
	Line      int    `json:"line"`
	Holder    int    `json:"holder"`
	Otherwise bool   `json:"otherwise,omitempty"`
	Arcs      []arc  `json:"arcs,omitempty"`
}

// arc is one way in which a decision can end.
type arc struct {
	Outcome string `json:"outcome,omitempty"`
	Doc     string `json:"doc,omitempty"`
	// Target is a leaf's name, or stay, reenter or reject. To is the state that the machine is in afterwards.
	Target string   `json:"target"`
	To     int      `json:"to"`
	Exit   []string `json:"exit,omitempty"`
	Enter  []string `json:"enter,omitempty"`
	// Untaken lists the events for which no test took this arc.
	Untaken []int `json:"untaken,omitempty"`
}

// describer converts a machine to machineData.
type describer struct {
	// index gives each state's position in machineData.States, and -1 for the root's nil parent.
	index    map[*machine.State]int
	coverage *Coverage
	// decisions holds each distinct decision as JSON, and decisionIndex finds its position there.
	decisions     []json.RawMessage
	decisionIndex map[string]int
}

func describe(m *machine.Machine, coverage *Coverage) machineData {
	d := &describer{
		index:         map[*machine.State]int{nil: -1},
		coverage:      coverage,
		decisions:     []json.RawMessage{},
		decisionIndex: map[string]int{},
	}
	for i, s := range m.Scopes() {
		d.index[s] = i
	}
	all := machineData{Initial: d.index[m.Initial()], Covered: coverage != nil, Events: []event{}}
	for _, s := range m.Scopes() {
		all.States = append(all.States, d.state(m, s))
	}
	all.States[0].Doc = m.Doc
	all.Decisions = d.decisions
	for _, e := range m.Events {
		described := event{Name: e.Name, Stored: e.As, Doc: e.Doc}
		for _, p := range e.Params {
			described.Params = append(described.Params, p.Name+" "+p.Type.String())
		}
		all.Events = append(all.Events, described)
	}
	return all
}

func (d *describer) state(m *machine.Machine, s *machine.State) state {
	described := state{
		Name:   s.Name,
		Stored: s.As,
		Doc:    s.Doc,
		Parent: d.index[s.Parent],
		Final:  s.Final,
		Leaf:   s.IsLeaf(),
		Enter:  s.EnterHooks(s.Parent),
		Exit:   s.ExitHooks(s.Parent),
	}
	for _, t := range s.RunningTimeouts() {
		described.Timeouts = append(described.Timeouts, t.String())
	}
	if s.IsLeaf() {
		for _, decided := range m.Decisions(s) {
			index := d.intern(d.decision(s, decided))
			described.Decisions = append(described.Decisions, index)
		}
	}
	return described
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

func (d *describer) decision(leaf *machine.State, decided machine.Decision) decision {
	rule := decided.Rule
	described := decision{Kind: rule.Kind.String(), Doc: rule.Doc, Line: rule.Span.Start.Line, Holder: d.index[rule.Holder], Otherwise: rule.Otherwise}
	if rule.Hook != nil {
		described.Hook = rule.Hook.Name
	}
	for _, e := range decided.Events {
		described.Events = append(described.Events, e.Index)
	}
	for i, a := range rule.Arcs(leaf) {
		next := arc{Outcome: a.Outcome, Target: a.TargetName(), To: d.index[leaf]}
		if a.To != nil {
			next.To = d.index[a.To]
			next.Exit = leaf.ExitHooks(a.Within)
			next.Enter = a.To.EnterHooks(a.Within)
		}
		if a.Outcome != "" {
			next.Doc = rule.Hook.Outcomes[i].Doc
		}
		for _, e := range decided.Events {
			if d.coverage != nil && !d.coverage.taken[arcKey{leaf, e, a.Outcome}] {
				next.Untaken = append(next.Untaken, e.Index)
			}
		}
		described.Arcs = append(described.Arcs, next)
	}
	return described
}
