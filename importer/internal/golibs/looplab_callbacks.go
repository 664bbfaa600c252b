package golibs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
	"github.com/fsmgen/fsmgen/importer/internal/goeval"
)

// moments are the prefixes of callbacks' keys, in the order in which the callbacks run.
var moments = []string{"before", "leave", "enter", "after"}

// callback is an entry of Callbacks. It is for every step if it has neither a state nor an event.
type callback struct {
	moment string
	state  *chart.State
	event  *chart.Event
	hook   *chart.Hook
	// mayCancel is set if the callback can refuse the transition.
	mayCancel bool
}

// rank orders callbacks as they run: by their moments, and a named one before the one for every step.
func (c callback) rank() int {
	rank := 2 * slices.Index(moments, c.moment)
	if c.state == nil && c.event == nil {
		rank++
	}
	return rank
}

func (b *looplabBuilder) addCallbacks(entries []goeval.Entry) {
	var callbacks []callback
	for _, entry := range entries {
		name := b.constant(goeval.Arg{Value: entry.Key, Site: entry.KeySite}, "a callback")
		if name == nil {
			continue
		}
		c, ok := b.parseKey(name.Text)
		if !ok {
			b.m.Root.Warn(diag.NotImported, entry.KeySite.Pos(), "the callback %q is left out, because it names no state or event of the transitions", name.Text)
			continue
		}
		b.describe(&c, name.Text, entry)
		callbacks = append(callbacks, c)
	}
	slices.SortStableFunc(callbacks, func(a, b callback) int { return cmp.Compare(a.rank(), b.rank()) })
	// Exit hooks run after all that can refuse, so one kind for all keeps the order of the leave callbacks.
	leaving := chart.Exit
	if slices.ContainsFunc(callbacks, func(c callback) bool { return c.moment == "leave" && c.mayCancel }) {
		leaving = chart.BeforeExit
	}
	entering := b.eventsInto()
	for _, c := range callbacks {
		switch c.moment {
		case "before":
			b.addBefore(c, leaving)
		case "leave":
			b.addToStates(c, leaving)
		case "enter":
			b.addToStates(c, chart.Enter)
		default:
			b.addAfter(c, entering)
		}
	}
}

// parseKey reads a key as the library does. A bare name means entering a state, or else the end of an event.
func (b *looplabBuilder) parseKey(text string) (c callback, ok bool) {
	moment, name, _ := strings.Cut(text, "_")
	switch {
	case !slices.Contains(moments, moment):
		if c, ok := b.parseKey("enter_" + text); ok && c.state != nil {
			return c, true
		}
		c, _ = b.parseKey("after_" + text)
		return c, c.event != nil
	case moment == "leave" || moment == "enter":
		if name == "state" {
			return callback{moment: moment}, true
		}
		state := find(b.states, name, b.guesses)
		return callback{moment: moment, state: state}, state != nil
	case name == "event":
		return callback{moment: moment}, true
	}
	event := find(b.events, name, b.guesses)
	return callback{moment: moment, event: event}, event != nil
}

// find returns the state or event with a name. A key that is spelled out, such as "enter_paid", also finds the guess StatePaid.
func find[T any](byKey map[key]*T, name string, guesses []guess) *T {
	if found := byKey[key{value: name}]; found != nil {
		return found
	}
	for _, g := range guesses {
		if found := byKey[key{value: g.name}]; found != nil && strings.EqualFold(withoutKind(g.name), strings.Join(chart.Words(name), " ")) {
			return found
		}
	}
	return nil
}

// describe gives a callback its hook, from what the callback's code does with its *fsm.Event.
func (b *looplabBuilder) describe(c *callback, key string, entry goeval.Entry) {
	subject := map[string]string{"before": "event", "after": "event", "leave": "state", "enter": "state"}[c.moment]
	if c.state != nil {
		subject = c.state.Label
	} else if c.event != nil {
		subject = c.event.Label
	}
	hook := &chart.Hook{Label: c.moment + " " + subject, Origin: fmt.Sprintf("the callback %q", key), At: entry.KeySite.Pos()}
	hook.AddDoc(b.comments.Take(entry.KeySite))
	b.warnIfConditional(&hook.Comment, entry.Branch)
	uses := goeval.Uses{IsPassedOn: true}
	if f := function(entry.Arg); f != nil {
		uses = b.program.UsesOfLast(f)
		if f.Name != "" {
			hook.Origin += ", which is " + f.Name
			hook.At = f.Site().Pos()
		}
	}
	has := func(member string) bool { return !uses.Members[member].IsZero() }
	hook.SeesStep = c.state == nil && c.event == nil || uses.IsPassedOn || has("Src") || has("Dst") || has("Event")
	c.hook = hook
	c.mayCancel = uses.IsPassedOn || has("Cancel")
	b.warnOfUses(c, uses)
}

