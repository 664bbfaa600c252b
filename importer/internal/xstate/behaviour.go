package xstate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// harmlessKeys are those of a state node that are read elsewhere, or that say nothing about what the machine does.
var harmlessKeys = []string{
	"id", "key", "type", "parallel", "states", "description", "history", "version", "order", "$schema", "types", "schema", "schemas", "tsTypes",
	"predictableActionArguments", "preserveActionOrder", "strict", "delimiter",
}

// readBehaviour reads all that a node says about its state, apart from the states inside.
func (r *reader) readBehaviour(n *node) error {
	s := n.state
	for _, member := range current(n.config, &s.Comment) {
		var err error
		switch member.key {
		case "initial":
			err = r.readInitial(n, member)
		case "entry", "onEntry":
			r.addStateHooks(s, chart.Enter, member)
		case "exit", "onExit":
			r.addStateHooks(s, chart.Exit, member)
		case "on":
			err = r.readOn(n, member)
		case "always":
			_, err = r.addRules(n, nil, member)
		case "after":
			err = r.readAfter(n, member)
		case "invoke":
			err = r.readInvokes(n, member)
		case "activities":
			r.readActivities(s, member)
		case "transitions":
			// In a machine's definition, this list repeats what the other keys say.
			if n.config.get("on") == nil {
				warnOfOtherKey(s, member)
			}
		case "onDone":
			err = r.readDone(n, member)
		default:
			warnOfOtherKey(s, member)
		}
		if err != nil {
			return err
		}
	}
	if s.Initial == nil && len(s.Children) > 1 && !s.Parallel {
		s.InitialComment.Warn(diag.Guessed, s.At, "%s has no initial state, so its first state is used", chart.Quote(s.Label))
	}
	return nil
}

func warnOfOtherKey(s *chart.State, member *value) {
	isDescription := member.key == "meta" && len(member.items) == 1 && member.get("description") != nil
	switch {
	case member.isEmpty() || isDescription || slices.Contains(harmlessKeys, member.key):
	case member.key == "context":
		s.Warn(diag.NotImported, member.at, "the context is left out; keep its data in the struct that has the hooks")
	default:
		s.Warn(diag.NotImported, member.at, "%q is left out", member.key)
	}
}

func (r *reader) readInitial(n *node, initial *value) error {
	s := n.state
	if !initial.get("actions").isEmpty() {
		s.InitialComment.Warn(diag.NotImported, initial.at, "the actions of an initial transition are left out; move them to an enter hook")
	}
	if initial.kind == object {
		initial = initial.get("target")
	}
	for _, target := range initial.list() {
		if target.text == "" || s.IsLeaf() {
			continue
		}
		place, err := r.place(cmp.Or(n.descend(target.text), r.find(n, target.text)), target)
		if err != nil {
			return err
		}
		s.Initial = append(s.Initial, place)
	}
	return nil
}

func (r *reader) addStateHooks(s *chart.State, when chart.When, actions *value) {
	for _, hook := range r.actions(actions, s) {
		s.AddHook(when, hook)
	}
}

// nameOf returns the name of an action, guard or service, which may be given alone or as the type of an object.
func nameOf(v *value) string { return cmp.Or(v.String(), v.get("type", "name", "id").String()) }

// actions returns a hook for each action of a list.
func (r *reader) actions(list *value, s *chart.State) (hooks []*chart.Hook) {
	for _, action := range list.list() {
		name := nameOf(action)
		builtIn, isBuiltIn := strings.CutPrefix(name, "xstate.")
		event := nameOf(cmp.Or(action.get("event"), action.get("params").get("event")))
		hook := chart.Hook{Label: name, Origin: "the action " + strconv.Quote(name), At: action.at}
		switch {
		case (builtIn == "raise" || name == "xstate.send" && action.get("to") == nil) && event != "":
			r.m.Event(event, action.at)
			hook.Label = "raise " + event
			hook.Warn(diag.NotImported, action.at, "nothing raises %q until the hook calls Raise", event)
		case isBuiltIn || name == "" || isCode(name):
			hook.Label = "action in " + s.Label
			if isBuiltIn {
				hook.Label = builtIn + " in " + s.Label
			}
			hook.Origin = "the action " + chart.Quote(cmp.Or(name, "{...}"))
		case !action.get("params").isEmpty():
			// Each use has its own parameters, so it gets its own hook.
			hook.Origin += " with its params"
		default:
			hooks = append(hooks, r.m.SharedHook("action "+name, hook))
			continue
		}
		hooks = append(hooks, &hook)
	}
	return hooks
}

