package check

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

var targetKeywords = map[string]machine.TargetKind{"stay": machine.Stay, "reenter": machine.Reenter, "reject": machine.Refuse}

func (c *checker) declareStates() {
	c.m.Root = &machine.State{Decl: c.m.Decl, Stored: machine.Stored{As: c.m.Name}}
	root := &level{state: c.m.Root, body: c.file.Machine.Body()}
	c.declareLevel(root)
	if c.m.Root.IsLeaf() && !root.murky {
		c.found.Add(diag.MissingInitial, c.m.Span, "machine %s has no states", c.m.Name).
			Suggest("add `initial Start` and `state Start { ... }`")
		return
	}
	for _, l := range c.levels {
		c.resolveInitial(l)
	}
}

func (c *checker) declareLevel(l *level) {
	c.levels = append(c.levels, l)
	for _, stmt := range l.body {
		switch stmt := stmt.(type) {
		case *syntax.Bad:
			l.murky = true
		case *syntax.State:
			c.declareState(stmt, l)
		}
	}
}

func (c *checker) declareState(stmt *syntax.State, parent *level) {
	s := &machine.State{Decl: c.declare(stmt.Name, stmt.Doc), Final: stmt.Final, Parent: parent.state, Depth: parent.state.Depth + 1}
	l := &level{state: s, parent: parent, body: stmt.Body()}
	if _, reserved := targetKeywords[s.Name]; reserved {
		c.found.Add(diag.InvalidName, s.Span, "a state cannot be called %s, which is a keyword after ->", s.Name).
			Suggest("rename it; `as %q` keeps this as its stored name", s.Name)
	}
	if first := c.states[s.Name]; first != nil {
		c.duplicate("state", stmt.Name, first.Span).Suggest("merge the two, or rename one; names are unique in the whole machine")
		c.splitStates[s.Name] = true
	} else {
		c.states[s.Name], s.Stored = s, c.storedNames(storedNoun(stmt), stmt.Name, stmt.As, stmt.Was)
	}
	parent.state.Children, c.m.States = append(parent.state.Children, s), append(c.m.States, s)
	c.declareLevel(l)
	if s.IsLeaf() {
		s.Index, c.m.Leaves = len(c.m.Leaves), append(c.m.Leaves, s)
		return
	}
	if stmt.Was != nil {
		c.found.Add(diag.Misplaced, stmt.Was[0].Span, "state %s has states inside, so it is never stored, and `was` would read nothing", s.Name).
			Suggest("move `was` to the state inside that takes its place")
	}
	if s.Final {
		c.found.Add(diag.Misplaced, stmt.Span, "state %s has states inside, so it cannot be final", s.Name).
			Suggest("put `final` on the states inside where the machine may rest")
	}
}

// storedNoun keeps parents apart. No row holds one, so when a leaf becomes a parent, a child can read its old name.
func storedNoun(stmt *syntax.State) string {
	for _, inner := range stmt.Body() {
		if _, isState := inner.(*syntax.State); isState {
			return "parent"
		}
	}
	return "state"
}

func (c *checker) resolveInitial(l *level) {
	s := l.state
	var first *syntax.Initial
	for _, stmt := range l.body {
		initial, ok := stmt.(*syntax.Initial)
		switch {
		case !ok:
		case first != nil:
			c.found.Add(diag.InvalidInitial, initial.Span, "%s has a second `initial`", l).See(first.Span, "the first").Suggest("remove one")
		default:
			first = initial
		}
	}
	if first == nil {
		if !s.IsLeaf() && !l.murky && !c.unknowns.unparsed["initial"] {
			c.reportMissingInitial(s)
		}
		return
	}
	i := slices.IndexFunc(s.Children, func(child *machine.State) bool { return child.Name == first.State.Text })
	if i >= 0 {
		s.Initial = s.Children[i]
	} else if other := c.lookUpState(first.State); other != nil && !l.murky {
		d := c.found.Add(diag.InvalidInitial, first.State.Span, "%s is not directly inside %s", other.Name, l)
		if s.IsLeaf() {
			d.Suggest("remove this line: only a state with states inside has an initial one")
		} else {
			d.Suggest("name %s; a parent names its own initial state in turn", diag.Join(machine.Names(s.Children), "or"))
		}
	}
}

// reportMissingInitial offers a parent a second cure, since in some libraries a machine can be in a parent and in none of its children.
func (c *checker) reportMissingInitial(s *machine.State) {
	d := c.found.Add(diag.MissingInitial, s.Span, "%s does not say which of its states comes first", describe(s))
	child := s.Children[0].Name
	if s.Parent == nil {
		d.Suggest("add `initial %s` inside it", child)
		return
	}
	leaf := s.Name + "Only"
	for n := 2; c.states[leaf] != nil; n++ {
		leaf = s.Name + "Only" + strconv.Itoa(n)
	}
	d.Suggest("add `initial %s` inside it, if entering %s should lead to %[1]s; if the machine can be in %[2]s alone, "+
		"add a leaf for that inside it: `initial %[3]s` and `state %[3]s as %[4]q`", child, s.Name, leaf, cmp.Or(s.As, s.Name))
}

func (c *checker) lookUpState(name syntax.Name) *machine.State {
	s := c.states[name.Text]
	if s == nil {
		fix := "declare it: `state " + name.Text + " { ... }`"
		if c.eventSets[name.Text] != nil {
			fix = "name a state; " + name.Text + " is an event"
		} else if slices.Contains([]string{"self", "this", "same"}, name.Text) {
			fix = "write `stay` to keep the state, or `reenter` to leave it and enter it again"
		}
		c.unknown("state", name, func() []string { return append(machine.Names(c.m.States), "stay", "reenter", "reject") }, fix)
	}
	return s
}
