package check

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// maxParams bounds the work that each pair of the table can take.
const maxParams = 64

// eventSet is what a name in a rule stands for: one event, or a group's.
type eventSet struct {
	span   diag.Span
	events []*machine.Event
	// group is nil for an event.
	group               *syntax.Group
	expanding, expanded bool
	// inCycle is set once the group is reported to contain itself.
	inCycle bool
	// murky is set when a reported mistake hides some of a group's members.
	murky bool
}

func (c *checker) declareEvents() {
	var groups []*eventSet
	for _, stmt := range c.file.Machine.Body() {
		switch stmt := stmt.(type) {
		case *syntax.Events:
			for _, e := range stmt.List {
				c.declareEvent(e)
			}
		case *syntax.Group:
			if set := c.newEventSet("group", stmt.Name); set != nil {
				set.group, groups = stmt, append(groups, set)
			}
		}
	}
	for _, set := range groups {
		c.expand(set, nil)
		c.m.Groups = append(c.m.Groups, &machine.Group{Decl: machine.Decl{Name: set.group.Name.Text, Span: set.span}, Events: set.events})
	}
}

func (c *checker) newEventSet(what string, name syntax.Name) *eventSet {
	if first := c.eventSets[name.Text]; first != nil {
		c.duplicate(what, name, first.span)
		first.murky = first.murky || what == "group"
		return nil
	}
	set := &eventSet{span: name.Span}
	c.eventSets[name.Text], c.eventNames = set, append(c.eventNames, name.Text)
	return set
}

func (c *checker) declareEvent(decl *syntax.Event) {
	set := c.newEventSet("event", decl.Name)
	if set == nil {
		return
	}
	e := &machine.Event{
		Decl:   c.declare(decl.Name, decl.Doc),
		Stored: c.storedNames("event", decl.Name, decl.As, decl.Was),
		Index:  len(c.m.Events),
		Params: c.params(decl),
	}
	set.events, c.m.Events = []*machine.Event{e}, append(c.m.Events, e)
}

// params leaves the Type of a parameter nil where it reports one.
func (c *checker) params(decl *syntax.Event) []machine.Param {
	if len(decl.Params) > maxParams {
		c.found.Add(diag.Limit, decl.Name.Span, "event %s has too many parameters: the limit is %d", decl.Name.Text, maxParams).
			Suggest("pass them as one struct")
		return []machine.Param{{}}
	}
	params := make([]machine.Param, len(decl.Params))
	names := make([]syntax.Name, len(decl.Params))
	typed := 0
	for i, p := range decl.Params {
		names[i], params[i] = p.Name, machine.Param{Name: c.declare(p.Name, "").Name, Span: p.Name.Span}
		if p.Type == nil {
			continue
		}
		var t *machine.Type
		if at := p.Type.Span.Start.Offset; at == p.Name.Span.End.Offset && c.file.Source[at] == '.' {
			c.unnamedParam(diag.Span{Start: p.Name.Span.Start, End: p.Type.Span.End})
		} else {
			t = c.resolveParamType(p)
		}
		for ; typed <= i; typed++ {
			params[typed].Type = t
		}
	}
	if typed < len(params) {
		c.unnamedParam(params[len(params)-1].Span)
	} else {
		c.repeats("parameter", names)
	}
	return params
}

// resolveParamType also catches `int count`, in the order of C and Java.
func (c *checker) resolveParamType(p *syntax.Param) *machine.Type {
	t := c.resolveType(p.Type.Span)
	_, namedLikeType := types.Universe.Lookup(p.Name.Text).(*types.TypeName)
	if t != nil && namedLikeType && slices.Equal(t.Locals(), []string{t.String()}) && !token.IsExported(t.String()) {
		c.found.Add(diag.InvalidType, p.Name.Span, "this reads as a parameter called %s, of type %s", p.Name.Text, t).
			Suggest("the name comes first, as in Go: `%s %s`", t, p.Name.Text)
		return nil
	}
	return t
}

func (c *checker) unnamedParam(at diag.Span) {
	c.found.Add(diag.InvalidType, at, "a parameter needs a name and a type, and `%s` is only one of them", c.file.Source[at.Start.Offset:at.End.Offset]).
		Suggest("write it as `name Type`, as in `amount int`")
}

// expand lists a group's events. through names the groups that led here.
func (c *checker) expand(set *eventSet, through []string) {
	if set.group == nil || set.expanded {
		return
	}
	name := set.group.Name
	if set.expanding {
		if !set.inCycle {
			c.reportCycle(name, through[slices.Index(through, name.Text):])
		}
		set.inCycle = true
		set.murky = true
		return
	}
	set.expanding, through = true, append(through, name.Text)
	has := make([]bool, len(c.m.Events))
	var events []*machine.Event
	for _, member := range c.repeats("member", set.group.Members) {
		inner, _ := c.lookUpEvents(member)
		if inner == nil {
			set.murky = true
			continue
		}
		c.expand(inner, through)
		set.murky = set.murky || inner.murky
		if !c.canExpand(member.Span, len(inner.events)) {
			set.murky = true
			continue
		}
		for _, e := range inner.events {
			if !has[e.Index] {
				has[e.Index], events = true, append(events, e)
			}
		}
	}
	set.events, set.expanded = events, true
}

// reportCycle reports a group that contains itself. circle starts with it, and ends with the group that names it again.
func (c *checker) reportCycle(name syntax.Name, circle []string) {
	const mostShown = 12
	var path strings.Builder
	for _, group := range circle[:min(len(circle), mostShown)] {
		fmt.Fprintf(&path, "%.128s > ", group)
	}
	if len(circle) > mostShown {
		path.WriteString("... > ")
	}
	c.found.Add(diag.GroupCycle, name.Span, "group %s contains itself: %s%[1]s", name.Text, path.String()).
		Suggest("remove %s from group %.128s", name.Text, circle[len(circle)-1])
}

// lookUpEvents returns what a name stands for, or else what it was probably meant to.
func (c *checker) lookUpEvents(name syntax.Name) (set, meant *eventSet) {
	if set := c.eventSets[name.Text]; set != nil {
		return set, nil
	}
	fix := "declare it: `event " + name.Text + "`"
	if name.Text == "enter" || name.Text == "exit" {
		fix = "for a hook that runs on every " + name.Text + ", write `" + name.Text + " Hook`"
	} else if c.states[name.Text] != nil {
		fix = "name an event; " + name.Text + " is a state"
	}
	closest := c.unknown("event", name, func() []string { return c.eventNames }, fix)
	return nil, c.eventSets[closest]
}
