package dsl_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

var charts = flag.Uint64("charts", 1000, "how many random statecharts to check")

// explored answers questions about everything that one machine can do.
type explored struct {
	m      *machine.Machine
	nodes  []*node
	trials []trial
}

func (x explored) anyTrial(is func(trial) bool) bool { return slices.ContainsFunc(x.trials, is) }

func (x explored) anyStep(is func(trial, step) bool) bool {
	return x.anyTrial(func(t trial) bool {
		return slices.ContainsFunc(t.steps, func(s step) bool { return is(t, s) })
	})
}

func (x explored) leadsTo(from *node, is func(*node) bool) bool {
	return slices.ContainsFunc(from.after(func(trial) bool { return true }), is)
}

func (n *node) isFinal() bool {
	return !slices.ContainsFunc(n.active, func(s *machine.State) bool { return s.IsLeaf() && !s.Final })
}

func (n *node) runs(owner *machine.State) bool {
	return n.has(owner) && !slices.ContainsFunc(n.active, func(s *machine.State) bool { return !owner.RunsDuring(s) })
}

func (n *node) takes(e *machine.Event) bool {
	return slices.ContainsFunc(n.trials, func(t trial) bool { return t.event == e && t.steps != nil })
}

func (n *node) canRest() bool {
	return slices.ContainsFunc(n.trials, func(t trial) bool { return t.event == nil && t.steps == nil })
}

func (t trial) choseAt(at diag.Span) bool {
	return slices.ContainsFunc(t.choices, func(c choice) bool { return c.rule.Span == at })
}

// refutes reports whether the machine can do what a finding says that it cannot.
func (x explored) refutes(d *diag.Diagnostic) bool {
	for _, s := range x.m.Scopes() {
		if x.refutesIn(s, d) {
			return true
		}
	}
	switch d.Code {
	case diag.UnusedRule, diag.UnreachableGuard, diag.OverriddenRule:
		return x.anyTrial(func(t trial) bool { return t.choseAt(d.Span) })
	case diag.UnusedEvent:
		return x.anyStep(func(t trial, _ step) bool { return t.event != nil && t.event.Span == d.Span })
	case diag.DeferredForever:
		return x.anyTrial(func(t trial) bool {
			return t.choseAt(d.Span) && x.leadsTo(t.from, func(n *node) bool { return n.takes(t.event) })
		})
	case diag.AlwaysCycle:
		return x.anyTrial(func(t trial) bool { return t.choseAt(d.Span) && isInCycle(t, d) && canRestAfter(t) })
	default:
		return false
	}
}

// isInCycle reports whether a trial is in the state that the message starts with, if it names any. Others can inherit the same rule.
func isInCycle(t trial, d *diag.Diagnostic) bool {
	return !strings.Contains(d.Message, " -> ") || slices.ContainsFunc(t.choices, func(c choice) bool { return strings.Contains(d.Message, ": "+c.source.Name+" -> ") })
}

func canRestAfter(t trial) bool {
	return slices.ContainsFunc(t.from.after(func(next trial) bool { return next.event == nil }), (*node).canRest)
}

// refutesIn is refutes for a finding about s, or about one of its hooks, jobs and time-outs.
func (x explored) refutesIn(s *machine.State, d *diag.Diagnostic) bool {
	isHere := func(use *machine.HookUse) bool { return use.Span == d.Span }
	named := s.Span == d.Span || slices.Contains(strings.Fields(strings.ReplaceAll(d.Message, ",", "")), s.Name) && s.IsLeaf()
	takenWhileRunning := func(e *machine.Event) bool {
		return slices.ContainsFunc(x.nodes, func(n *node) bool { return n.runs(s) && n.takes(e) })
	}
	switch {
	case d.Code == diag.UnreachableState && s.Span == d.Span:
		return slices.ContainsFunc(x.nodes, func(n *node) bool { return n.has(s) })
	case d.Code == diag.DeadEnd && named:
		return slices.ContainsFunc(x.nodes, func(n *node) bool { return n.has(s) && x.leadsTo(n, (*node).isFinal) })
	case slices.ContainsFunc(s.Exit, isHere) || slices.ContainsFunc(s.BeforeExit, isHere):
		return x.anyStep(func(_ trial, step step) bool { return slices.Contains(step.left, s) })
	case slices.ContainsFunc(s.BeforeEach, isHere):
		return x.anyStep(func(_ trial, step step) bool { return slices.ContainsFunc(step.sources, s.Contains) })
	case d.Code == diag.UnusedRule && len(s.Timeouts) > 0 && s.Timeouts[0].Span == d.Span:
		return takenWhileRunning(s.Timeouts[0].Event)
	case d.Code == diag.DeferredForever && len(s.Jobs) > 0 && s.Jobs[0].Span == d.Span:
		return takenWhileRunning(s.Jobs[0].Event)
	}
	return false
}

