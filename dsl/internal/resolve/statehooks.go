package resolve

import (
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// This file reads the statements that belong to a visit to a state: its hooks, jobs and time-outs.

// hookUseKey identifies a call in one of a state's lists of hooks.
type hookUseKey struct {
	list *[]*machine.HookUse
	call string
}

func (r *ruleReader) readStateHook(in *scope, stmt *syntax.StateHook) {
	s := in.state
	switch {
	case stmt.Before && stmt.Exit:
		r.addHookUse(in, &s.BeforeExit, &stmt.Node, &stmt.Hook, onLeaving, machine.ArcHook)
	case stmt.Before:
		r.addHookUse(in, &s.BeforeEnter, &stmt.Node, &stmt.Hook, onEntering, machine.ArcHook)
	case stmt.Exit:
		r.addHookUse(in, &s.Exit, &stmt.Node, &stmt.Hook, onLeaving, machine.StateHook)
	default:
		r.addHookUse(in, &s.Enter, &stmt.Node, &stmt.Hook, onEntering, machine.StateHook)
	}
}

func (r *ruleReader) addHookUse(in *scope, list *[]*machine.HookUse, node *syntax.Node, call *syntax.Call, when occasion, kind machine.HookKind) {
	key := hookUseKey{list, strings.TrimSuffix(call.String(), "()")}
	if first, repeated := in.hookUses[key]; repeated {
		r.report.duplicate("hook", call.Name, first).Suggest("remove one")
		return
	}
	if in.hookUses == nil {
		in.hookUses = map[hookUseKey]diag.Span{}
	}
	in.hookUses[key] = node.Span
	use := &machine.HookUse{Span: node.Span, Doc: node.Doc}
	*list = append(*list, use)
	r.pending.add(pendingHook{use: use, stmt: call, state: in.state, when: when, sig: signature{kind: kind}})
}

func (r *ruleReader) readJob(in *scope, stmt *syntax.Run) {
	e := r.firedEvent(stmt.Event, "job")
	if e == nil || hasBrokenParams(e) {
		return
	}
	if len(e.Params) == 0 || e.Params[len(e.Params)-1].Type.String() != "error" {
		r.report.Add(diag.InvalidJob, stmt.Event.Span, "a job can fail, so the last parameter of %s must be an error", e.Name).
			See(e.Span, "declared here").Suggest("end its parameters with `err error`; %s returns them all", stmt.Hook.Name.Text)
		return
	}
	job := &machine.Job{HookUse: machine.HookUse{Span: stmt.Span, Doc: stmt.Doc}, Event: e}
	in.state.Jobs = append(in.state.Jobs, job)
	sig := signature{kind: machine.JobHook, results: e.Params}
	r.pending.add(pendingHook{use: &job.HookUse, stmt: &stmt.Hook, state: in.state, when: onEntering, sig: sig})
}

func (r *ruleReader) readTimeout(in *scope, stmt *syntax.After) {
	t := &machine.Timeout{Span: stmt.Span, Doc: stmt.Doc}
	if stmt.Hook != nil {
		t.Call = r.durationCall(stmt.Hook)
	} else {
		t.Duration = r.duration(stmt.Duration)
	}
	t.Event = r.firedEvent(stmt.Event, "time-out")
	switch {
	case t.Event == nil:
	case len(t.Event.Params) > 0:
		r.report.Add(diag.TimeoutPayload, stmt.Event.Span, "a time-out cannot fire %s, which needs a payload", stmt.Event.Text).
			See(t.Event.Span, "declared here").Suggest("declare an event without parameters for the time-out")
	default:
		in.state.Timeouts = append(in.state.Timeouts, t)
	}
}

// durationCall resolves a duration hook. It cannot have a payload, since a time-out also starts outside any step, as after a restart.
func (r *ruleReader) durationCall(stmt *syntax.Call) machine.Call {
	var call machine.Call
	sig := signature{kind: machine.DurationHook}
	for _, name := range r.report.withoutRepeats("argument", stmt.Args) {
		arg := machine.Arg{Name: name.Text, Kind: stepArgs[name.Text]}
		if arg.Kind != machine.FromArg && arg.Kind != machine.EventArg {
			r.report.Add(diag.HookArgument, name.Span, "%s gives a duration, so it can ask only for `from` and `event`", stmt.Name.Text).
				Suggest("pass `event`, and read the payload in the hook; it is the zero event if the time-out starts outside a step")
			return machine.Call{Hook: &machine.Hook{Decl: machine.Decl{Name: stmt.Name.Text, Span: stmt.Name.Span}, Kind: sig.kind}}
		}
		call.Args = append(call.Args, arg)
		sig.params = append(sig.params, stepParam(arg))
	}
	call.Hook = r.hooks.use(stmt.Name, sig).Hook
	return call
}

// firedEvent returns the event after `fire`, or reports a mistake and returns nil. sender is "job" or "time-out".
func (r *ruleReader) firedEvent(name syntax.Name, sender string) *machine.Event {
	set := r.events.find(name.Text)
	switch {
	case set == nil:
		r.events.reportUnknown(name, r.states.has(name.Text))
		return nil
	case set.group != nil:
		r.report.Add(diag.UnknownName, name.Span, "a %s fires one event, and %s is a group", sender, name.Text).
			Suggest("name one of its events")
		return nil
	}
	return set.events[0]
}

func (r *ruleReader) duration(number *syntax.Number) time.Duration {
	d, ok := parseDuration(number.Text)
	switch {
	case !ok && isNumber(number.Text):
		r.report.Add(diag.InvalidDuration, number.Span, "%s has no unit", number.Text).Suggest("write %ss for seconds, or use ms, m, h or d", number.Text)
	case !ok:
		r.report.Add(diag.InvalidDuration, number.Span, "%s is not a duration that Go can hold", number.Text).
			Suggest("use the units ms, s, m, h and d, as in 500ms, 1h30m or 14d; the longest is 292 years")
	case d <= 0:
		r.report.Add(diag.InvalidDuration, number.Span, "a time-out must be longer than zero").
			Suggest("to go on at once, write `always -> State`")
	}
	return d
}

// parseDuration is time.ParseDuration with days, which come first, as in 1d12h.
func parseDuration(text string) (d time.Duration, ok bool) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	// Repeating the number as hours leaves fractions and overflow to the library.
	d, err := time.ParseDuration(strings.Repeat(days+"h", int(machine.Day/time.Hour)) + rest)
	return d, err == nil && isNumber(days)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789.") == "" }
