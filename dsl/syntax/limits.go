package syntax

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// The limits of the language. They are applied before statements are parsed,
// so a file past one is refused quickly.
const (
	MaxFileSize = 16 << 20
	MaxDepth    = 32
	maxStates   = 4096
	maxEvents   = 4096
	maxGroups   = 4096
	maxPairs    = 1_000_000
	// MaxTypeLength keeps Go's parser and checker, which recurse, within bounds. The checker applies it.
	MaxTypeLength = 1024
	// maxPerState bounds a state's enter, exit and after lines together. Each leaf inside pays for them.
	maxPerState = 64

	// maxMistakes keeps a file that is no machine at all from flooding the terminal.
	maxMistakes = 1000
)

type census struct{ states, leaves, events, groups int }

func (p *parser) withinLimits(machine *phrase) bool {
	var c census
	if !p.count(machine, 1, &c) {
		return false
	}
	if pairs := c.leaves * c.events; pairs > maxPairs {
		p.found.Add(diag.Limit, machine.span(), "%d states and %d events make %d pairs; the limit is 1,000,000 pairs", c.leaves, c.events, pairs).
			Suggest("split it into smaller machines")
		return false
	}
	return true
}

func (p *parser) count(parent *phrase, depth int, c *census) bool {
	own := 0
	for _, ph := range parent.inner {
		switch {
		case ph.isState() && depth > MaxDepth:
			p.tooDeep(ph)
			return false
		case ph.isState():
			c.states++
			if !slices.ContainsFunc(ph.inner, (*phrase).isState) {
				c.leaves++
			}
			if !p.count(ph, depth+1, c) {
				return false
			}
		case ph.keyword() == "event":
			c.events += declaredEvents(ph.tokens)
		case ph.keyword() == "group":
			c.groups++
		case ph.keyword() == "enter" || ph.keyword() == "exit" || ph.keyword() == "after":
			own++
		}
		switch {
		case own > maxPerState:
			p.found.Add(diag.Limit, ph.span(), "too many enter, exit and after lines: the limit is %d in a state", maxPerState).
				Suggest("let one hook do the work of several")
			return false
		case c.states > maxStates:
			return p.tooMany(ph, "states")
		case c.events > maxEvents:
			return p.tooMany(ph, "events")
		case c.groups > maxGroups:
			return p.tooMany(ph, "groups")
		}
	}
	return true
}

func declaredEvents(tokens []token) int {
	n, depth := 1, 0
	for i, t := range tokens[1:] {
		if depth += nesting(t.text); depth == 0 && t.kind == identToken && tokens[i].text == "," {
			n++
		}
	}
	return n
}

func (p *parser) tooMany(ph *phrase, what string) bool {
	p.found.Add(diag.Limit, ph.span(), "too many %s: the limit is 4,096 %[1]s", what).Suggest("split it into smaller machines")
	return false
}

func (p *parser) tooDeep(ph *phrase) {
	p.found.Add(diag.Limit, ph.span(), "nested too deep: the limit is nesting %d deep", MaxDepth).
		Suggest("check that each state above is closed with }, or move inner states outwards")
}

func (p *parser) gaveUp() bool { return len(p.found) >= maxMistakes }