// missed returns the code of a finding that the machine deserves and has not got, or "".
func (x explored) missed(found diag.List) diag.Code {
	lacks := func(code diag.Code) bool {
		return !slices.ContainsFunc(found, func(d *diag.Diagnostic) bool { return d.Code == code })
	}
	for _, s := range x.m.Scopes() {
		isRejected := func(e *machine.Event) bool {
			return x.anyTrial(func(t trial) bool {
				return t.event == e && t.from.runs(s) && slices.ContainsFunc(t.choices, func(c choice) bool { return c.rule.Kind == machine.Reject && c.rule.If == nil })
			})
		}
		switch {
		case len(s.Timeouts) > 0 && lacks(diag.TimeoutRejected) && isRejected(s.Timeouts[0].Event):
			return diag.TimeoutRejected
		case len(s.Jobs) > 0 && lacks(diag.JobRejected) && isRejected(s.Jobs[0].Event):
			return diag.JobRejected
		case x.anyStep(func(t trial, step step) bool { return lacksArgument(s, t, step) }):
			return diag.HookArgument
		}
	}
	if !found.HasErrors() && lacks(diag.RegionConflict) && x.anyStep(func(_ trial, s step) bool { return s.hasConflict }) {
		return diag.RegionConflict
	}
	return ""
}

// lacksArgument reports whether a step sets off a hook of s that needs n, and has no n.
func lacksArgument(s *machine.State, t trial, step step) bool {
	needs := func(uses []*machine.HookUse) bool { return len(uses) > 0 && len(uses[0].Args) > 0 }
	setsOff := needs(s.Enter) && slices.Contains(step.entered, s) || needs(s.Exit) && slices.Contains(step.left, s) ||
		needs(s.BeforeEach) && slices.ContainsFunc(step.sources, s.Contains)
	return setsOff && (t.event == nil || t.event.ParamIndex("n") < 0)
}

func TestFindingsAgreeWithAnExhaustiveSearch(t *testing.T) {
	seen := map[diag.Code]bool{}
	for seed := range *charts {
		text := randomChart(seed)
		r := dsl.Compile([]byte(text), dsl.Options{})
		if slices.ContainsFunc(r.Findings, func(d *diag.Diagnostic) bool { return d.Code == diag.HookArgument }) {
			continue
		}
		x := explored{m: r.Draft, nodes: explore(r.Draft)}
		for _, n := range x.nodes {
			x.trials = append(x.trials, n.trials...)
		}
		for _, d := range r.Findings {
			seen[d.Code] = true
			require.False(t, x.refutes(d), "seed %d, line %d: %s\n%s", seed, d.Span.Start.Line, d.Message, text)
		}
		require.Empty(t, x.missed(r.Findings), "seed %d\n%s", seed, text)
	}
	for _, code := range []diag.Code{
		diag.AlwaysCycle, diag.JobRejected, diag.TimeoutRejected, diag.UnreachableState, diag.DeadEnd, diag.UnusedEvent,
		diag.UnusedRule, diag.UnusedHook, diag.UnreachableGuard, diag.OverriddenRule, diag.DeferredForever, diag.RegionConflict,
	} {
		assert.True(t, seen[code], "no machine had a finding of %s", code)
	}
}

// An editor checks a file at each key, so every slip must give an error and a draft that can be read.
func TestDraftsWithHolesCanBeRead(t *testing.T) {
	for seed := range *charts / 4 {
		words := strings.Split(strings.ReplaceAll(randomChart(seed), "\n", " \n "), " ")
		for slip := range uint64(4) {
			at := (seed*7919 + slip*104729) % uint64(len(words))
			words[at] = []string{"", "Nowhere", "S1", "stay", "S2", "parallel"}[(seed+slip)%6]
			text := strings.Join(words, " ")
			require.NotPanics(t, func() { readDraft(dsl.Compile([]byte(text), dsl.Options{Strict: slip == 0}).Draft) }, text)
		}
	}
}

func readDraft(m *machine.Machine) {
	if m == nil {
		return
	}
	m.Initial()
	m.Features()
	for _, source := range m.Sources {
		for _, d := range m.Decisions(source) {
			if d.Rule == nil {
				continue
			}
			_ = d.Rule.If.String()
			for _, arc := range d.Rule.Arcs(source) {
				arc.TargetName()
				arc.Leaving()
				arc.Entry().Possible()
			}
			if len(d.Rule.Targets) > 0 {
				d.Rule.Ends(source)
				d.Rule.Written()
			}
		}
	}
}
