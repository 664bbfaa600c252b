package check

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// A short name can stand for thousands of events, so the size of a file does not bound the work of checking it. These do.
const (
	// maxGroupEvents bounds the events that the members of all groups stand for, added up.
	maxGroupEvents = 10_000_000
	// maxRuleEvents bounds the events that the names in all rules stand for. It is twice the limit on pairs.
	maxRuleEvents = 2_000_000
	// maxFindings ends the search for repeats, of which a file can hold millions.
	maxFindings = 10_000
	// maxLongNameBytes bounds the names that are too long, added up, since thousands of findings can repeat one.
	maxLongNameBytes = 10_000
)

// budget is what the checker has used of its limits.
type budget struct {
	groupEvents, ruleEvents, longNameBytes int
	// exceeded is set once a limit is reported. From then on no group is expanded, and no rule decides an event.
	exceeded bool
}

// exceed reports a limit, and ends the work that could be large.
func (c *checker) exceed(at diag.Span, format string, args ...any) *diag.Diagnostic {
	c.budget.exceeded = true
	return c.found.Add(diag.Limit, at, format, args...)
}

// reportLongName reports a name that is too long. The file's other mistakes are still found, unless such names are huge.
func (c *checker) reportLongName(name syntax.Name) {
	finding := c.found.Add(diag.Limit, name.Span, "this name is too long: the limit is %d bytes", maxNameLength).
		Suggest("shorten it; a state or event can keep this spelling with `as`")
	c.budget.longNameBytes += len(name.Text)
	if c.budget.longNameBytes > maxLongNameBytes {
		c.budget.exceeded = true
		finding.Message += "; until it is shorter, the rules are not checked in full"
	}
}

// canExpand counts the events of one member of a group, and reports whether they are within the limit.
func (c *checker) canExpand(at diag.Span, events int) bool {
	c.budget.groupEvents += events
	if c.budget.groupEvents > maxGroupEvents && !c.budget.exceeded {
		c.exceed(at, "the members of the groups stand for too many events: the limit is 10,000,000 in all groups").
			Suggest("put fewer groups inside other groups")
	}
	return !c.budget.exceeded
}

// canDecide counts the events of one name in a rule, and reports whether they are within the limit.
func (c *checker) canDecide(at diag.Span, events int) bool {
	c.budget.ruleEvents += events
	if c.budget.ruleEvents > maxRuleEvents && !c.budget.exceeded {
		c.exceed(at, "the names in the rules stand for too many events: the limit is 2,000,000 in all rules").
			Suggest("remove rules that repeat others, or that every state inside overrides")
	}
	return !c.budget.exceeded
}

// canReport reports whether there is room for one more finding about a repeat.
func (c *checker) canReport(at diag.Span) bool {
	if len(*c.found) < maxFindings {
		return true
	}
	if !c.budget.exceeded {
		c.exceed(at, "stopped here: the limit is 10,000 errors a file").Suggest("fix those above and run again")
	}
	return false
}
