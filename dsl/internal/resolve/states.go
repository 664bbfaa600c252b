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

// declareStates fills in m.Root, m.States, m.Leaves and m.Sources.
func declareStates(tree *syntax.Machine, m *machine.Machine, events *eventTable, gaps *Gaps, report *reporter) *stateTable {
	t := &stateTable{
		report: report, m: m, events: events, gaps: gaps,
		byName:   map[string]*machine.State{},
		declared: map[*syntax.State]*machine.State{},
	}
	m.Root = &machine.State{Decl: m.Decl, Stored: machine.Stored{As: m.Name}}
	if tree.Parallel && hasStates(tree.Body()) {
		m.Root.Parallel = true
		m.Sources = append(m.Sources, m.Root)
	}
	t.declareChildren(m.Root, tree.Body())
	if m.Root.IsLeaf() && !gaps.HasErrors(m.Root) {
		report.Add(diag.MissingInitial, m.Span, "machine %s has no states", m.Name).
			Suggest("add `initial Start` and `state Start { ... }`")
		return t
	}
	t.resolveInitials(m.Root, tree.Body())
	if m.HasRegions() {
		checkRegions(m, report)
	}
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
	s.Order = len(t.m.States)
	s.Parallel = stmt.Parallel && hasStates(stmt.Body())
	if s.Parallel {
		t.m.Sources = append(t.m.Sources, s)
	}
	t.declareChildren(s, stmt.Body())
	if s.IsLeaf() {
		if stmt.Parallel && !t.gaps.HasErrors(s) {
			t.gaps.markErrors(s)
			t.report.Add(diag.Misplaced, stmt.Span, "parallel state %s has no regions", s.Name).
				Suggest("add a `state Name { ... }` inside it for each region, or remove `parallel`")
		}
		t.m.Sources = append(t.m.Sources, s)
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
	if hasStates(stmt.Body()) {
		return "parent"
	}
	return "state"
}

func hasStates(body []syntax.Stmt) bool {
	return slices.ContainsFunc(body, func(stmt syntax.Stmt) bool {
		_, isState := stmt.(*syntax.State)
		return isState
	})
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
		t.setInitial(s, first)
	} else if !s.IsSource() && !t.gaps.HasErrors(s) && !t.report.inBadStatement("initial") {
		t.reportMissingInitial(s)
	}
	for _, stmt := range body {
		if child, ok := stmt.(*syntax.State); ok {
			t.resolveInitials(t.declared[child], child.Body())
		}
	}
}

func (t *stateTable) setInitial(s *machine.State, stmt *syntax.Initial) {
	at := stmt.Target.Span()
	if s.Parallel {
		t.report.Add(diag.InvalidInitial, stmt.Span, "%s is parallel, so all of its regions start together", s.Describe()).
			Suggest("remove this line; each region names its own initial state")
		return
	}
	if stmt.Target.Reenter {
		t.report.Add(diag.InvalidInitial, stmt.Span, "`initial` leaves no state, so it cannot have `reenter`").Suggest("remove `reenter`")
		return
	}
	places := t.places(stmt.Target)
	if places == nil {
		return
	}
	for _, p := range places {
		isOwnHistory := p.State == s && p.History != machine.NoHistory
		switch {
		case isOwnHistory && p.Else == nil:
			t.report.Add(diag.InvalidInitial, at, "%s has no history when it is first entered", s.Describe()).
				Suggest("say where to go then: `initial %s else %s`", p, s.Children[0].Name)
			return
		case !isOwnHistory && (p.State == s || !s.Contains(p.State)):
			t.reportInitialOutside(s, p.State, at)
			return
		}
	}
	s.Initial = places
}

func (t *stateTable) reportInitialOutside(s, named *machine.State, at diag.Span) {
	if t.gaps.HasErrors(s) {
		return
	}
	d := t.report.Add(diag.InvalidInitial, at, "%s is not inside %s", named.Name, s.Describe())
	if s.IsLeaf() {
		d.Suggest("remove this line: only a state with states inside has an initial one")
	} else {
		d.Suggest("name %s", diag.Join(machine.Names(s.Children), "or"))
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
	switch {
	case t.events.find(name.Text) != nil:
		fix = "name a state; " + name.Text + " is an event"
	case slices.Contains([]string{"self", "this", "same"}, name.Text):
		fix = "write `stay` to keep the state, or `reenter` to leave it and enter it again"
	case slices.Contains([]string{"history", "hist", "H"}, name.Text):
		fix = "for a history, name its parent: `history Parent` or `deep history Parent`; or " + fix
	}
	declared := func() []string { return append(machine.Names(t.m.States), syntax.Stay, syntax.Reenter, syntax.Reject) }
	t.report.unknownName("state", name, declared, fix)
	return nil
}
