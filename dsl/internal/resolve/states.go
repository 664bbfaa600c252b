package resolve

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// stateTable holds the states, whose names are unique in the whole machine.
type stateTable struct {
	report *reporter
	m      *machine.Machine
	events *eventTable
	gaps   *Gaps
	byName map[string]*machine.State
	// declared has the state of each statement, even of one that repeats a name.
	declared map[*syntax.State]*machine.State
}

// targetKinds gives the meaning of each keyword that can stand for a state after an arrow.
var targetKinds = map[string]machine.TargetKind{syntax.Stay: machine.Stay, syntax.Reenter: machine.Reenter, syntax.Reject: machine.Refuse}

// declareStates fills in m.Root, m.States and m.Leaves.
func declareStates(tree *syntax.Machine, m *machine.Machine, events *eventTable, gaps *Gaps, report *reporter) *stateTable {
	t := &stateTable{
		report: report, m: m, events: events, gaps: gaps,
		byName:   map[string]*machine.State{},
		declared: map[*syntax.State]*machine.State{},
	}
	m.Root = &machine.State{Decl: m.Decl, Stored: machine.Stored{As: m.Name}}
	t.declareChildren(m.Root, tree.Body())
	if m.Root.IsLeaf() && !gaps.HasErrors(m.Root) {
		report.Add(diag.MissingInitial, m.Span, "machine %s has no states", m.Name).
			Suggest("add `initial Start` and `state Start { ... }`")
		return t
	}
	t.resolveInitials(m.Root, tree.Body())
	return t
}

func (t *stateTable) declareChildren(parent *machine.State, body []syntax.Stmt) {
	for _, stmt := range body {
		switch stmt := stmt.(type) {
		case *syntax.Bad:
			t.gaps.markErrors(parent)
		case *syntax.State:
			t.declare(stmt, parent)
		}
	}
}

func (t *stateTable) declare(stmt *syntax.State, parent *machine.State) {
	s := &machine.State{Decl: t.report.declare(stmt.Name, stmt.Doc), Final: stmt.Final, Parent: parent, Depth: parent.Depth + 1}
	if _, reserved := targetKinds[s.Name]; reserved {
		t.report.Add(diag.InvalidName, s.Span, "a state cannot be called %s, which is a keyword after ->", s.Name).
			Suggest("rename it; `as %q` keeps this as its stored name", s.Name)
	}
	if first, taken := t.byName[s.Name]; taken {
		t.report.duplicate("state", stmt.Name, first.Span).Suggest("merge the two, or rename one; names are unique in the whole machine")
		t.gaps.duplicates[s.Name] = true
	} else {
		t.byName[s.Name] = s
		s.Stored = t.report.declareStored(storedKind(stmt), stmt.Name, stmt.As, stmt.Was)
	}
	t.declared[stmt] = s
	parent.Children = append(parent.Children, s)
	t.m.States = append(t.m.States, s)
	t.declareChildren(s, stmt.Body())
	if s.IsLeaf() {
		s.Index = len(t.m.Leaves)
		t.m.Leaves = append(t.m.Leaves, s)
		return
	}
	if stmt.Was != nil {
		t.report.Add(diag.Misplaced, stmt.Was[0].Span, "state %s has states inside, so it is never stored, and `was` would read nothing", s.Name).
			Suggest("move `was` to the state inside that takes its place")
	}
	if s.Final {
		t.report.Add(diag.Misplaced, stmt.Span, "state %s has states inside, so it cannot be final", s.Name).
			Suggest("put `final` on the states inside where the machine may rest")
	}
}

// storedKind keeps the stored names of parents apart from those of leaves. A parent is
// never stored, so when a leaf becomes a parent, one of its children can read its old name.
func storedKind(stmt *syntax.State) string {
	for _, inner := range stmt.Body() {
		if _, isState := inner.(*syntax.State); isState {
			return "parent"
		}
	}
	return "state"
}

