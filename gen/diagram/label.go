package diagram

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// trigger is one thing that sets off a rule in a source.
type trigger struct {
	// event is nil for an always rule.
	event *machine.Event
	// rank numbers the guarded rules that the source tries for the event, from 1. It is 0 for a rule without a
	// guard, and where there is only one guarded rule.
	rank int
}

func triggersOf(source *machine.State, d machine.Decision) []trigger {
	events := d.Events
	if d.Rule.Always {
		events = []*machine.Event{nil}
	}
	triggers := make([]trigger, len(events))
	for i, e := range events {
		triggers[i].event = e
		if d.Rule.If == nil {
			continue
		}
		if chain := source.Chain(e); len(chain) > 1 && chain[1].If != nil {
			triggers[i].rank = slices.Index(chain, d.Rule) + 1
		}
	}
	return triggers
}

// spell returns text such as "Pay", "Pay #2 if HasCard" or "(always)".
func (t trigger) spell(conditions machine.Conditions) string {
	text := machine.AlwaysLabel
	if t.event != nil {
		text = t.event.Name
	}
	if t.rank > 0 {
		text += " #" + strconv.Itoa(t.rank)
	}
	if conditions != nil {
		text += " if " + conditions.String()
	}
	return text
}

// label describes triggers that share a hook and its outcomes.
type label struct {
	triggers []string
	// rule and events, with one event for each trigger, say which arcs the label stands for. They are nil if it has none.
	rule     *machine.Rule
	events   []*machine.Event
	hook     string
	outcomes []string
	// note says that the arc re-enters a state or rejects the event, and is otherwise empty.
	note string
}

// arcLabel returns the label of some of a rule's arcs, without their outcomes.
func (p *Picture) arcLabel(rule *machine.Rule, triggers []trigger, note string) label {
	l := label{rule: rule, note: note}
	for _, t := range triggers {
		l.triggers = append(l.triggers, t.spell(rule.If))
		l.events = append(l.events, t.event)
	}
	if rule.Hook != nil && !p.view.HideHooks {
		l.hook = rule.Brief()
	}
	return l
}

// arclessLabels returns a label for each event of a defer, ignore or reject rule.
func arclessLabels(rule *machine.Rule, triggers []trigger) []label {
	labels := make([]label, len(triggers))
	for i, t := range triggers {
		labels[i].triggers = []string{rule.Kind.String() + " " + t.spell(rule.If)}
	}
	return labels
}

// detail returns what a label says after its events, such as "/ Hook [outcome]".
func (l label) detail() string {
	var parts []string
	if l.hook != "" {
		parts = append(parts, "/ "+l.hook)
	}
	if l.outcomes != nil {
		parts = append(parts, "["+strings.Join(l.outcomes, ", ")+"]")
	}
	if l.note != "" && !slices.Equal(l.outcomes, []string{l.note}) {
		parts = append(parts, "("+l.note+")")
	}
	return strings.Join(parts, " ")
}

// annotations returns the lines under a state's name: its stored name, hooks, jobs and time-outs.
func (p *Picture) annotations(s *machine.State) []string {
	var lines []string
	if s.Parallel && s.Parent != nil {
		lines = append(lines, "parallel")
	}
	if s.As != s.Name {
		lines = append(lines, "as "+strconv.Quote(s.As))
	}
	if !p.view.HideHooks {
		for _, list := range s.HookLists() {
			for _, use := range list.Uses {
				lines = append(lines, list.Keyword+" / "+use.String())
			}
		}
	}
	for _, job := range s.Jobs {
		if !p.view.hiddenEvents[job.Event] {
			lines = append(lines, job.String())
		}
	}
	for _, t := range s.Timeouts {
		if !p.view.hiddenEvents[t.Event] {
			lines = append(lines, t.String())
		}
	}
	return lines
}

// notes returns the lines under the machine's name.
func (p *Picture) notes() []string {
	lines := p.annotations(p.m.Root)
	var internal []string
	for _, e := range p.m.Events {
		if e.Internal && !p.view.hiddenEvents[e] {
			internal = append(internal, e.Name)
		}
	}
	// A few names on each line keep the title from making the picture wide.
	for names := range slices.Chunk(internal, 6) {
		lines = append(lines, "internal: "+diag.Join(names, "and"))
	}
	return append(lines, p.view.caption()...)
}
