package machine

import (
	"math/bits"
	"slices"
)

// Features says which parts of the language a machine uses, of those that make it a statechart.
// A machine without any is plain: each pair has one rule, each arc ends in one known leaf,
// and the leaf is all that the machine remembers.
type Features struct {
	Regions, History, Guards, Always, Defer, Jobs, BeforeHooks bool
	// StepArgs is set if a hook asks for from, event or to, or an enter or exit hook for a payload.
	StepArgs bool
}

// Features looks through the whole file.
func (m *Machine) Features() Features {
	f := Features{Regions: m.HasRegions(), History: len(m.Remembered()) > 0}
	hasArgs := func(use *HookUse) bool { return len(use.Args) > 0 }
	asksAboutStep := func(arg Arg) bool { return arg.Kind != PayloadArg }
	for _, s := range m.Scopes() {
		f.Jobs = f.Jobs || len(s.Jobs) > 0
		f.BeforeHooks = f.BeforeHooks || len(s.BeforeEnter)+len(s.BeforeExit)+len(s.BeforeEach) > 0
		f.StepArgs = f.StepArgs || slices.ContainsFunc(s.Enter, hasArgs) || slices.ContainsFunc(s.Exit, hasArgs)
		for _, t := range s.Timeouts {
			f.StepArgs = f.StepArgs || len(t.Args) > 0
		}
		for _, rule := range s.OwnRules {
			f.Guards = f.Guards || rule.If != nil
			f.Always = f.Always || rule.Always
			f.Defer = f.Defer || rule.Kind == Defer
			f.StepArgs = f.StepArgs || slices.ContainsFunc(rule.Args, asksAboutStep)
		}
	}
	return f
}

// IsPlain reports whether the machine uses none of the features.
func (f Features) IsPlain() bool { return f == Features{} }

// Names lists the features that are used, in words for a message.
func (f Features) Names() []string {
	var names []string
	for _, feature := range []struct {
		name   string
		isUsed bool
	}{
		{"parallel regions", f.Regions},
		{"history", f.History},
		{"guards", f.Guards},
		{"always rules", f.Always},
		{"deferred events", f.Defer},
		{"jobs", f.Jobs},
		{"before hooks", f.BeforeHooks},
		{"hooks that see their step", f.StepArgs},
	} {
		if feature.isUsed {
			names = append(names, feature.name)
		}
	}
	return names
}

// Remembered returns the parents whose history some target or initial state names, in the order of the file.
func (m *Machine) Remembered() []*State {
	var parents []*State
	add := func(places Places) {
		for _, p := range places {
			if p.History != NoHistory {
				parents = append(parents, p.State)
			}
		}
	}
	for _, s := range m.Scopes() {
		add(s.Initial)
		for _, rule := range s.OwnRules {
			for _, target := range rule.Targets {
				add(target.Places)
			}
		}
	}
	slices.SortFunc(parents, byOrder)
	return slices.Compact(parents)
}

// StateBits returns how many bits it takes to tell which states inside a region are active.
// A region needs enough to number its members, and those of the largest parallel state among them.
func (s *State) StateBits() int {
	inner := 0
	for _, member := range s.Members() {
		sum := 0
		for _, region := range member.Children {
			sum += region.StateBits()
		}
		inner = max(inner, sum)
	}
	return s.MemberBits() + inner
}

// MemberBits returns how many bits it takes to number a region's members. The root's
// are numbered from 1, since the zero State is no state. Any other's are numbered from 0.
func (s *State) MemberBits() int {
	highest := len(s.Members())
	if s.Parent != nil {
		highest--
	}
	return bits.Len(uint(highest))
}
