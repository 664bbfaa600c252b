package check

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// decision is the rule for one event at one level, and the name that it was given by.
type decision struct {
	rule *machine.Rule
	name *syntax.Name
}

// readRules goes through the file from the top, so that a hook's first use sets its signature.
func (c *checker) readRules() {
	next := 0
	var read func()
	read = func() {
		l := c.levels[next]
		next++
		l.decided, l.excused = make(map[*machine.Event]decision, len(l.body)), map[*machine.Event]bool{}
		for _, stmt := range l.body {
			switch stmt := stmt.(type) {
			case *syntax.State:
				read()
			case *syntax.On:
				c.readArc(l, stmt)
			case *syntax.Decline:
				c.decide(l, c.newRule(l, &stmt.Node, declineKind(stmt.Reject)), stmt.Events)
			case *syntax.Otherwise:
				c.readOtherwise(l, stmt)
			case *syntax.StateHook:
				c.readStateHook(l, stmt)
			case *syntax.After:
				c.readTimeout(l, stmt)
			}
		}
	}
	read()
}

func declineKind(reject bool) machine.RuleKind {
	if reject {
		return machine.Reject
	}
	return machine.Ignore
}

func (c *checker) newRule(l *level, node *syntax.Node, kind machine.RuleKind) *machine.Rule {
	rule := &machine.Rule{Kind: kind, Span: node.Span, Doc: node.Doc, Holder: l.state}
	c.rules = append(c.rules, rule)
	return rule
}

// decide gives the named events to the rule, and returns those that were still free.
func (c *checker) decide(l *level, rule *machine.Rule, names []syntax.Name) []*machine.Event {
	var taken []*machine.Event
	for i := range names {
		name := &names[i]
		set, meant := c.lookUpEvents(*name)
		if set == nil {
			l.murky = l.murky || c.unknowns.unparsed[name.Text]
			if meant != nil && c.canDecide(name.Span, len(meant.events)) {
				for _, e := range meant.events {
					l.excused[e] = true
				}
			}
			continue
		}
		if !c.canDecide(name.Span, len(set.events)) {
			continue
		}
		l.murky = l.murky || set.murky
		var twice []*machine.Event
		for _, e := range set.events {
			if _, ok := l.decided[e]; ok {
				twice = append(twice, e)
			} else {
				l.decided[e], taken = decision{rule, name}, append(taken, e)
			}
		}
		if len(twice) > 0 && c.canReport(name.Span) {
			c.reportTwice(l, name, twice)
		}
	}
	return taken
}

func (c *checker) reportTwice(l *level, name *syntax.Name, events []*machine.Event) {
	first := l.decided[events[0]].name
	d := c.found.Add(diag.DuplicatePair, name.Span, "%s decides %s twice: here and on line %d",
		l, diag.Join(machine.Names(events), "and"), first.Span.Start.Line).
		See(first.Span, "first here").
		Suggest("remove one; to choose between targets, write `on %s do Hook -> A | B`", events[0].Name)
	for _, via := range []*syntax.Name{first, name} {
		if via.Text != events[0].Name {
			d.Suggest("remove one; group %.128s includes %s", via.Text, events[0].Name)
		}
	}
}

func (c *checker) readOtherwise(l *level, stmt *syntax.Otherwise) {
	switch {
	case !l.state.IsLeaf():
		l.murky = true
		c.found.Add(diag.Misplaced, stmt.Span, "`otherwise` cannot stand in %s, which has states inside", l).
			Suggest("put it in each state inside that needs it, or name the events: `reject A, B`")
	case l.otherwise != nil:
		c.found.Add(diag.DuplicatePair, stmt.Span, "%s has a second `otherwise`", l).See(l.otherwise.Span, "the first").Suggest("remove one")
	default:
		l.otherwise = c.newRule(l, &stmt.Node, declineKind(stmt.Reject))
		l.otherwise.Otherwise = true
	}
}

func (c *checker) readStateHook(l *level, stmt *syntax.StateHook) {
	uses := &l.state.Enter
	if stmt.Exit {
		uses = &l.state.Exit
	}
	hook := c.useHook(stmt.Hook, signature{kind: machine.StateHook})
	for _, use := range *uses {
		if use.Hook == hook {
			c.duplicate("hook", stmt.Hook, use.Span).Suggest("remove one")
			return
		}
	}
	*uses = append(*uses, machine.HookUse{Hook: hook, Span: stmt.Span, Doc: stmt.Doc})
}
