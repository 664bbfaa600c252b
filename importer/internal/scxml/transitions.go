package scxml

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// transition is a rule whose events are not known yet.
type transition struct {
	source *chart.State
	rule   *chart.Rule
	// descriptors match events by their leading words. They have no trailing ".*".
	descriptors []string
	// finishes has the ways to finish of the states whose done events set the transition off.
	finishes [][]chart.Condition
}

// readTransitions first reads every transition and declares the events that it names, and then matches them all.
func (r *reader) readTransitions() error {
	var transitions []transition
	for _, d := range r.states {
		for _, e := range r.childrenOf(d.element, "transition") {
			t, err := r.readTransition(e, d.state)
			if err != nil {
				return err
			}
			transitions = append(transitions, t)
		}
	}
	if err := r.m.CheckSize(); err != nil {
		return err
	}
	matches := chart.NewMatcher(r.m.Events)
	named := 0
	for _, t := range transitions {
		if t.finishes != nil {
			t.source.Rules = append(t.source.Rules, t.rule.OnFinish(t.finishes)...)
			if t.descriptors == nil {
				continue
			}
		}
		for _, descriptor := range t.descriptors {
			t.rule.Events = append(t.rule.Events, matches.Events(descriptor)...)
			if named+len(t.rule.Events) > syntax.MaxRuleEvents {
				return chart.TooManyRules(t.rule.At)
			}
		}
		named += len(t.rule.Events)
		t.source.Rules = append(t.source.Rules, t.rule)
	}
	return nil
}

func (r *reader) readTransition(e *element, source *chart.State) (transition, error) {
	rule := &chart.Rule{At: e.at}
	rule.Absorb(e.comment)
	places, err := r.places(e.attribute("target"), e.at, &rule.Comment)
	if err != nil {
		return transition{}, err
	}
	rule.Target = chart.External(source, places)
	if e.attribute("type") == "internal" && !source.Parallel {
		rule.MakeInternal(source)
	}
	rule.If = r.conditions(e.attribute("cond"), e.at)

	t := transition{source: source, rule: rule}
	for descriptor := range strings.FieldsSeq(e.attribute("event")) {
		prefix := strings.TrimSuffix(strings.TrimSuffix(descriptor, ".*"), ".")
		if prefix != descriptor {
			rule.Warn(diag.ChangedMeaning, e.at, "%q now matches only the events that the file names; declare any others, and add them to this rule", descriptor)
		}
		r.addDescriptor(&t, cmp.Or(prefix, chart.Wildcard))
	}
	if actions := r.actionsOf(e); len(actions) > 0 {
		label := "always in " + source.Label
		if t.descriptors != nil {
			label = "on " + t.descriptors[0] + " in " + source.Label
		}
		rule.Actions = []*chart.Hook{r.hook(label, e, actions)}
	} else if places == nil && t.descriptors != nil {
		rule.Verb = chart.Ignore
	}
	return t, nil
}

func (r *reader) addDescriptor(t *transition, descriptor string) {
	rule := t.rule
	id, isDone := strings.CutPrefix(descriptor, "done.state.")
	if parent := r.byID[id]; isDone && parent != nil && t.source.Contains(parent) && rule.LeavesFinished(parent) {
		ways := chart.WaysToFinish(parent, func(s *chart.State) bool { return r.isFinal[s] })
		if ways != nil {
			t.finishes = append(t.finishes, ways...)
			rule.WarnIfGuardedFinish()
			return
		}
	}
	t.descriptors = append(t.descriptors, descriptor)
	if descriptor == chart.Wildcard {
		rule.IsFallback = true
		r.m.DeclareWildcard(rule.At)
		return
	}
	r.m.Event(descriptor, rule.At)
	switch {
	case descriptor == "done" || descriptor == "done.state" || isDone:
		rule.Warn(diag.NotImported, rule.At, "nothing raises %q when a state finishes; raise it from the enter hook of the final state", descriptor)
	case descriptor == "error" || slices.Contains(platformErrors, descriptor):
		rule.Warn(diag.ChangedMeaning, rule.At, "a failed action no longer raises %q: a hook's error goes to the caller of Fire", descriptor)
	}
}

// platformErrors are the events that an SCXML processor raises by itself.
var platformErrors = []string{"error.execution", "error.communication", "error.platform"}

// inPredicate matches In('id') and its negation.
var inPredicate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(!|not\b)?\s*In\s*\(\s*['"]?([^'"()\s]+)['"]?\s*\)\s*$`)
})

// conditions turns each In() of a conjunction into an `in`, and the rest into one guard.
func (r *reader) conditions(cond string, at chart.Pos) (conditions []chart.Condition) {
	if cond == "" || cond == "true" {
		return nil
	}
	terms := []string{cond}
	if isConjunction(cond) {
		terms = strings.Split(cond, "&&")
	}
	var others []string
	for _, term := range terms {
		match := inPredicate().FindStringSubmatch(term)
		if match != nil && r.byID[match[2]] != nil {
			conditions = append(conditions, chart.Condition{Not: match[1] != "", In: r.byID[match[2]]})
		} else {
			others = append(others, term)
		}
	}
	if others == nil {
		return conditions
	}
	rest := strings.TrimSpace(strings.Join(others, "&&"))
	label := chart.ConditionLabel(strings.ReplaceAll(rest, "_event.data.", ""))
	guard := r.m.SharedHook(rest, chart.Hook{Label: label, Origin: "the condition " + chart.Quote(rest), At: at})
	return append(conditions, chart.Condition{Guard: guard})
}

// isConjunction reports whether a condition holds just when each of the parts between its && holds.
func isConjunction(cond string) bool {
	if strings.ContainsAny(cond, "|?,") {
		return false
	}
	isUnbalanced := func(term string) bool {
		return strings.Count(term, "(") != strings.Count(term, ")") || strings.Count(term, "'")%2 == 1 || strings.Count(term, `"`)%2 == 1
	}
	return !slices.ContainsFunc(strings.Split(cond, "&&"), isUnbalanced)
}
