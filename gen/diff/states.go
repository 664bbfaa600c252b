package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

func (c *comparison) compareInitials() {
	old := c.old.InitialEntry().Leaves()
	updated := c.new.InitialEntry().Leaves()
	was, now := old[0], updated[0]
	switch {
	case len(old) > 1 || len(updated) > 1:
		before := c.spellEntry(c.old.InitialEntry())
		after := c.spellEntry(c.new.InitialEntry())
		if before != after {
			c.report("the initial state is now %s, not %s", after, before)
		}
	case c.states[was] == now:
	case was.Name == now.Name:
		c.report("the initial state %s is now the one stored as %q, not %q", now.Name, now.As, was.As)
	default:
		c.report("the initial state is now %s, not %s", now.Name, was.Name)
	}
}

// compareStates compares what belongs to a source itself, and not to its rules.
func (c *comparison) compareStates(was, now *machine.State) {
	name := now.Describe()
	if len(c.oldStates[now]) > 1 {
		name = was.Describe() // Several states were merged, so say which of them is meant.
	}
	if was.Final && !now.Final {
		c.report("%s is no longer final", name)
	} else if now.Final && !was.Final {
		c.report("%s is now final", name)
	}
	compare := func(what, before, after string) {
		if before != after {
			c.effectsChanged[now] = true
			c.report("%s: its %s are now %s, not %s", name, what, cmp.Or(after, "none"), cmp.Or(before, "none"))
		}
	}
	compareArguments := func(old, updated []*machine.HookUse) {
		for _, mistake := range c.compareStateArguments(old, updated) {
			c.reportBreaking("hook %s", mistake) // Without a state's name, an inherited hook is reported once.
		}
	}
	oldPath := pathDown(nil, was)
	newPath := pathDown(nil, now)
	for _, list := range []hookList{enterHooks, exitHooks, beforeEnterHooks, beforeExitHooks, beforeEachHooks} {
		compare(list.name, list.spell(oldPath), list.spell(newPath))
		compareArguments(list.along(oldPath), list.along(newPath))
	}
	compare("time-outs", c.timeouts(was.InheritsFrom()), c.timeouts(now.InheritsFrom()))
	compare("jobs", c.jobs(was.InheritsFrom()), c.jobs(now.InheritsFrom()))
	compareArguments(jobHooks(was.InheritsFrom()), jobHooks(now.InheritsFrom()))
}

// hookList is one of the lists of hooks that a state has.
type hookList struct {
	name string
	of   func(*machine.State) []*machine.HookUse
	// innerFirst is set if the hooks of a state run before those of its parent.
	innerFirst bool
}

var (
	enterHooks       = hookList{name: "enter hooks", of: func(s *machine.State) []*machine.HookUse { return s.Enter }}
	exitHooks        = hookList{name: "exit hooks", of: func(s *machine.State) []*machine.HookUse { return s.Exit }, innerFirst: true}
	beforeEnterHooks = hookList{name: "`before enter` hooks", of: func(s *machine.State) []*machine.HookUse { return s.BeforeEnter }}
	beforeExitHooks  = hookList{name: "`before exit` hooks", of: func(s *machine.State) []*machine.HookUse { return s.BeforeExit }, innerFirst: true}
	beforeEachHooks  = hookList{name: "`before each` hooks", of: func(s *machine.State) []*machine.HookUse { return s.BeforeEach }}
)

// along returns the hooks of a path, which has its outermost state first, in the order in which they run.
func (l hookList) along(path []*machine.State) []*machine.HookUse {
	if l.innerFirst {
		path = slices.Clone(path)
		slices.Reverse(path)
	}
	var uses []*machine.HookUse
	for _, s := range path {
		uses = append(uses, l.of(s)...)
	}
	return uses
}

func (l hookList) spell(path []*machine.State) string {
	var texts []string
	for _, use := range l.along(path) {
		texts = append(texts, spellUse(use))
	}
	return strings.Join(texts, ", ")
}

// timeouts describes the states' time-outs in either machine, with the new machine's names for their events.
func (c *comparison) timeouts(states []*machine.State) string {
	var texts []string
	for _, s := range states {
		for _, t := range s.Timeouts {
			renamed := *t
			renamed.Event = cmp.Or(c.events[t.Event], t.Event)
			texts = append(texts, "`"+renamed.String()+"`")
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

// jobs describes the states' jobs in the same way.
func (c *comparison) jobs(states []*machine.State) string {
	var texts []string
	for _, s := range states {
		for _, job := range s.Jobs {
			texts = append(texts, "`run "+spellUse(&job.HookUse)+" fire "+cmp.Or(c.events[job.Event], job.Event).Name+"`")
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

func jobHooks(states []*machine.State) []*machine.HookUse {
	var uses []*machine.HookUse
	for _, s := range states {
		for _, job := range s.Jobs {
			uses = append(uses, &job.HookUse)
		}
	}
	return uses
}
