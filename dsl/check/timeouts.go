package check

import (
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func (c *checker) readTimeout(l *level, stmt *syntax.After) {
	t := &machine.Timeout{Span: stmt.Span, Doc: stmt.Doc}
	if stmt.Hook != nil {
		t.Hook = c.useHook(*stmt.Hook, signature{kind: machine.DurationHook})
	} else {
		t.Duration = c.duration(stmt.Duration)
	}
	switch set, _ := c.lookUpEvents(stmt.Event); {
	case set == nil:
	case set.group != nil:
		c.found.Add(diag.UnknownName, stmt.Event.Span, "a time-out fires one event, and %s is a group", stmt.Event.Text).
			Suggest("name one of its events")
	case len(set.events[0].Params) > 0:
		c.found.Add(diag.TimeoutPayload, stmt.Event.Span, "a time-out cannot fire %s, which needs a payload", stmt.Event.Text).
			See(set.span, "declared here").Suggest("declare an event without parameters for the time-out")
	default:
		t.Event, l.state.Timeouts = set.events[0], append(l.state.Timeouts, t)
	}
}

func (c *checker) duration(number *syntax.Number) time.Duration {
	d, err := time.ParseDuration(number.Text)
	switch {
	case err != nil && strings.Trim(number.Text, "0123456789.") == "":
		c.found.Add(diag.InvalidDuration, number.Span, "%s has no unit", number.Text).Suggest("write %ss for seconds, or use ms, m or h", number.Text)
	case err != nil:
		c.found.Add(diag.InvalidDuration, number.Span, "%s is not a duration that Go can hold", number.Text).
			Suggest("use the units ms, s, m and h, as in 500ms or 1h30m; a day is 24h")
	case d <= 0:
		c.found.Add(diag.InvalidDuration, number.Span, "a time-out must be longer than zero").
			Suggest("to go on at once, raise the event from an enter hook")
	}
	return d
}

// checkTimeouts finds time-outs that could only end in an error.
func (c *checker) checkTimeouts() {
	for _, l := range c.levels {
		if len(l.state.Timeouts) == 0 {
			continue
		}
		leaves := timedLeaves(l.state)
		for _, t := range l.state.Timeouts {
			var rejecting []*machine.State
			for _, leaf := range leaves {
				if rule := leaf.Rules[t.Event.Index]; rule != nil && rule.Kind == machine.Reject {
					rejecting = append(rejecting, leaf)
				}
			}
			if len(rejecting) > 0 {
				c.found.Add(diag.TimeoutRejected, t.Span, "this time-out fires %s, which is rejected in state %s",
					t.Event.Name, diag.Join(machine.Names(rejecting), "and")).
					See(rejecting[0].Rules[t.Event.Index].Span, "rejected here").
					Suggest("handle it there with `on %s ...`, or `ignore %[1]s`", t.Event.Name)
			}
		}
	}
}

// timedLeaves returns the leaves in which the time-outs of s run.
func timedLeaves(s *machine.State) (leaves []*machine.State) {
	for _, leaf := range s.Leaves() {
		if leaf.Parent != nil && (leaf == s || !leaf.Final) {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}