// resolveInitials sets the initial state of s, and of every state inside it.
func (t *stateTable) resolveInitials(s *machine.State, body []syntax.Stmt) {
	var first *syntax.Initial
	for _, stmt := range body {
		initial, ok := stmt.(*syntax.Initial)
		if !ok {
			continue
		}
		if first != nil {
			t.report.Add(diag.InvalidInitial, initial.Span, "%s has a second `initial`", s.Describe()).See(first.Span, "the first").Suggest("remove one")
			continue
		}
		first = initial
	}
	if first != nil {
		t.setInitial(s, first.State)
	} else if !s.IsLeaf() && !t.gaps.HasErrors(s) && !t.report.inBadStatement("initial") {
		t.reportMissingInitial(s)
	}
	for _, stmt := range body {
		if child, ok := stmt.(*syntax.State); ok {
			t.resolveInitials(t.declared[child], child.Body())
		}
	}
}

func (t *stateTable) setInitial(s *machine.State, name syntax.Name) {
	i := slices.IndexFunc(s.Children, func(child *machine.State) bool { return child.Name == name.Text })
	if i >= 0 {
		s.Initial = s.Children[i]
		return
	}
	other := t.lookUp(name)
	if other == nil || t.gaps.HasErrors(s) {
		return
	}
	d := t.report.Add(diag.InvalidInitial, name.Span, "%s is not directly inside %s", other.Name, s.Describe())
	if s.IsLeaf() {
		d.Suggest("remove this line: only a state with states inside has an initial one")
	} else {
		d.Suggest("name %s; a parent names its own initial state in turn", diag.Join(machine.Names(s.Children), "or"))
	}
}

// reportMissingInitial suggests two fixes for a parent, since in some libraries a machine
// can be in a parent and in none of its children.
func (t *stateTable) reportMissingInitial(s *machine.State) {
	d := t.report.Add(diag.MissingInitial, s.Span, "%s does not say which of its states comes first", s.Describe())
	child := s.Children[0].Name
	if s.Parent == nil {
		d.Suggest("add `initial %s` inside it", child)
		return
	}
	leaf := s.Name + "Only"
	for n := 2; t.has(leaf); n++ {
		leaf = s.Name + "Only" + strconv.Itoa(n)
	}
	d.Suggest("add `initial %s` inside it, if entering %s should lead to %[1]s; if the machine can be in %[2]s alone, "+
		"add a leaf for that inside it: `initial %[3]s` and `state %[3]s as %[4]q`", child, s.Name, leaf, cmp.Or(s.As, s.Name))
}

func (t *stateTable) has(name string) bool { return t.byName[name] != nil }

// of returns the state that a statement declares.
func (t *stateTable) of(stmt *syntax.State) *machine.State { return t.declared[stmt] }

// lookUp returns the state with a name, or reports that there is none and returns nil.
func (t *stateTable) lookUp(name syntax.Name) *machine.State {
	if s, ok := t.byName[name.Text]; ok {
		return s
	}
	fix := "declare it: `state " + name.Text + " { ... }`"
	if t.events.find(name.Text) != nil {
		fix = "name a state; " + name.Text + " is an event"
	} else if slices.Contains([]string{"self", "this", "same"}, name.Text) {
		fix = "write `stay` to keep the state, or `reenter` to leave it and enter it again"
	}
	declared := func() []string { return append(machine.Names(t.m.States), syntax.Stay, syntax.Reenter, syntax.Reject) }
	t.report.unknownName("state", name, declared, fix)
	return nil
}

// target resolves what follows an arrow. After a mistake it returns the zero Target.
func (t *stateTable) target(name syntax.Name) machine.Target {
	if kind, ok := targetKinds[name.Text]; ok {
		return machine.Target{Kind: kind}
	}
	if name.Text == syntax.Ignore && !t.has(name.Text) {
		t.report.Add(diag.InvalidArc, name.Span, "`ignore` is not a target").Suggest("write `stay` here, or `ignore Event` in place of the arc")
		return machine.Target{}
	}
	return machine.Target{State: t.lookUp(name)}
}