// isCode reports whether a name is the text of a function, as an export can leave it.
func isCode(name string) bool { return strings.Contains(name, "=>") || strings.Contains(name, "{") }

// readAfter turns each delay into a time-out with an event of its own.
func (r *reader) readAfter(n *node, after *value) error {
	s := n.state
	for _, group := range groupByKey(after, "delay", &s.Comment) {
		timeout := &chart.Timeout{}
		length, isNumber := chart.ParseDuration(group.key + "ms")
		if isNumber {
			timeout.Duration = chart.Duration(length)
		} else {
			timeout.Hook = r.m.SharedHook("delay "+group.key, chart.Hook{Label: group.key, Origin: "the delay " + strconv.Quote(group.key), At: group.at})
		}
		timeout.Event = r.m.AddEvent(s.Label+" timed out", group.at)
		timeout.Event.Internal = true
		s.Timeouts = append(s.Timeouts, timeout)
		if _, err := r.addRules(n, []*chart.Event{timeout.Event}, group); err != nil {
			return err
		}
	}
	return nil
}

// readInvokes turns each service into a job. One event ends it, and a guard tells failure from success.
func (r *reader) readInvokes(n *node, invokes *value) error {
	s := n.state
	for _, invoke := range invokes.list() {
		name := cmp.Or(nameOf(invoke.get("src")), invoke.String(), invoke.get("id").String())
		hook := &chart.Hook{Label: "invoke in " + s.Label, Origin: "the service " + chart.Quote(name), At: invoke.at}
		if name != "" && !isCode(name) {
			hook.Label = name
			hook = r.m.SharedHook("service "+name, *hook)
		}
		done := r.m.AddEvent(hook.Label+" done", invoke.at)
		done.Internal = true
		job := s.AddJob(hook, done)
		for _, key := range []string{"onSnapshot", "autoForward", "forward", "input", "data"} {
			if v := invoke.get(key); !v.isEmpty() {
				job.Warn(diag.NotImported, v.at, "%q is left out", key)
			}
		}
		if err := r.addResultRules(n, invoke, job); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addResultRules(n *node, invoke *value, job *chart.Job) error {
	events := []*chart.Event{job.Event}
	guard := chart.Hook{Label: "Failed"}
	guard.AddDoc("Failed should report whether err is not nil.")
	failed := r.m.SharedHook("failed", guard)
	onError := invoke.get("onError")
	failures, err := r.addRules(n, events, onError)
	if err != nil {
		return err
	}
	successes, err := r.addRules(n, events, invoke.get("onDone"))
	if err != nil {
		return err
	}
	catchesAll := slices.ContainsFunc(failures, func(rule *chart.Rule) bool { return rule.If == nil })
	for _, rule := range failures {
		rule.If = slices.Insert(rule.If, 0, chart.Condition{Guard: failed})
	}
	if !catchesAll {
		for _, rule := range successes {
			rule.If = slices.Insert(rule.If, 0, chart.Condition{Not: true, Guard: failed})
		}
	}
	if onError.isEmpty() {
		job.Warn(diag.ChangedMeaning, invoke.at, "this service has no onError, so its failure is now ignored")
	}
	return nil
}

// readActivities turns each activity of version 4 into a job whose end is ignored.
func (r *reader) readActivities(s *chart.State, activities *value) {
	for _, activity := range activities.list() {
		name := nameOf(activity)
		hook := r.m.SharedHook("activity "+name, chart.Hook{Label: name, Origin: "the activity " + chart.Quote(name), At: activity.at})
		r.m.AddActivity(s, hook)
	}
}

// readDone reads the transitions that a parent takes when it finishes.
func (r *reader) readDone(n *node, onDone *value) error {
	s := n.state
	rules, err := r.rules(n, onDone)
	if err != nil {
		return err
	}
	ways := chart.WaysToFinish(s, func(inner *chart.State) bool { return r.isFinal[inner] })
	for _, rule := range rules {
		if ways != nil && rule.LeavesFinished(s) {
			rule.WarnIfGuardedFinish()
			s.Rules = append(s.Rules, rule.OnFinish(ways)...)
			continue
		}
		rule.Events = []*chart.Event{r.m.Event("done.state."+cmp.Or(n.path, s.Label), rule.At)}
		rule.Warn(diag.NotImported, rule.At, "nothing raises this event when the state finishes; raise it from the enter hook of the final state")
		s.Rules = append(s.Rules, rule)
	}
	return nil
}
