package syntax

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// MaxFileSize is the size in bytes of the largest file that [Parse] reads.
const MaxFileSize = 16 << 20

// These limits of the language let a program that builds a tree stop before the tree grows too large.
const (
	MaxDepth      = limit.Depth
	MaxStates     = limit.States
	MaxEvents     = limit.Events
	MaxRuleEvents = limit.RuleEvents
)

// countLimit bounds how many statements of some kinds there may be.
type countLimit struct {
	max int
	// perState is set if each state has a count of its own.
	perState bool
	// count returns how many one statement counts as. If it is nil, that is 1.
	count         func(tokenList) int
	message, hint string
}

const splitHint = "split it into smaller machines"

var stateLimit = &countLimit{max: limit.States, message: "too many states: the limit is 4,096 states", hint: splitHint}

// counter applies the limits to the outline of a machine. That is before its statements
// are parsed, so a file past a limit is refused quickly.
type counter struct {
	found  *diag.List
	totals map[*countLimit]int
	leaves int
	// exceeded is the first limit that has been passed.
	exceeded *countLimit
}

// checkLimits reports the first limit that the machine passes, and returns false if there is one.
func checkLimits(machine *rawStmt, found *diag.List) bool {
	c := &counter{found: found, totals: map[*countLimit]int{}}
	ok := c.countBlock(machine, 1)
	if !ok {
		return false
	}
	events := c.totals[eventLimit]
	pairs := c.leaves * events
	if pairs > limit.Pairs {
		found.Add(diag.Limit, machine.span(), "%d states and %d events make %d pairs; the limit is 1,000,000 pairs", c.leaves, events, pairs).
			Suggest(splitHint)
		return false
	}
	return true
}

// countBlock counts the statements in a block, where a state would be depth deep.
// It returns false once it has reported a limit.
func (c *counter) countBlock(parent *rawStmt, depth int) bool {
	own := map[*countLimit]int{}
	for _, raw := range parent.inner {
		switch {
		case raw.isState():
			ok := c.countState(raw, depth)
			if !ok {
				return false
			}
		case raw.spec == nil || raw.spec.limit == nil:
		case raw.spec.limit.perState:
			c.add(own, raw.spec.limit, raw)
		default:
			c.add(c.totals, raw.spec.limit, raw)
		}
		if c.exceeded != nil {
			c.found.Add(diag.Limit, raw.span(), "%s", c.exceeded.message).Suggest("%s", c.exceeded.hint)
			return false
		}
	}
	return true
}

func (c *counter) countState(raw *rawStmt, depth int) bool {
	if depth > limit.Depth {
		reportTooDeep(raw, c.found)
		return false
	}
	c.add(c.totals, stateLimit, raw)
	if !slices.ContainsFunc(raw.inner, (*rawStmt).isState) {
		c.leaves++
	}
	return c.countBlock(raw, depth+1)
}

func (c *counter) add(counts map[*countLimit]int, l *countLimit, raw *rawStmt) {
	n := 1
	if l.count != nil {
		n = l.count(raw.tokens)
	}
	counts[l] += n
	if counts[l] > l.max && c.exceeded == nil {
		c.exceeded = l
	}
}

// countListItems returns how many names a statement lists, without those inside brackets.
func countListItems(tokens tokenList) int {
	n := 1
	depth := 0
	for i := 1; i < len(tokens); i++ {
		depth += nesting(tokens[i].text)
		if depth == 0 && tokens[i].kind == identToken && tokens[i-1].text == "," {
			n++
		}
	}
	return n
}

func reportTooDeep(raw *rawStmt, found *diag.List) {
	found.Add(diag.Limit, raw.span(), "nested too deep: the limit is nesting %d deep", limit.Depth).
		Suggest("check that each state above is closed with }, or move inner states outwards")
}

// tooManyErrors reports whether parsing should stop.
func tooManyErrors(found diag.List) bool { return len(found) >= limit.SyntaxErrors }