func (b *looplabBuilder) warnOfUses(c *callback, uses goeval.Uses) {
	warn := func(member string, code diag.Code, message string) {
		if site := uses.Members[member]; !site.IsZero() {
			c.hook.Warn(code, site.Pos(), "%s", message)
		}
	}
	if site := uses.Members["Args"]; !site.IsZero() {
		b.warnOfArguments(&c.hook.Comment, site.Pos())
	}
	warn("Async", diag.NotImported, "a step cannot be suspended; give the wait a state of its own, with a job")
	if c.moment == "before" || c.moment == "leave" {
		warn("Err", diag.ChangedMeaning, "setting Err did not stop the transition, but a hook that returns an error does")
	} else {
		warn("Err", diag.ChangedMeaning, "a hook cannot fail once the state has changed; if the sender needs this error, move the work to the arc's hook")
	}
}

func (b *looplabBuilder) addBefore(c callback, leaving chart.When) {
	if c.event != nil {
		for _, arc := range b.arcsOn[c.event] {
			arc.Actions = append(arc.Actions, c.hook)
		}
		return
	}
	if leaving == chart.BeforeExit {
		c.hook.Warn(diag.ChangedMeaning, c.hook.At, "this callback now runs after the leave callbacks, and not before them")
	}
	b.m.Root.AddHook(chart.BeforeEach, c.hook)
}

// addToStates gives a hook to its state, or to every state that a transition leaves or enters.
func (b *looplabBuilder) addToStates(c callback, when chart.When) {
	if c.state != nil {
		c.state.AddHook(when, c.hook)
		return
	}
	needsIt := map[*chart.State]bool{}
	for _, arc := range b.arcs {
		if arc.to != arc.from && when == chart.Enter {
			needsIt[arc.to] = true
		} else if arc.to != arc.from {
			needsIt[arc.from] = true
		}
	}
	for _, s := range b.order {
		if needsIt[s] {
			s.AddHook(when, c.hook)
		}
	}
}

// eventsInto returns, for each state that is entered by just one event and no start, that event.
func (b *looplabBuilder) eventsInto() map[*chart.State]*chart.Event {
	only := map[*chart.State]*chart.Event{b.m.Root.Initial[0].State: nil}
	for pair, arc := range b.arcs {
		if arc.to == arc.from {
			continue
		}
		if other, isEntered := only[arc.to]; isEntered && other != pair.event {
			only[arc.to] = nil
		} else {
			only[arc.to] = pair.event
		}
	}
	return only
}

// addAfter makes an after callback an enter hook where that runs in just the same steps, and otherwise an arc's hook.
func (b *looplabBuilder) addAfter(c callback, entering map[*chart.State]*chart.Event) {
	if c.event == nil {
		b.addToStates(c, chart.Enter)
		for _, arc := range b.arcs {
			if arc.to == arc.from {
				b.addAfterAction(arc, c.hook)
			}
		}
		return
	}
	arcs := b.arcsOn[c.event]
	canEnter := !slices.ContainsFunc(arcs, func(arc *looplabArc) bool { return arc.to == arc.from || entering[arc.to] != c.event })
	hasIt := map[*chart.State]bool{}
	for _, arc := range arcs {
		if !canEnter {
			b.addAfterAction(arc, c.hook)
		} else if !hasIt[arc.to] {
			hasIt[arc.to] = true
			arc.to.AddHook(chart.Enter, c.hook)
		}
	}
}

func (b *looplabBuilder) addAfterAction(arc *looplabArc, hook *chart.Hook) {
	arc.Actions = append(arc.Actions, hook)
	switch {
	case arc.to != arc.from && b.isFirst("moves "+hook.Origin):
		hook.Warn(diag.ChangedMeaning, hook.At, "this callback now runs before the state changes, and so before the leave and enter callbacks")
	case b.m.Root.HasHook(chart.BeforeEach) && b.isFirst("stays "+hook.Origin):
		hook.Warn(diag.ChangedMeaning, hook.At, "as an arc's hook, this callback now runs before the before_event callback")
	}
}
