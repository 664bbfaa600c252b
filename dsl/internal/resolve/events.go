package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// eventTable holds the events and the groups, which share one namespace.
type eventTable struct {
	report *reporter
	m      *machine.Machine
	sets   map[string]*eventSet
	// names has the keys of sets in the order of the file.
	names []string
}

// eventSet is what a name in a rule stands for: one event, or the events of a group.
type eventSet struct {
	span   diag.Span
	events []*machine.Event
	// group is nil for an event.
	group     *syntax.Group
	expansion expansion
	// hasErrors is set when a reported mistake hides some of a group's members.
	hasErrors bool
}

// expansion says how far the listing of a group's events has come.
type expansion uint8

const (
	notExpanded expansion = iota
	expanding
	// expandingInCycle is expanding, once the group has been reported to contain itself.
	expandingInCycle
	expanded
)

// declareEvents fills in m.Events and m.Groups.
func declareEvents(tree *syntax.Machine, m *machine.Machine, types *typeTable, report *reporter) *eventTable {
	t := &eventTable{report: report, m: m, sets: map[string]*eventSet{}}
	var groups []*eventSet
	for _, stmt := range tree.Body() {
		switch stmt := stmt.(type) {
		case *syntax.Events:
			for _, e := range stmt.List {
				t.declareEvent(e, stmt.Internal, types)
			}
		case *syntax.Group:
			set := t.add("group", stmt.Name)
			if set == nil {
				// The members of this second declaration are missing from the first.
				t.sets[stmt.Name.Text].hasErrors = true
				continue
			}
			set.group = stmt
			groups = append(groups, set)
		}
	}
	for _, set := range groups {
		t.expand(set, nil)
		m.Groups = append(m.Groups, &machine.Group{Decl: machine.Decl{Name: set.group.Name.Text, Span: set.span}, Events: set.events})
	}
	return t
}

// add declares a name, or reports that it is taken and returns nil.
func (t *eventTable) add(kind string, name syntax.Name) *eventSet {
	if first, taken := t.sets[name.Text]; taken {
		t.report.duplicate(kind, name, first.span)
		return nil
	}
	set := &eventSet{span: name.Span}
	t.sets[name.Text] = set
	t.names = append(t.names, name.Text)
	return set
}

func (t *eventTable) declareEvent(decl *syntax.Event, internal bool, types *typeTable) {
	set := t.add("event", decl.Name)
	if set == nil {
		return
	}
	e := &machine.Event{
		Decl:     t.report.declare(decl.Name, decl.Doc),
		Stored:   t.report.declareStored("event", decl.Name, decl.As, decl.Was),
		Index:    len(t.m.Events),
		Params:   types.params(decl),
		Internal: internal,
	}
	set.events = []*machine.Event{e}
	t.m.Events = append(t.m.Events, e)
}

// expand lists a group's events. through names the groups that led here.
func (t *eventTable) expand(set *eventSet, through []string) {
	if set.group == nil || set.expansion == expanded || set.expansion == expandingInCycle {
		return
	}
	name := set.group.Name
	if set.expansion == expanding {
		t.reportCycle(name, through[slices.Index(through, name.Text):])
		set.expansion = expandingInCycle
		set.hasErrors = true
		return
	}
	set.expansion = expanding
	through = append(through, name.Text)
	listed := make([]bool, len(t.m.Events))
	var events []*machine.Event
	for _, member := range t.report.withoutRepeats("member", set.group.Members) {
		inner := t.sets[member.Text]
		if inner == nil {
			t.reportUnknown(member, false)
			set.hasErrors = true
			continue
		}
		t.expand(inner, through)
		t.report.countGroupEvents(member.Span, len(inner.events))
		set.hasErrors = set.hasErrors || inner.hasErrors || t.report.overLimit
		if t.report.overLimit {
			continue
		}
		for _, e := range inner.events {
			if !listed[e.Index] {
				listed[e.Index] = true
				events = append(events, e)
			}
		}
	}
	set.events = events
	set.expansion = expanded
}

// reportCycle reports a group that contains itself. cycle starts with it, and ends with the group that names it again.
func (t *eventTable) reportCycle(name syntax.Name, cycle []string) {
	const mostShown = 12
	var chain strings.Builder
	for _, group := range cycle[:min(len(cycle), mostShown)] {
		fmt.Fprintf(&chain, "%.128s > ", group)
	}
	if len(cycle) > mostShown {
		chain.WriteString("... > ")
	}
	t.report.Add(diag.GroupCycle, name.Span, "group %s contains itself: %s%[1]s", name.Text, chain.String()).
		Suggest("remove %s from group %.128s", name.Text, cycle[len(cycle)-1])
}

// find returns what a name stands for, or nil.
func (t *eventTable) find(name string) *eventSet { return t.sets[name] }

// reportUnknown reports a name that is no event or group. It returns the one that was probably meant, or nil.
func (t *eventTable) reportUnknown(name syntax.Name, isState bool) *eventSet {
	fix := "declare it: `event " + name.Text + "`"
	if name.Text == "enter" || name.Text == "exit" {
		fix = "for a hook that runs on every " + name.Text + ", write `" + name.Text + " Hook`"
	} else if isState {
		fix = "name an event; " + name.Text + " is a state"
	}
	closest := t.report.unknownName("event", name, func() []string { return t.names }, fix)
	return t.sets[closest]
}
