package xstate

import (
	"math"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// groupByKey returns the members of an object. Version 4 also allows an array of transitions that each name their
// event or delay in a field, and those become members with that key.
func groupByKey(v *value, field string, comment *chart.Comment) []*value {
	if v.kind != array {
		return current(v, comment)
	}
	var groups []*value
	byKey := map[string]*value{}
	for _, item := range v.items {
		key := item.get(field).String()
		if byKey[key] == nil {
			byKey[key] = &value{kind: array, key: key, at: item.at}
			groups = append(groups, byKey[key])
		}
		byKey[key].items = append(byKey[key].items, item)
	}
	return groups
}

// wildcard is a rule for the events that a descriptor matches.
type wildcard struct {
	rule       *chart.Rule
	descriptor string
	// except has the events that the state names outright. Version 5 tries no wildcard for those.
	except map[*chart.Event]bool
}

// specificity is highest for an event's own name, and otherwise grows with the part before the wildcard.
func specificity(key string) int {
	if key == chart.Wildcard || strings.HasSuffix(key, ".*") {
		return len(key)
	}
	return math.MaxInt32
}

func (r *reader) readOn(n *node, on *value) error {
	groups := groupByKey(on, "event", &n.state.Comment)
	slices.SortStableFunc(groups, func(a, b *value) int { return specificity(b.key) - specificity(a.key) })
	named := map[*chart.Event]bool{}
	for _, group := range groups {
		descriptor, isWildcard := strings.CutSuffix(group.key, ".*")
		var events []*chart.Event
		switch group.key {
		case "":
			// This is how version 4 first spelled `always`.
		case chart.Wildcard:
			isWildcard = true
			r.m.DeclareWildcard(group.at)
			events = []*chart.Event{r.m.Event(descriptor, group.at)}
		default:
			events = []*chart.Event{r.m.Event(descriptor, group.at)}
			named[events[0]] = named[events[0]] || !isWildcard
		}
		rules, err := r.addRules(n, events, group)
		if err != nil {
			return err
		}
		if rules == nil && events != nil {
			// An event without a transition is forbidden: no parent gets it either.
			rules = []*chart.Rule{{At: group.at, Verb: chart.Ignore, Events: events}}
			n.state.Rules = append(n.state.Rules, rules...)
		}
		for _, rule := range rules {
			if isWildcard {
				r.wildcards = append(r.wildcards, wildcard{rule, descriptor, named})
			}
			if isSystemEvent(descriptor) {
				rule.Warn(diag.NotImported, group.at, "XState sent %q by itself, and nothing does now", descriptor)
			}
		}
	}
	return nil
}

func isSystemEvent(name string) bool {
	prefixes := []string{"xstate.", "done.state.", "done.invoke.", "error.platform."}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (r *reader) expandWildcards() error {
	if err := r.m.CheckSize(); err != nil {
		return err
	}
	matcher := chart.NewMatcher(r.m.Events)
	named := 0
	for _, w := range r.wildcards {
		events := slices.Clone(matcher.Events(w.descriptor))
		if r.version != version4 {
			events = slices.DeleteFunc(events, func(e *chart.Event) bool { return w.except[e] })
		}
		if len(events) > 0 {
			w.rule.Events = events
		}
		w.rule.IsFallback = true
		named += len(events)
		if named > syntax.MaxRuleEvents {
			return chart.TooManyRules(w.rule.At)
		}
	}
	return nil
}

// addRules gives a node's state the transitions for some events, or for none, and returns them.
func (r *reader) addRules(n *node, events []*chart.Event, transitions *value) ([]*chart.Rule, error) {
	rules, err := r.rules(n, transitions)
	for _, rule := range rules {
		rule.Events = events
		if events != nil && rule.Actions == nil && rule.Target.Places == nil && !rule.Target.Reenter {
			rule.Verb = chart.Ignore
		}
	}
	n.state.Rules = append(n.state.Rules, rules...)
	return rules, err
}

// transitionKeys are the keys of a transition that are read, or that only repeat what is known.
var transitionKeys = []string{
	"target", "actions", "cond", "guard", "in", "internal", "reenter", "description", "event", "eventType", "source", "delay", "id",
}

// rules returns a rule without events for each transition of a list.
func (r *reader) rules(n *node, transitions *value) (rules []*chart.Rule, err error) {
	for _, transition := range transitions.list() {
		targets := transition
		if transition.kind == object {
			targets = transition.get("target")
		}
		places, err := r.places(n, targets)
		if err != nil {
			return nil, err
		}
		rule := &chart.Rule{At: transition.at, Actions: r.actions(transition.get("actions"), n.state), Target: chart.External(n.state, places)}
		rule.AddDoc(transition.get("description").String())
		r.setReentry(rule, n, transition, targets)
		r.addConditions(rule, n, transition)
		for _, member := range current(transition, &rule.Comment) {
			if !member.isEmpty() && !slices.Contains(transitionKeys, member.key) {
				rule.Warn(diag.NotImported, member.at, "%q is left out", member.key)
			}
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// setReentry decides whether a transition to its own source, or into it, leaves that source. Version 4 does unless the
// target starts with a dot. Version 5 does not unless it is asked to.
func (r *reader) setReentry(rule *chart.Rule, n *node, transition, targets *value) {
	source := n.state
	places := rule.Target.Places
	isOutside := func(p chart.Place) bool { return !source.Contains(p.State) }
	if places == nil || slices.ContainsFunc(places, isOutside) {
		return
	}
	isRelative := strings.HasPrefix(targets.list()[0].text, ".")
	reenters := r.version == version4 && !isRelative
	switch {
	case transition.get("reenter") != nil:
		reenters = transition.get("reenter").text == "true"
	case transition.get("internal") != nil:
		reenters = transition.get("internal").text != "true"
	case r.version == eitherVersion && !isRelative && n.config.get("entry", "exit", "after", "invoke") != nil:
		rule.Warn(diag.Guessed, rule.At, "XState 5 does not leave the state for this transition, and that is assumed; for XState 4, write `reenter`")
	}
	rule.Target.Reenter = reenters
	rule.RestartsChild = !reenters && r.version != version4
	if source.Parallel && !reenters {
		rule.Warn(diag.ChangedMeaning, rule.At, "a transition of a parallel state now leaves all its regions, and enters them afresh; "+
			"move it into the target's region to keep the others")
	}
}
