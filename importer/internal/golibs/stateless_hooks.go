package golibs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// hook returns the hook for a function. It is named after that function if possible, and otherwise gets the label.
func (b *statelessBuilder) hook(arg goeval.Arg, kind, label string) *chart.Hook {
	hook := chart.Hook{Label: label, Origin: "the " + kind, At: arg.Site.Pos()}
	name := arg.Site.Name()
	if name != "" {
		hook.Origin += " " + chart.Quote(arg.Site.Text())
	}
	f := function(arg)
	if f == nil {
		hook.Label = cmp.Or(name, label)
		if !arg.Site.IsFixed() {
			return &hook
		}
		return b.m.SharedHook(kind+" "+arg.Site.Text(), hook)
	}
	condition, isOneLine := f.OnlyResult()
	switch {
	case f.Name != "":
		name, hook.Origin, hook.At = f.Name, "the "+kind+" "+f.Name, f.Site().Pos()
	case name == "" && kind == "guard" && isOneLine:
		name, hook.Origin = conditionLabel(condition.Text()), hook.Origin+" "+chart.Quote(condition.Text())
	}
	captured, constants := b.program.Captured(f)
	var values []string
	for _, c := range constants {
		values = append(values, strconv.Quote(c.String()))
	}
	if values != nil {
		hook.Origin += " with " + chart.Quote(diag.Join(values, "and"))
	}
	if name != "" && len(values) == 1 && !strings.Contains(values[0], " ") {
		name += " " + values[0]
	}
	// Where one function makes many callbacks, the place of each tells them apart better than a number would.
	if name != "" && (b.isFirst("name "+name) || f.Name != "") {
		hook.Label = name
	}
	if !b.hasPayloads && b.program.ReadsVariadic(f) {
		b.warnOfArguments(&hook.Comment, hook.At)
	}
	hook.SeesStep = b.program.Mentions(f, "GetTransition")
	return b.m.SharedHook(fmt.Sprint(kind, f.Site().Pos(), f.Site().Pos().Offset, captured), hook)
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

// filteredAction is an entry or exit action that runs for only some events.
type filteredAction struct {
	state *chart.State
	// index is the action's place among the state's hooks.
	index  int
	events []*chart.Event
}

// isLast reports whether the action is the same as a new one, and the last of its state so far.
func (f filteredAction) isLast(s *chart.State, next chart.StateHook) bool {
	return f.state == s && f.index == len(s.Hooks)-1 && s.Hooks[f.index].Hook == next.Hook && s.Hooks[f.index].When == next.When
}

func (b *statelessBuilder) addAction(s *chart.State, call goeval.Call) {
	use := chart.StateHook{When: chart.Enter}
	label := "enter " + s.Label
	if strings.HasPrefix(call.Name, "OnExit") {
		use.When, label = chart.Exit, "exit "+s.Label
	}
	action := call.Arg(0)
	var event *chart.Event
	if call.Name == "OnEntryFrom" || call.Name == "OnExitWith" {
		if event = b.eventOf(call); event == nil {
			return
		}
		action, label = call.Arg(1), label+" on "+event.Label
	}
	use.Hook = b.hook(action, "action", label)
	if event != nil {
		if n := len(b.filtered); n > 0 && b.filtered[n-1].isLast(s, use) {
			b.filtered[n-1].events = append(b.filtered[n-1].events, event)
			return
		}
		b.filtered = append(b.filtered, filteredAction{s, len(s.Hooks), []*chart.Event{event}})
	}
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
		if len(f.events) > 1 || slices.ContainsFunc(events, func(e *chart.Event) bool { return e != f.events[0] }) {
			var names []string
			for _, event := range f.events {
				names = append(names, strconv.Quote(event.Stored))
			}
			use.Hook.SeesStep = true
			use.Warn(diag.ChangedMeaning, use.Hook.At, "here this action ran only for %s, and its hook runs for any event, so it must test the event", diag.Join(names, "and"))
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
