package golibs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// hook returns the hook for a function. It is named after that function if possible, and otherwise gets the label.
func (b *statelessBuilder) hook(arg goeval.Arg, kind, label string) *chart.Hook {
	f := function(arg)
	hook := chart.Hook{Label: label, Origin: "the " + kind, At: arg.Site.Pos()}
	key := fmt.Sprint(hook.At, hook.At.Offset)
	switch name := arg.Site.Name(); {
	case f != nil && f.Name != "":
		hook.Label, hook.Origin, hook.At = f.Name, hook.Origin+" "+f.Name, f.Site().Pos()
		key = fmt.Sprint(hook.At, hook.At.Offset)
	case name != "":
		// A variable can hold another function each time, and a call can make another.
		hook.Origin += " " + chart.Quote(arg.Site.Text())
		if b.isFirst("name " + name) {
			hook.Label = name
		}
		key = arg.Site.Text()
		if f != nil {
			key += fmt.Sprint(f.Site().Pos().Offset)
		}
	case f != nil && kind == "guard":
		if condition, ok := f.OnlyResult(); ok {
			hook.Label, hook.Origin = conditionLabel(condition.Text()), hook.Origin+" "+chart.Quote(condition.Text())
		}
	}
	if f != nil && !b.hasPayloads && b.program.ReadsVariadic(f) && b.isFirst("args") {
		hook.Warn(diag.NotImported, hook.At, "arguments have no types in the source, so the events have no payloads yet; declare each as in `event Pay(amount int)`")
	}
	hook.SeesStep = f != nil && b.program.Mentions(f, "GetTransition")
	return b.m.SharedHook(kind+" "+key, hook)
}

// conditionLabel returns words for Go's `o.total > limit`, without the receivers.
func conditionLabel(expression string) string {
	fields := strings.Fields(chart.ConditionLabel(expression))
	for i, field := range fields {
		name, _, _ := strings.Cut(field, "(")
		fields[i] = field[strings.LastIndexByte(name, '.')+1:]
	}
	return strings.Join(fields, " ")
}

// filteredAction is an entry or exit action that runs for only one event.
type filteredAction struct {
	state *chart.State
	// index is the action's place among the state's hooks.
	index int
	event *chart.Event
}

func (b *statelessBuilder) addAction(s *chart.State, call goeval.Call) {
	use := chart.StateHook{When: chart.Enter}
	label := "enter " + s.Label
	if strings.HasPrefix(call.Name, "OnExit") {
		use.When, label = chart.Exit, "exit "+s.Label
	}
	action := call.Arg(0)
	if call.Name == "OnEntryFrom" || call.Name == "OnExitWith" {
		event := b.eventOf(call)
		if event == nil {
			return
		}
		action, label = call.Arg(1), label+" on "+event.Label
		b.filtered = append(b.filtered, filteredAction{s, len(s.Hooks), event})
	}
	use.Hook = b.hook(action, "action", label)
	use.AddDoc(b.comments.Take(call.Site))
	b.warnIfConditional(&use.Comment, call.Branch)
	if f := function(action); f == nil || !f.NeverFails() {
		b.canExitFail = b.canExitFail || use.When == chart.Exit
		if use.When == chart.Enter && b.isFirst("fails "+use.Hook.At.String()) {
			use.Warn(diag.ChangedMeaning, action.Site.Pos(), "an enter hook cannot fail; if this action can, write `before enter`, whose error refuses the step")
		}
	}
	s.Hooks = append(s.Hooks, use)
}

func (b *statelessBuilder) addObservers(call goeval.Call) {
	for _, arg := range call.Args {
		hook := b.hook(arg, call.Name+" callback", call.Name)
		hook.SeesStep = true
		if call.Name == "OnTransitioned" {
			b.afterEach = append(b.afterEach, hook)
			continue
		}
		hook.Warn(diag.ChangedMeaning, call.Site.Pos(), "this callback now runs once for each step, internal transitions included, and before the exit hooks")
		b.m.Root.AddHook(chart.BeforeEach, hook)
	}
}

// finishHooks does what needs the whole machine.
func (b *statelessBuilder) finishHooks() {
	entering, leaving := b.eventsAround()
	for _, f := range b.filtered {
		use := &f.state.Hooks[f.index]
		events := entering[f.state]
		if use.When == chart.Exit {
			events = leaving[f.state]
		}
		if slices.ContainsFunc(events, func(e *chart.Event) bool { return e != f.event }) {
			use.Hook.SeesStep = true
			use.Warn(diag.ChangedMeaning, use.Hook.At, "this action ran only for %q, and its hook runs for any event, so it must test the event", f.event.Stored)
		}
	}
	for s := range b.m.Root.All() {
		// Exit hooks run after all that can refuse, so one kind for all keeps their order.
		for i := range s.Hooks {
			if s.Hooks[i].When == chart.Exit && b.canExitFail {
				s.Hooks[i].When = chart.BeforeExit
			}
		}
		for _, hook := range b.afterEach {
			if s.IsLeaf() {
				s.AddHook(chart.Enter, hook)
			}
		}
	}
	b.warnIfEnteredAtStart(b.m.Root.Initial[0].State)
}

// eventsAround returns up to two of the events that may enter each state, and of those that may leave it.
func (b *statelessBuilder) eventsAround() (entering, leaving map[*chart.State][]*chart.Event) {
	entering, leaving = map[*chart.State][]*chart.Event{}, map[*chart.State][]*chart.Event{}
	add := func(events map[*chart.State][]*chart.Event, s *chart.State, event *chart.Event) {
		if len(events[s]) < 2 && !slices.Contains(events[s], event) {
			events[s] = append(events[s], event)
		}
	}
	// moves has the events of the arcs that each state holds or inherits.
	moves := map[*chart.State][]*chart.Event{}
	for holder := range b.m.Root.All() {
		moves[holder] = slices.Clone(moves[holder.Parent])
		for _, rule := range holder.Rules {
			for _, to := range targetsOf(holder, rule) {
				add(moves, holder, rule.Events[0])
				for s := leafOf(to); s != nil && (s == holder || !s.Contains(holder)); s = s.Parent {
					add(entering, s, rule.Events[0])
				}
				for s := holder; !s.Contains(to); s = s.Parent {
					add(leaving, s, rule.Events[0])
				}
			}
		}
		for _, event := range moves[holder] {
			add(leaving, holder, event)
		}
	}
	return entering, leaving
}
