package diagram

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// way is one path from a state to a target. It is one arrow, or an arrow into a choice and one out of it.
type way struct {
	arrows     []*arrow
	conditions []chart.Condition
	actions    []*chart.Hook
	// outcome is the label of the branch of a choice, if that is not a guard. branchAction is that branch's action.
	outcome      string
	branchAction *chart.Hook
	// choice is the last choice that the way comes out of, or nil.
	choice *node
	defers bool
	// unguarded counts the arrows of the way that have no guard. Each of those applies only if no other beside it does.
	unguarded int
}

func (w *way) last() *arrow { return w.arrows[len(w.arrows)-1] }

// waysOf returns what sets an arrow off, and where it can lead.
func (c *converter) waysOf(a *arrow) ([]*chart.Event, []*way) {
	if a.from.kind == choiceNode {
		return []*chart.Event{nil}, []*way{c.branch(way{}, a, hasOnlyGuards(a.from))}
	}
	l := parseLabel(a.label)
	first := way{arrows: []*arrow{a}, conditions: c.conditions(l.guard, a.at), defers: a.to == nil && l.action == "defer"}
	if first.conditions == nil {
		first.unguarded++
	}
	if l.action != "" && !first.defers {
		first.actions = []*chart.Hook{c.action("action", l.action, a.at)}
	}
	for _, waiting := range a.waitsFor {
		first.conditions = append(first.conditions, chart.Condition{In: c.states[waiting]})
	}
	ways := []*way{&first}
	if a.to != nil && a.to.kind == choiceNode && c.states[a.to] == nil {
		// A guard runs before an arc's hook, but a choice is made after the action that leads to it.
		usesGuards := first.actions == nil && hasOnlyGuards(a.to)
		ways = nil
		for _, onward := range a.to.out {
			ways = append(ways, c.branch(first, onward, usesGuards))
		}
	}
	if l.trigger != "" {
		return c.events(l, a), ways
	}
	isAutomatic := l.guard != "" || a.waitsFor != nil
	if finishes := c.waysToFinish(a); finishes != nil {
		ways = whenFinished(ways, finishes)
		isAutomatic = isAutomatic || c.isEndMark[finishes[0][0].In]
	}
	if isAutomatic {
		return []*chart.Event{nil}, ways
	}
	return []*chart.Event{c.madeUpEvent(a)}, ways
}

// waysToFinish returns when an arrow without a trigger leaves a box that has last states, and otherwise nil.
func (c *converter) waysToFinish(a *arrow) [][]chart.Condition {
	if a.waitsFor != nil || a.to == nil || a.to != a.from && a.from.contains(a.to) {
		return nil
	}
	finishes := chart.WaysToFinish(c.states[a.from], func(s *chart.State) bool { return c.isDone[s] })
	return slices.DeleteFunc(finishes, func(conditions []chart.Condition) bool { return conditions == nil })
}

func whenFinished(ways []*way, finishes [][]chart.Condition) (all []*way) {
	for _, finish := range finishes {
		for _, w := range ways {
			finished := *w
			finished.conditions = slices.Concat(finish, w.conditions)
			all = append(all, &finished)
		}
	}
	return all
}

// hasOnlyGuards reports whether the branches of a choice are told apart by guards. One may have none.
func hasOnlyGuards(choice *node) bool {
	unguarded := 0
	for _, a := range choice.out[:min(len(choice.out), mostInlined)] {
		l := parseLabel(a.label).asBranch()
		if l.trigger != "" || isAnswer(l.guard) {
			return false
		}
		if l.guard == "" || l.guard == elseGuard {
			unguarded++
		}
	}
	return unguarded <= 1
}

// isAnswer reports whether a guard only answers the question that its choice is named after.
func isAnswer(guard string) bool {
	return slices.Contains([]string{"yes", "no", "true", "false", "y", "n"}, strings.ToLower(guard))
}

// branch extends a way by an arrow out of a choice.
func (c *converter) branch(w way, onward *arrow, usesGuards bool) *way {
	l := parseLabel(onward.label).asBranch()
	w.arrows = append(slices.Clip(w.arrows), onward)
	w.choice = onward.from
	if l.action != "" {
		w.branchAction = c.action("action", l.action, onward.at)
	}
	if usesGuards && (l.guard == "" || l.guard == elseGuard) {
		w.unguarded++
	}
	if usesGuards {
		w.conditions = slices.Concat(w.conditions, c.conditions(l.guard, onward.at))
	} else {
		w.outcome = strings.TrimSpace(l.trigger + " " + l.guard)
	}
	return &w
}

func (c *converter) conditions(guard string, at chart.Pos) []chart.Condition {
	if guard == "" || guard == elseGuard {
		return nil
	}
	guard, isDenied := negation(guard)
	if id, ok := argumentOf(guard, "in"); ok && c.states[c.byID[id]] != nil {
		return []chart.Condition{{Not: isDenied, In: c.states[c.byID[id]]}}
	}
	hook := chart.Hook{Label: chart.ConditionLabel(guard), Origin: "the condition " + chart.Quote(guard), At: at}
	return []chart.Condition{{Not: isDenied, Guard: c.m.SharedHook("guard "+guard, hook)}}
}

// events returns the events of a trigger. For a delay, it gives the arrow's source a time-out.
func (c *converter) events(l label, a *arrow) (events []*chart.Event) {
	delay, isDelay := l.delay()
	if !isDelay {
		for _, name := range l.events() {
			event := c.m.Event(name, a.at)
			event.At.Offset = min(event.At.Offset, a.at.Offset)
			if strings.ContainsAny(name, "<>=≤≥≠") && !strings.HasSuffix(name, ">") {
				event.Label = chart.ConditionLabel(name)
			}
			if l.looksLikeDelay() {
				event.Warn(diag.Guessed, a.at, "this is read as an event, because its length of time is not one of a time-out")
			}
			events = append(events, event)
		}
		return events
	}
	s := c.states[a.from]
	duration := chart.Duration(delay)
	key := timeout{s, duration}
	if c.timeouts[key] == nil {
		c.timeouts[key] = c.m.AddEvent(s.Label+" timeout", a.at)
		c.timeouts[key].Internal = true
		s.Timeouts = append(s.Timeouts, &chart.Timeout{Duration: duration, Event: c.timeouts[key]})
	}
	return []*chart.Event{c.timeouts[key]}
}

// timeout identifies a time-out, which several arrows with guards can share.
type timeout struct {
	state    *chart.State
	duration string
}

// madeUpEvent returns the event that all arrows to one node share if they name none.
func (c *converter) madeUpEvent(a *arrow) *chart.Event {
	if c.eventsByTarget[a.to] != nil {
		return c.eventsByTarget[a.to]
	}
	event := c.m.AddEvent("to "+cmp.Or(a.to.name(), c.placeOf(a.to).State.Label), a.at)
	if len(c.eventsByTarget) == 0 {
		event.Warn(diag.Guessed, a.at, "this arrow names no event, so one is made up from its target, as for every other such arrow")
	}
	c.eventsByTarget[a.to] = event
	return event
}
