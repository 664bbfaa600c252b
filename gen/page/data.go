package page

import (
	"encoding/json"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// data is the machine as the page's script gets it, with every rule resolved. States and events are told by index.
type data struct {
	// States starts with the machine itself.
	States  []state `json:"states"`
	Events  []event `json:"events"`
	Initial int     `json:"initial"`
	Covered bool    `json:"covered"`
	// Decisions has each once, since leaves that inherit a rule mostly decide alike.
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

type arc struct {
	Outcome string `json:"outcome,omitempty"`
	Doc     string `json:"doc,omitempty"`
	// Target is a leaf's name, stay, reenter or reject. To is where the machine then is.
	Target string   `json:"target"`
	To     int      `json:"to"`
	Exit   []string `json:"exit,omitempty"`
	Enter  []string `json:"enter,omitempty"`
	// Untaken has the events for which no test took it.
	Untaken []int `json:"untaken,omitempty"`
}

type describer struct {
	index    map[*machine.State]int
	coverage *Coverage
}

func describe(m *machine.Machine, coverage *Coverage) data {
	d := describer{map[*machine.State]int{nil: -1}, coverage}
	for i, s := range m.Scopes() {
		d.index[s] = i
	}
	all := data{Initial: d.index[m.Initial()], Covered: coverage != nil, Events: []event{}, Decisions: []json.RawMessage{}}
	numbers := map[string]int{}
	for _, s := range m.Scopes() {
		described := state{Name: s.Name, Stored: s.As, Doc: s.Doc, Parent: d.index[s.Parent], Final: s.Final, Leaf: s.IsLeaf(),
			Enter: s.EnterHooks(s.Parent), Exit: s.ExitHooks(s.Parent)}
		for _, t := range s.RunningTimeouts() {
			described.Timeouts = append(described.Timeouts, t.String())
		}
		if s.IsLeaf() {
			for _, decided := range m.Decisions(s) {
				text, _ := json.Marshal(d.decision(s, decided)) // Strings and numbers cannot fail.
				if _, known := numbers[string(text)]; !known {
					numbers[string(text)], all.Decisions = len(all.Decisions), append(all.Decisions, text)
				}
				described.Decisions = append(described.Decisions, numbers[string(text)])
			}
		}
		all.States = append(all.States, described)
	}
	all.States[0].Doc = m.Doc
	for _, e := range m.Events {
		described := event{Name: e.Name, Stored: e.As, Doc: e.Doc}
		for _, p := range e.Params {
			described.Params = append(described.Params, p.Name+" "+p.Type.String())
		}
		all.Events = append(all.Events, described)
	}
	return all
}

func (d describer) decision(leaf *machine.State, decided machine.Decision) decision {
	rule := decided.Rule
	described := decision{Kind: rule.Kind.String(), Doc: rule.Doc, Line: rule.Span.Start.Line, Holder: d.index[rule.Holder], Otherwise: rule.Otherwise}
	if rule.Hook != nil {
		described.Hook = rule.Hook.Name
	}
	for _, e := range decided.Events {
		described.Events = append(described.Events, e.Index)
	}
	for i, a := range rule.Arcs(leaf) {
		way := arc{Outcome: a.Outcome, Target: a.TargetName(), To: d.index[leaf]}
		if a.To != nil {
			way.To, way.Exit, way.Enter = d.index[a.To], leaf.ExitHooks(a.Within), a.To.EnterHooks(a.Within)
		}
		if a.Outcome != "" {
			way.Doc = rule.Hook.Outcomes[i].Doc
		}
		for _, e := range decided.Events {
			if d.coverage != nil && !d.coverage.taken[arcKey{leaf, e, a.Outcome}] {
				way.Untaken = append(way.Untaken, e.Index)
			}
		}
		described.Arcs = append(described.Arcs, way)
	}
	return described
}
